#include "run/budget.h"

#include "contenders/scalapack_call.h"
#include "job/files.h"
#include "output/text.h"
#include "verify/verify.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#define MEBIBYTE 1048576.0

/* OpenBLAS maps this much for each calling thread, and tries for ever if it cannot. */
#define BLAS_ADDRESS_BYTES (128 * MEBIBYTE)

typedef struct {
    double operands; /* the parts that take part, which set the default limit */
    double matrices, copies;
} Footprint;

static Footprint dense_need(const Job *job, const Contenders *contenders, int rank) {
    Footprint need = {0};
    const bool calls_library = job_calls_scalapack(job, contenders);
    for (int operand = A; operand < OPERANDS; operand++) {
        if (job_uses(job, operand)) {
            const LocalPart part = local_part_of(job, operand, rank, NULL);
            int copies = calls_library ? scalapack_extra_copies(job, operand) : 0;
            if (operand == C) {
                copies += case_keeps_initial_c(job, contenders->count > 0) +
                          case_needs_other_c(job, contenders->count > 0);
                need.copies += verify_bytes(job, &part);
            }
            need.operands += part_operand_bytes(&part);
            need.matrices += job_stored_as(job, operand) == operand ? part_bytes(&part) : 0;
            need.copies += copies * part_bytes(&part);
        }
    }
    return need;
}

static Footprint find_need(const Job *job, const Contenders *contenders, int rank) {
    if (!job_is_sparse(job)) {
        return dense_need(job, contenders, rank);
    }
    Footprint need = {sparse_expected_bytes(job, false), sparse_expected_bytes(job, true), 0};
    if (job_calls_scalapack(job, contenders)) {
        const Footprint dense = dense_need(job, contenders, rank);
        need.copies += dense.matrices + dense.copies;
    }
    const bool has_reference = job->verify == VERIFY_SCALAPACK || job->verify_file;
    need.copies += has_reference ? need.matrices - need.operands : 0;
    return need;
}

double budget_matrix_bytes(const Job *job, int rank) {
    const Footprint need = find_need(job, &(Contenders){0}, rank);
    return need.matrices + need.copies;
}

static Outcome check_node(const Footprint *need, double workspace, const weft_context *world,
                          MPI_Comm node) {
    double bytes[2] = {need->matrices, need->copies + workspace};
    MPI_Allreduce(MPI_IN_PLACE, bytes, 2, MPI_DOUBLE, MPI_SUM, node);
    const double free_bytes =
        rank_in(node) == 0 ? (double)weft_node(world, WEFT_NODE_FREE_BYTES) : INFINITY;
    if (bytes[0] + bytes[1] <= free_bytes) {
        return SUCCESS;
    }
    return FAILURE(NO_RESOURCE,
                   "not enough memory: the node of rank %d needs %s (%s of matrices; %s of "
                   "workspace and copies for repeat, verify and --against), and has %s free",
                   rank_in(MPI_COMM_WORLD), in_bytes(bytes[0] + bytes[1]).text,
                   in_bytes(bytes[0]).text, in_bytes(bytes[1]).text, in_bytes(free_bytes).text);
}

static Outcome check_address_space(double bytes) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) {
        return SUCCESS;
    }
    char pages[32] = "";
    FILE *file = fopen("/proc/self/statm", "re");
    if (file) {
        bytes += fgets(pages, sizeof pages, file) ? strtod(pages, NULL) * getpagesize() : 0;
        fclose(file);
    }
    if (bytes <= (double)limit.rlim_cur) {
        return SUCCESS;
    }
    return FAILURE(NO_RESOURCE, "not enough memory: rank %d needs %s, and ulimit -v allows %s",
                   rank_in(MPI_COMM_WORLD), in_bytes(bytes).text,
                   in_bytes((double)limit.rlim_cur).text);
}

/* The library's, for the rank that has the smallest operands. */
static double usual_limit(const Job *job) {
    double least = job_is_sparse(job) ? sparse_expected_bytes(job, false) : INFINITY;
    for (int rank = 0; !job_is_sparse(job) && rank < job_busy_ranks(job); rank++) {
        least = fmin(least, dense_need(job, &(Contenders){0}, rank).operands);
    }
    return (double)weft_default_memory_limit((int64_t)fmin(least, 0x1p54));
}

void budget_choose_limit(Job *job, const weft_context *world) {
    if (job->memory_limit == UNSET) {
        const int64_t from_environment = weft_context_get(world, WEFT_OPTION_MEMORY_LIMIT);
        job->memory_limit = from_environment > 0 ? from_environment : (int64_t)usual_limit(job);
    }
}

static bool reads_market_file_densely(const Job *job) {
    bool does = false;
    for (int operand = A; operand < OPERANDS && !job_is_sparse(job); operand++) {
        const char *path = job->matrices[operand].file;
        does |= path && (file_has_ending(path, ".mtx") || file_has_ending(path, ".mtx.gz"));
    }
    return does;
}

Outcome budget_check(Job *job, const Contenders *contenders, const weft_context *world,
                     MPI_Comm node) {
    const int rank = rank_in(MPI_COMM_WORLD);
    Footprint need = {0};
    if (rank < job->ranks) {
        need = find_need(job, contenders, rank);
        need.copies += contenders_bytes(contenders, job, rank);
    }
    budget_choose_limit(job, world);
    /* Plans take what pays, not all that they may. */
    const double workspace = fmin(fmin((double)job->memory_limit, usual_limit(job)), need.operands);
    Outcome outcome = check_node(&need, workspace, world, node);
    if (outcome == SUCCESS) {
        const double blas = job_has_products(job) ? BLAS_ADDRESS_BYTES * (double)job->threads : 0;
        outcome = check_address_space(need.matrices + need.copies + workspace + blas);
    }
    if (outcome != SUCCESS && reads_market_file_densely(job)) {
        failure_describe("%s; if the file's matrix is sparse, set \"storage\" to block-sparse",
                         failure_message());
    }
    return agree(MPI_COMM_WORLD, outcome);
}
