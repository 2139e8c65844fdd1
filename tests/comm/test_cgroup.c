/* Control-group limits, read from made-up proc and sys trees. */
#include "comm/cgroup.h"
#include "support/expect.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static void put(const char *name, const char *text) {
    char path[256];
    snprintf(path, sizeof path, "%s", name);
    for (char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    FILE *file = fopen(path, "we");
    EXPECT(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static void check_version_2(void) {
    put("v2/proc/meminfo", "MemTotal: 9000 kB\nMemAvailable:   8000 kB\n");
    put("v2/proc/self/cgroup", "0::/job/step\n");
    put("v2/sys/fs/cgroup/job/step/cpu.max", "max 100000\n");
    put("v2/sys/fs/cgroup/job/step/memory.max", "max\n");
    put("v2/sys/fs/cgroup/job/cpu.max", "250000 100000\n");
    put("v2/sys/fs/cgroup/job/memory.max", "1000000\n");
    put("v2/sys/fs/cgroup/job/memory.current", "700000\n");
    put("v2/sys/fs/cgroup/job/memory.stat", "anon 1\ninactive_file 200000\nactive_file 100000\n");
    EXPECT(cgroup_cores("v2") == 2.5);
    EXPECT_EQUAL(cgroup_free_bytes("v2"), 600000);
}

/* In a container the group's own folder is mounted at the top, whatever its name. */
static void check_version_1(void) {
    put("v1/proc/meminfo", "MemAvailable: 8000 kB\n");
    put("v1/proc/self/cgroup", "4:memory:/docker/x\n3:cpuset:/\n2:cpu,cpuacct:/docker/x\n0::/\n");
    put("v1/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "50000\n");
    put("v1/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
    put("v1/sys/fs/cgroup/memory/memory.limit_in_bytes", "5000\n");
    put("v1/sys/fs/cgroup/memory/memory.usage_in_bytes", "1000\n");
    EXPECT(cgroup_cores("v1") == 0.5);
    EXPECT_EQUAL(cgroup_free_bytes("v1"), 4000);
}

static void check_without_limits(void) {
    put("free/proc/meminfo", "MemAvailable: 8000 kB\n");
    put("free/proc/self/cgroup", "4:memory:/\n1:cpu:/\n");
    put("free/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
    put("free/sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
    put("free/sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
    EXPECT(isinf(cgroup_cores("free")));
    EXPECT_EQUAL(cgroup_free_bytes("free"), 8000 * 1024);
}

int main(void) {
    check_version_2();
    check_version_1();
    check_without_limits();
    return 0;
}
