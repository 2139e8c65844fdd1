/* Which rank gets which device. */
#include "comm/topology.h"
#include "support/expect.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_RANKS = 24 };

static void expect_deal(int ranks, uint64_t visible, const uint64_t *near, const int *expected) {
    DeviceWish wishes[MOST_RANKS];
    for (int rank = 0; rank < ranks; rank++) {
        wishes[rank] = (DeviceWish){.visible = visible, .near = near[rank]};
    }
    locality_assign(wishes, ranks);
    for (int rank = 0; rank < ranks; rank++) {
        EXPECT_EQUAL(wishes[rank].device, expected[rank]);
    }
}

static void check_deals(void) {
    /* Ranks alternate between two sockets, each with two devices. */
    expect_deal(4, 0xf, (uint64_t[]){0xc, 0x3, 0xc, 0x3}, (int[]){2, 0, 3, 1});
    /* A far device is better than a shared one, but goes first to the rank that it is near. */
    expect_deal(2, 0x3, (uint64_t[]){0x2, 0x2}, (int[]){1, 0});
    expect_deal(4, 0x3, (uint64_t[]){0x1, 0x1, 0x1, 0x2}, (int[]){0, 0, 1, 1});
    expect_deal(2, 0, (uint64_t[]){0, 0}, (int[]){-1, -1});

    random_seed(1);
    for (int trial = 0; trial < 1000; trial++) {
        const int ranks = 1 + random_below(MOST_RANKS);
        const int devices = 1 + random_below(8);
        DeviceWish wishes[MOST_RANKS];
        for (int rank = 0; rank < ranks; rank++) {
            wishes[rank] =
                (DeviceWish){(1U << devices) - 1, (uint64_t)random_below(1 << devices), 0};
        }
        locality_assign(wishes, ranks);
        for (int device = 0; device < devices; device++) {
            int load = 0;
            for (int rank = 0; rank < ranks; rank++) {
                load += wishes[rank].device == device;
            }
            EXPECT(load >= ranks / devices && load <= (ranks + devices - 1) / devices);
        }
    }
}

static void write_socket(FILE *file, int cpu, int bus) {
    char sets[256];
    snprintf(sets, sizeof sets,
             "cpuset=\"0x%x\" complete_cpuset=\"0x%x\" nodeset=\"0x%x\" complete_nodeset=\"0x%x\"",
             1 << cpu, 1 << cpu, 1 << cpu, 1 << cpu);
    fprintf(
        file,
        "<object type=\"Package\" os_index=\"%d\" %s><object type=\"NUMANode\" os_index=\"%d\" %s/>"
        "<object type=\"PU\" os_index=\"%d\" %s/>"
        "<object type=\"Bridge\" bridge_type=\"0-1\" depth=\"0\" bridge_pci=\"0000:[%02x-%02x]\">"
        "<object type=\"PCIDev\" pci_busid=\"0000:%02x:00.0\" "
        "pci_type=\"0302 [10de:2330] [10de:16c1] a1\"/></object></object>",
        cpu, sets, cpu, sets, cpu, sets, bus, bus, bus);
}

/* hwloc reads a machine of two sockets with a GPU each, and this process's real binding. */
static bool check_nearness(void) {
    FILE *file = fopen("machine.xml", "we");
    EXPECT(file);
    fputs("<?xml version=\"1.0\"?>\n<topology version=\"2.0\"><object type=\"Machine\" "
          "os_index=\"0\" "
          "cpuset=\"0x3\" complete_cpuset=\"0x3\" allowed_cpuset=\"0x3\" nodeset=\"0x3\" "
          "complete_nodeset=\"0x3\" allowed_nodeset=\"0x3\">",
          file);
    write_socket(file, 0, 0x9b);
    write_socket(file, 1, 0x3b);
    fputs("</object></topology>\n", file);
    EXPECT(fclose(file) == 0);
    setenv("HWLOC_XMLFILE", "machine.xml", 1);
    setenv("HWLOC_THISSYSTEM", "1", 1);
    const char *const addresses[] = {"0000:3B:00.0", "0000:9b:00.0", "0000:77:00.0", ""};
    for (int cpu = 0; cpu < 2; cpu++) {
        cpu_set_t binding;
        CPU_ZERO(&binding);
        CPU_SET(cpu, &binding);
        if (sched_setaffinity(0, sizeof binding, &binding) != 0) {
            return false;
        }
        EXPECT_EQUAL(locality_near(addresses, 4), cpu == 0 ? 0x2 : 0x1);
    }
    return true;
}

int main(void) {
    check_deals();
    return check_nearness() ? 0 : SKIPPED;
}
