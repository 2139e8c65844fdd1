#include "backend/blas/vendors.h"

#include "base/integers.h"
#include "base/loaded.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FIND(pointer, scope, name) (*(void **)&(pointer) = dlsym(scope, name))
#define PRINT(text, ...) snprintf(text, sizeof(text), __VA_ARGS__)

/* ---- OpenBLAS and FlexiBLAS: one count for the process ---- */

enum { SERIAL, PTHREADS, OPENMP };

static int (*get_count)(void);
static void (*set_count)(int count);

static void set_process_threads(int count, BlasThreads *before) {
    before->count = get_count();
    before->is_changed = larger(before->count, 1) != count;
    if (before->is_changed) {
        set_count(count);
    }
}

static void restore_process_threads(const BlasThreads *before) {
    set_count(before->count);
}

/* From 0.3.34 on, an OpenMP build follows OpenMP's count until its own is first set, and never
 * again. So Weft must not be the first. */
static const int *openblas_has_own_count;

static void find_openblas_count(void *scope) {
    int (*threading)(void);
    if (FIND(threading, scope, "openblas_get_parallel") && threading() == OPENMP) {
        openblas_has_own_count = dlsym(scope, "blas_is_num_threads_set_explicitly");
    }
}

static void set_openblas_threads(int count, BlasThreads *before) {
    if (!openblas_has_own_count || *openblas_has_own_count) {
        set_process_threads(count, before);
    }
}

/* Each caller and each thread of its pool takes a buffer. It has two for each thread that it was
 * built for, and at least 50. A serial build guards them only with USE_LOCKING, of which the one
 * sign is that it takes a mutex from the C library. */
static int openblas_most_callers(const char *config, bool is_serial, const void *routine) {
    enum { LEAST_BUFFERS = 50 };
    if (is_serial) {
        LoadedObject library;
        const bool locks = loaded_by_address(routine, &library) &&
                           strstr(basename(library.file), "openblas") &&
                           loaded_mentions(&library, "pthread_mutex_lock");
        return locks ? LEAST_BUFFERS : 1;
    }
    const char *option = strstr(config, "MAX_THREADS=");
    const long pool = option ? strtol(strchr(option, '=') + 1, NULL, 10) : LEAST_BUFFERS / 2;
    return (int)larger(pool, LEAST_BUFFERS - pool);
}

static bool is_openblas(void *scope, BlasVendor *vendor) {
    const char *(*config)(void);
    const char *(*core)(void);
    int (*threading)(void);
    if (!FIND(config, scope, "openblas_get_config") ||
        !FIND(core, scope, "openblas_get_corename") ||
        !FIND(threading, scope, "openblas_get_parallel") ||
        !FIND(get_count, scope, "openblas_get_num_threads") ||
        !FIND(set_count, scope, "openblas_set_num_threads")) {
        return false;
    }
    find_openblas_count(scope);
    PRINT(vendor->name, "%s", config());
    PRINT(vendor->core, "%s", core());
    vendor->most_callers = openblas_most_callers(vendor->name, threading() == SERIAL, config);
    vendor->set_threads = set_openblas_threads;
    vendor->restore_threads = restore_process_threads;
    return true;
}

static bool is_flexiblas(void *scope, BlasVendor *vendor) {
    void (*version)(int *major, int *minor, int *patch);
    int (*backend)(char *name, size_t bytes);
    if (!FIND(version, scope, "flexiblas_get_version") ||
        !FIND(backend, scope, "flexiblas_current_backend") ||
        !FIND(get_count, scope, "flexiblas_get_num_threads") ||
        !FIND(set_count, scope, "flexiblas_set_num_threads")) {
        return false;
    }
    int numbers[3] = {0};
    char backend_name[128] = "";
    version(&numbers[0], &numbers[1], &numbers[2]);
    backend(backend_name, sizeof backend_name - 1);
    PRINT(vendor->name, "FlexiBLAS %d.%d.%d %s", numbers[0], numbers[1], numbers[2], backend_name);
    /* It hands the count on to its back end, which it has loaded privately. */
    LoadedObject object;
    for (int number = 0; !openblas_has_own_count && strcasestr(backend_name, "openblas") &&
                         loaded_by_number(number, &object);
         number++) {
        find_openblas_count(strstr(object.file, "openblas") ? loaded_open(&object) : scope);
    }
    vendor->set_threads = set_openblas_threads;
    vendor->restore_threads = restore_process_threads;
    return true;
}

/* ---- MKL: a thread's own count overrides all its other settings ---- */

static int (*mkl_exchange_count)(int count);

static void set_mkl_threads(int count, BlasThreads *before) {
    before->count = mkl_exchange_count(count);
    before->is_changed = true;
}

static void restore_mkl_threads(const BlasThreads *before) {
    mkl_exchange_count(before->count);
}

static bool is_mkl(void *scope, BlasVendor *vendor) {
    struct {
        int major, minor, update, patch;
        const char *status, *build, *processor, *platform;
    } facts = {0};
    void (*version)(void *facts);
    if (!FIND(version, scope, "MKL_Get_Version") ||
        !FIND(mkl_exchange_count, scope, "MKL_Set_Num_Threads_Local")) {
        return false;
    }
    version(&facts);
    PRINT(vendor->name, "MKL %d.%d build %s", facts.major, facts.update, facts.build);
    PRINT(vendor->core, "%s", facts.processor);
    vendor->set_threads = set_mkl_threads;
    vendor->restore_threads = restore_mkl_threads;
    return true;
}

/* ---- BLIS: a count, or one for each of its five loops; newer releases keep them by thread ---- */

/* Its integers have 32 or 64 bits. In a register, these types suit both. */
static struct {
    int (*get_count)(void);
    int (*get_ways[BLIS_LOOPS])(void);
    void (*set_count)(int64_t count);
    void (*set_ways)(int64_t jc, int64_t pc, int64_t ic, int64_t jr, int64_t ir);
} blis;

static int64_t product_of_ways(const BlasThreads *threads) {
    int64_t product = 1;
    for (int loop = 0; loop < BLIS_LOOPS; loop++) {
        product *= larger(threads->ways[loop], 1);
    }
    return product;
}

static void set_blis_threads(int count, BlasThreads *before) {
    before->count = blis.get_count();
    for (int loop = 0; loop < BLIS_LOOPS; loop++) {
        before->ways[loop] = blis.get_ways[loop]();
    }
    before->is_changed = larger(before->count, product_of_ways(before)) != count;
    if (before->is_changed) {
        /* Ways override the count and outlast a new one, so none are set where there were none. */
        if (product_of_ways(before) > 1) {
            blis.set_ways(count, 1, 1, 1, 1);
        }
        blis.set_count(count);
    }
}

static void restore_blis_threads(const BlasThreads *before) {
    const int *ways = before->ways;
    blis.set_count(before->count);
    if (product_of_ways(before) > 1) {
        blis.set_ways(ways[0], ways[1], ways[2], ways[3], ways[4]);
    }
}

static bool is_blis(void *scope, BlasVendor *vendor) {
    const char *(*version)(void);
    int (*architecture)(void);
    const char *(*architecture_name)(int architecture);
    void (*start)(void);
    if (!FIND(start, scope, "bli_init") || !FIND(version, scope, "bli_info_get_version_str") ||
        !FIND(architecture, scope, "bli_arch_query_id") ||
        !FIND(architecture_name, scope, "bli_arch_string") ||
        !FIND(blis.get_count, scope, "bli_thread_get_num_threads") ||
        !FIND(blis.set_count, scope, "bli_thread_set_num_threads") ||
        !FIND(blis.get_ways[0], scope, "bli_thread_get_jc_nt") ||
        !FIND(blis.get_ways[1], scope, "bli_thread_get_pc_nt") ||
        !FIND(blis.get_ways[2], scope, "bli_thread_get_ic_nt") ||
        !FIND(blis.get_ways[3], scope, "bli_thread_get_jr_nt") ||
        !FIND(blis.get_ways[4], scope, "bli_thread_get_ir_nt") ||
        !FIND(blis.set_ways, scope, "bli_thread_set_ways")) {
        return false;
    }
    start();
    PRINT(vendor->name, "BLIS %s", version());
    PRINT(vendor->core, "%s", architecture_name(architecture()));
    vendor->set_threads = set_blis_threads;
    vendor->restore_threads = restore_blis_threads;
    return true;
}

/* ---- Any other ---- */

/* A BLAS from an archive has lost the functions that nobody called, and may be a serial OpenBLAS.
 */
static bool is_from_archive(const LoadedObject *holder) {
    return !*holder->file || strcmp(basename(holder->file), BLAS_MODULE) == 0;
}

static bool is_known(const LoadedObject *holder, BlasVendor *vendor) {
    void *scope = loaded_open(holder); /* stays open, for the functions that are found */
    return scope && (is_flexiblas(scope, vendor) || is_openblas(scope, vendor) ||
                     is_mkl(scope, vendor) || is_blis(scope, vendor));
}

void vendor_identify(const BlasRoutines *routines, BlasVendor *vendor) {
    LoadedObject holder = {.file = ""};
    loaded_by_address(routines->gemm[WEFT_FLOAT64], &holder);
    *vendor = (BlasVendor){.core = "unknown",
                           .file = *holder.file ? holder.file : program_invocation_name,
                           .most_callers = INT_MAX};
    /* A profiler may stand in for some of the routines. The program's own scope holds every
     * library, also an idle one, so it is asked only if it has them all. */
    bool is_in_program = true;
    for (int type = 0; type < BLAS_TYPES; type++) {
        LoadedObject object;
        if (loaded_by_address(routines->gemm[type], &object) && *object.file) {
            is_in_program = false;
            if (is_known(&object, vendor)) {
                return;
            }
        }
    }
    if (is_in_program && is_known(&holder, vendor)) {
        return;
    }
    PRINT(vendor->name, "%s", basename(vendor->file));
    vendor->most_callers = is_from_archive(&holder) ? 1 : INT_MAX;
}
