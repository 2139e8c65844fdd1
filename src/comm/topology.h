/* A rank's share of its node's cores and caches, from hwloc. */
#pragma once

#include "base/hardware.h"
#include "comm/communicator.h"

#include <stdbool.h>

/* A new topology of hwloc's, or NULL if that failed. */
struct hwloc_topology *topology_discover(bool with_pci_devices);

/* Collective on the node. Ranks whose bindings cover the same physical core divide it, and all
 * together stay within the cgroup's quota. At least 1. */
int topology_core_share(const Communicator *comm);

/* This node's caches, with one thread. */
Hardware topology_hardware(void);

int topology_node_cores(void);
const char *topology_cpu_model(void);
