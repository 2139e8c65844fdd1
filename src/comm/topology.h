/* A rank's share of its node's cores, from hwloc. */
#pragma once

#include "comm/team.h"

/* Collective on the node. Ranks whose bindings cover the same physical core divide it, and all
 * together stay within the cgroup's quota. At least 1. */
int topology_core_share(const Team *team);

int topology_node_cores(void);
const char *topology_cpu_model(void);
