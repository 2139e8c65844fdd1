/* Assigning a node's devices to its ranks, by where hwloc finds them. */
#include "base/status.h"
#include "comm/topology.h"

#include <hwloc.h>
#include <limits.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>

static void take_first(DeviceWish *wish, uint64_t devices, int *loads, int most) {
    for (int device = 0; device < LOCALITY_MOST_DEVICES && wish->device < 0; device++) {
        if ((devices >> device & 1) && loads[device] < most) {
            wish->device = device;
            loads[device]++;
        }
    }
}

void locality_assign(DeviceWish *wishes, int ranks) {
    int loads[LOCALITY_MOST_DEVICES] = {0};
    for (int rank = 0; rank < ranks; rank++) {
        wishes[rank].device = -1;
    }
    for (int most = 1; most <= ranks; most++) {
        for (int rank = 0; rank < ranks; rank++) {
            take_first(&wishes[rank], wishes[rank].near, loads, most);
        }
        for (int rank = 0; rank < ranks; rank++) {
            take_first(&wishes[rank], wishes[rank].visible, loads, most);
        }
    }
}

static hwloc_topology_t machine;

static void discover(void) {
    machine = topology_discover(true);
}

uint64_t locality_near(const char *const *addresses, int count) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, discover);
    uint64_t near = 0;
    hwloc_bitmap_t binding = machine ? hwloc_bitmap_alloc() : NULL;
    if (binding && hwloc_get_cpubind(machine, binding, HWLOC_CPUBIND_PROCESS) == 0) {
        for (int i = 0; i < count; i++) {
            hwloc_obj_t device = hwloc_get_pcidev_by_busidstring(machine, addresses[i]);
            const bool is_near =
                device && hwloc_bitmap_intersects(
                              hwloc_get_non_io_ancestor_obj(machine, device)->cpuset, binding);
            near |= (uint64_t)is_near << i;
        }
    }
    hwloc_bitmap_free(binding);
    return near;
}

weft_status locality_choose(const Communicator *comm, const char *const *addresses, int count,
                            int *device) {
    DeviceWish *wishes = malloc(sizeof *wishes * (size_t)comm->node_ranks);
    const weft_status status =
        comm_agree(comm, wishes ? WEFT_OK : FAIL(WEFT_ERROR_MEMORY, "out of memory"));
    if (status == WEFT_OK) {
        const DeviceWish own = {.visible = count > 0 ? UINT64_MAX >> (64 - count) : 0,
                                .near = count > 1 ? locality_near(addresses, count) : 0};
        MPI_Allgather(&own, sizeof own, MPI_BYTE, wishes, sizeof own, MPI_BYTE, comm->node);
        locality_assign(wishes, comm->node_ranks);
        *device = (int)wishes[comm->node_rank].device;
    }
    free(wishes);
    return status;
}

int locality_count_alike(const Communicator *comm, uint64_t identity) {
    MPI_Comm alike = MPI_COMM_NULL;
    int count = 0;
    MPI_Comm_split(comm->node, (int)(identity % INT_MAX), 0, &alike);
    MPI_Comm_size(alike, &count);
    MPI_Comm_free(&alike);
    return count;
}
