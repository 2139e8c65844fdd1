/* OpenMP's places. With OMP_PLACES or OMP_PROC_BIND, GCC's runtime pins the main thread to the
 * first of them as soon as it is loaded, which hides the others from whoever asks the system. */
#include "base/loaded.h"
#include "comm/topology.h"

#include <dlfcn.h>
#include <omp.h>
#include <string.h>

#define GCC_RUNTIME "libgomp.so.1"

typedef struct {
    int (*count)(void);
    int (*size)(int place);
    void (*members)(int place, int *numbers);
} Places;

static bool join(const Places *places, cpu_set_t *set) {
    CPU_ZERO(set);
    for (int place = 0; place < places->count(); place++) {
        int numbers[CPU_SETSIZE];
        if (places->size(place) > CPU_SETSIZE) {
            return false;
        }
        places->members(place, numbers);
        for (int i = 0; i < places->size(place); i++) {
            CPU_SET(numbers[i], set);
        }
    }
    return CPU_COUNT(set) > 0;
}

bool places_of_team(cpu_set_t *set) {
    enum { UNBOUND = 0, WITH_MAIN_THREAD = 2 }; /* the second has two names, by OpenMP's release */
    const int policy = (int)omp_get_proc_bind();
    return policy != UNBOUND && policy != WITH_MAIN_THREAD &&
           join(&(Places){omp_get_num_places, omp_get_place_num_procs, omp_get_place_proc_ids},
                set);
}

static bool host_needs_gcc_runtime(void) {
    LoadedObject object;
    for (int number = 0; loaded_by_number(number, &object); number++) {
        const char *name = basename(object.file);
        if (loaded_mentions(&object, GCC_RUNTIME) && strstr(name, "libgomp") != name &&
            strstr(name, "libweft") != name) {
            return true;
        }
    }
    return false;
}

/* A process that has the runtime only through Weft gets its cores back. It may be a shell or a
 * launcher with Weft preloaded, whose children would all inherit one core.
 *
 * The runtime is asked by name: the host may have LLVM's or Intel's, which a question would start
 * on that one core. They pin nothing before, even when they go by GCC's name. */
__attribute__((constructor)) static void unpin_main_thread(void) {
    void *runtime = dlopen(GCC_RUNTIME, RTLD_LAZY | RTLD_NOLOAD);
    if (!runtime) {
        return;
    }
    Places places;
    *(void **)&places.count = dlsym(runtime, "omp_get_num_places");
    *(void **)&places.size = dlsym(runtime, "omp_get_place_num_procs");
    *(void **)&places.members = dlsym(runtime, "omp_get_place_proc_ids");
    cpu_set_t set;
    if (!dlsym(runtime, "__kmpc_fork_call") && join(&places, &set) && !host_needs_gcc_runtime()) {
        sched_setaffinity(0, sizeof set, &set);
    }
    dlclose(runtime);
}
