#include "comm/topology.h"

#include "comm/cgroup.h"

#include <hwloc.h>
#include <hwloc/glibc-sched.h>
#include <math.h>
#include <pthread.h>
#include <string.h>

/* Cores past this many on one node are not used. */
enum { MOST_CORES = 2048 };

/* Discovery takes milliseconds, so all contexts of a process share one. NULL if it failed. */
static hwloc_topology_t machine;
static double quota;

struct hwloc_topology *topology_discover(bool with_pci_devices) {
    hwloc_topology_t found = NULL;
    if (hwloc_topology_init(&found) != 0) {
        return NULL;
    }
    /* Without the system's own names for devices, the slow GL and OpenCL plug-ins stay idle. */
    hwloc_topology_set_io_types_filter(found, HWLOC_TYPE_FILTER_KEEP_NONE);
    if (with_pci_devices) {
        hwloc_topology_set_type_filter(found, HWLOC_OBJ_PCI_DEVICE, HWLOC_TYPE_FILTER_KEEP_ALL);
    }
    /* To ask each core about itself, hwloc would move the rank across those of all others. */
#if HWLOC_API_VERSION >= 0x20500
    hwloc_topology_set_flags(found, HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING);
#elif HWLOC_API_VERSION >= 0x20100
    hwloc_topology_set_components(found, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
#endif
    if (hwloc_topology_load(found) != 0) {
        hwloc_topology_destroy(found);
        return NULL;
    }
    return found;
}

static void discover(void) {
    quota = cgroup_cores("");
    machine = topology_discover(false);
}

static hwloc_topology_t topology(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, discover);
    return machine;
}

static int core_depth(void) {
    return hwloc_get_type_or_below_depth(topology(), HWLOC_OBJ_CORE);
}

int topology_node_cores(void) {
    return topology() ? (int)hwloc_get_nbobjs_by_depth(topology(), core_depth()) : 1;
}

/* The first core's part of a cache, or 0. Cores that this process may not use count too. */
static int64_t cache_share(hwloc_obj_type_t level) {
    hwloc_obj_t cache = topology() ? hwloc_get_obj_by_type(topology(), level, 0) : NULL;
    if (!cache) {
        return 0;
    }
    const struct hwloc_obj *core = hwloc_get_obj_by_depth(topology(), core_depth(), 0);
    const int cores =
        hwloc_bitmap_weight(cache->complete_cpuset) / hwloc_bitmap_weight(core->complete_cpuset);
    return (int64_t)cache->attr->cache.size / (cores > 0 ? cores : 1);
}

static const char *package_fact(const char *name) {
    hwloc_obj_t package =
        topology() ? hwloc_get_obj_by_type(topology(), HWLOC_OBJ_PACKAGE, 0) : NULL;
    const char *fact = package ? hwloc_obj_get_info_by_name(package, name) : NULL;
    return fact ? fact : "unknown";
}

/* A virtual machine may show cores of different AMD chiplets under one cache. */
static bool has_near_cores(void) {
    return hwloc_get_nbobjs_by_type(topology(), HWLOC_OBJ_L3CACHE) == 1 &&
           strcmp(package_fact("CPUVendor"), "AuthenticAMD") != 0;
}

Hardware topology_hardware(void) {
    const int64_t second = cache_share(HWLOC_OBJ_L2CACHE);
    return second > 0 ? (Hardware){1, second, cache_share(HWLOC_OBJ_L3CACHE),
                                   .has_near_cores = has_near_cores()}
                      : USUAL_HARDWARE;
}

const char *topology_cpu_model(void) {
    return package_fact("CPUModel");
}

static bool find_binding(hwloc_bitmap_t binding) {
    cpu_set_t places;
    if (places_of_team(&places)) {
        hwloc_cpuset_from_glibc_sched_affinity(topology(), binding, &places, sizeof places);
        return true;
    }
    return hwloc_get_cpubind(topology(), binding, HWLOC_CPUBIND_PROCESS) == 0;
}

/* Cores go by the number of their first hardware thread. Unlike hwloc's logical numbers, that is
 * the same for ranks that were confined to different parts of the node. */
static void mark_bound_cores(int marks[MOST_CORES]) {
    hwloc_bitmap_t binding = topology() ? hwloc_bitmap_alloc() : NULL;
    if (binding && find_binding(binding)) {
        hwloc_obj_t core = NULL;
        while ((core = hwloc_get_next_obj_by_depth(topology(), core_depth(), core))) {
            const int number = hwloc_bitmap_first(core->complete_cpuset);
            if (number < MOST_CORES && hwloc_bitmap_intersects(core->cpuset, binding)) {
                marks[number] = 1;
            }
        }
    }
    hwloc_bitmap_free(binding);
}

int topology_core_share(const Communicator *comm) {
    int mine[MOST_CORES] = {0};
    int users[MOST_CORES];
    mark_bound_cores(mine);
    MPI_Allreduce(mine, users, MOST_CORES, MPI_INT, MPI_SUM, comm->node);
    double share = 0;
    for (int core = 0; core < MOST_CORES; core++) {
        share += mine[core] ? 1.0 / users[core] : 0;
    }
    const double rounding = 1e-6; /* three thirds make a core */
    return (int)fmax(fmin(share, quota / comm->node_ranks) + rounding, 1);
}
