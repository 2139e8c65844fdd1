#include "comm/cgroup.h"

#include "base/integers.h"

#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The numbers that follow `label` at the start of a line. NaN where there is none, as for "max". */
static void read_numbers(const char *folder, const char *name, const char *label,
                         double numbers[2]) {
    numbers[0] = numbers[1] = NAN;
    char text[PATH_MAX];
    FILE *file =
        snprintf(text, sizeof text, "%s/%s", folder, name) < PATH_MAX ? fopen(text, "re") : NULL;
    while (file && fgets(text, sizeof text, file)) {
        if (strncmp(text, label, strlen(label)) == 0) {
            char *start = text + strlen(label);
            for (int i = 0; i < 2; i++) {
                char *end = NULL;
                const double number = strtod(start, &end);
                numbers[i] = end == start ? NAN : number;
                start = end;
            }
            break;
        }
    }
    if (file) {
        fclose(file);
    }
}

static double read_number(const char *folder, const char *name, const char *label) {
    double numbers[2];
    read_numbers(folder, name, label, numbers);
    return numbers[0];
}

/* What one group allows; NaN if it sets no limit, which fmin passes over. */
typedef double GroupLimit(const char *folder, bool unified);

static double group_cores(const char *folder, bool unified) {
    double quota[2];
    read_numbers(folder, unified ? "cpu.max" : "cpu.cfs_quota_us", "", quota);
    const double period = unified ? quota[1] : read_number(folder, "cpu.cfs_period_us", "");
    /* Unlike >, isgreater does not trap on a NaN. */
    return isgreater(quota[0], 0) && isgreater(period, 0) ? quota[0] / period : NAN;
}

/* Cached files count as used, but the kernel gives them up on demand. */
static double group_free_bytes(const char *folder, bool unified) {
    const double limit = read_number(folder, unified ? "memory.max" : "memory.limit_in_bytes", "");
    const double used =
        read_number(folder, unified ? "memory.current" : "memory.usage_in_bytes", "");
    const double cached =
        read_number(folder, "memory.stat", unified ? "active_file " : "total_active_file ") +
        read_number(folder, "memory.stat", unified ? "inactive_file " : "total_inactive_file ");
    return limit - fmax(used - fmax(cached, 0), 0);
}

/* A group is also bound by all above it. */
static double least_up_from(const char *root, const char *controllers, char *group,
                            GroupLimit *limit) {
    double least = INFINITY;
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        *end = '\0';
        char folder[PATH_MAX];
        if (snprintf(folder, sizeof folder, "%s/sys/fs/cgroup/%s%s", root, controllers, group) <
            PATH_MAX) {
            least = fmin(least, limit(folder, *controllers == '\0'));
        }
    }
    return least;
}

/* Each line of the list is "number:controllers:group"; version 2 names no controllers. */
static double least_of_groups(const char *root, const char *controller, GroupLimit *limit) {
    char line[PATH_MAX];
    snprintf(line, sizeof line, "%s/proc/self/cgroup", root);
    FILE *file = fopen(line, "re");
    if (!file) {
        return INFINITY;
    }
    double least = INFINITY;
    while (fgets(line, sizeof line, file)) {
        char *rest = line;
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":");
        char *group = strsep(&rest, "\n");
        if (group && (*controllers == '\0' || strstr(controllers, controller))) {
            least = fmin(least, least_up_from(root, controllers, group, limit));
        }
    }
    fclose(file);
    return least;
}

double cgroup_cores(const char *root) {
    return least_of_groups(root, "cpu", group_cores);
}

int64_t cgroup_free_bytes(const char *root) {
    const double on_node = 1024 * read_number(root, "proc/meminfo", "MemAvailable:");
    const double in_groups = least_of_groups(root, "memory", group_free_bytes);
    return (int64_t)fmax(fmin(fmin(on_node, in_groups), (double)SATURATED), 0);
}
