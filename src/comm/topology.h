/* A rank's share of its node's cores, caches and devices, from hwloc and OpenMP's places. */
#pragma once

#include "base/hardware.h"
#include "comm/communicator.h"

#include <sched.h>
#include <stdbool.h>

/* A new topology, or NULL if hwloc failed. Walking the PCI buses is slow, so the one that
 * every context needs goes without them. */
struct hwloc_topology *topology_discover(bool with_pci_devices);

/* Collective on the node. Ranks whose bindings cover the same physical core divide it, and all
 * together stay within the cgroup's quota. At least 1. */
int topology_core_share(const Communicator *comm);

/* This node's caches, with one thread. */
Hardware topology_hardware(void);

int topology_node_cores(void);
const char *topology_cpu_model(void);

/* The hardware threads over which OpenMP spreads a team. False if it does not. */
bool places_of_team(cpu_set_t *set);

enum { LOCALITY_MOST_DEVICES = 64 };

/* Bit i stands for device i. */
typedef struct {
    uint64_t visible, near;
    int64_t device; /* the answer; -1 for a rank that sees none */
} DeviceWish;

/* Pure. No device gets one more rank while another that the rank sees has fewer; among equals, near
 * ones go first. */
void locality_assign(DeviceWish *wishes, int ranks);

/* Those of the devices, named by PCI address, that hang on the cores to which this rank is bound.
 */
uint64_t locality_near(const char *const *addresses, int count);

/* Collective. */
weft_status locality_choose(const Communicator *comm, const char *const *addresses, int count,
                            int *device);

/* Collective on the node. How many of its ranks pass this identity. */
int locality_count_alike(const Communicator *comm, uint64_t identity);
