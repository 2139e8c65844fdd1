#include "run/runner.h"

#include <inttypes.h>
#include <sched.h>
#include <string.h>
#include <strings.h>

/* A check fails with its advice, so that agree() brings the first node's to the first rank. */
static void pass_on(Outcome outcome) {
    if (agree(MPI_COMM_WORLD, outcome) != SUCCESS) {
        warn("%s", failure_message());
    }
}

/* The ranks of this node that may run only where this one may, against the room there. */
static Outcome check_binding(MPI_Comm node) {
    cpu_set_t own;
    const bool is_known = sched_getaffinity(0, sizeof own, &own) == 0;
    int confined = 0;
    for (int rank = 0; rank < size_of(node); rank++) {
        cpu_set_t other = own;
        cpu_set_t both;
        MPI_Bcast(&other, sizeof other, MPI_BYTE, rank, node);
        CPU_OR(&both, &own, &other);
        confined += CPU_EQUAL(&both, &own);
    }
    if (!is_known || confined <= CPU_COUNT(&own)) {
        return SUCCESS;
    }
    return FAILURE(NO_RESOURCE,
                   "ranks share a core: %d, rank %d among them, are bound to the same %d; use "
                   "mpirun --map-by core --bind-to core, or srun --cpu-bind=cores",
                   confined, rank_in(MPI_COMM_WORLD), CPU_COUNT(&own));
}

static Outcome check_cores(const weft_context *world, int64_t threads, MPI_Comm node) {
    const int64_t cores = weft_node(world, WEFT_NODE_CORES);
    const int64_t ranks = weft_node(world, WEFT_NODE_RANKS);
    const Outcome binding = check_binding(node);
    MPI_Allreduce(MPI_IN_PLACE, &threads, 1, MPI_INT64_T, MPI_SUM, node);
    if (ranks > cores) {
        return FAILURE(NO_RESOURCE,
                       "ranks share a core: a node has %" PRId64 " ranks on %" PRId64
                       " cores, so times mean little; use mpirun --map-by ppr:%" PRId64
                       ":node --bind-to core with fewer ranks or more nodes",
                       ranks, cores, cores);
    }
    CHECK(binding);
    if (2 * threads < cores) {
        return FAILURE(NO_RESOURCE,
                       "most cores are unused: a node runs %" PRId64 " thread%s on its %" PRId64
                       " cores; start more ranks, or use mpirun --map-by slot:PE=%" PRId64
                       " (srun --cpus-per-task=%" PRId64
                       ") and leave OMP_NUM_THREADS and \"threads\" unset",
                       threads, threads == 1 ? "" : "s", cores, cores / ranks, cores / ranks);
    }
    return SUCCESS;
}

/* The name of OpenBLAS's kernels for this processor, if they are among its fast ones. */
static const char *fitting_core(void) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512vl")) {
        return "SkylakeX";
    }
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
        return "Haswell";
    }
#endif
    return NULL;
}

static Outcome check_kernels(void) {
    static const char *const old_cores[] = {"Unknown", "Generic",   "Katmai",     "Prescott",
                                            "Core2",   "Penryn",    "Nehalem",    "Atom",
                                            "Opteron", "Barcelona", "Sandybridge"};
    const char *core = weft_about(WEFT_ABOUT_BLAS_CORE);
    const bool is_openblas = strstr(weft_about(WEFT_ABOUT_BLAS), "OpenBLAS") != NULL;
    for (size_t i = 0; is_openblas && fitting_core() && i < sizeof old_cores / sizeof *old_cores;
         i++) {
        if (strcasecmp(core, old_cores[i]) == 0) {
            return FAILURE(NO_RESOURCE,
                           "OpenBLAS runs its %s kernels, a slow fallback on this "
                           "processor; use mpirun -x OPENBLAS_CORETYPE=%s, or a newer OpenBLAS",
                           core, fitting_core());
        }
    }
    return SUCCESS;
}

static Outcome check_callers(int64_t threads) {
    const int callers = weft_blas_most_callers();
    if (threads <= callers) {
        return SUCCESS;
    }
    return FAILURE(NO_RESOURCE,
                   "dense products use %d of a rank's %" PRId64 " threads, since no more may call "
                   "this BLAS at once (%s); start more ranks with fewer threads, or use a threaded "
                   "build of BLAS",
                   callers, threads, weft_about(WEFT_ABOUT_BLAS));
}

void advise(const JobList *list, const weft_context *world, MPI_Comm node) {
    int64_t most_threads = 1;
    int64_t most_in_products = 0;
    for (const Job *job = list->jobs; job < list->jobs + list->count; job++) {
        most_threads = job->threads > most_threads ? job->threads : most_threads;
        if (job_has_products(job) && job->threads > most_in_products) {
            most_in_products = job->threads;
        }
    }
    pass_on(check_cores(world, most_threads, node));
    pass_on(most_in_products > 0 ? check_kernels() : SUCCESS);
    pass_on(check_callers(most_in_products));
}
