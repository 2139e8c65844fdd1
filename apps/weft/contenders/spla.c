/* SpLA's two multiplies, from libspla.so. Two of the matrices are *stripes*: the ranks share out
 * their rows alike. The third is block-cyclic. In C = A^T B the stripes are A and B, and in
 * C = A B they are A and C. */
#include "contenders/contenders.h"

#include <stdio.h>

enum { ON_HOST = 0 };
enum { TRANSPOSED = 1, CONJUGATE_TRANSPOSED };
enum { FILL_FULL, FILL_UPPER, FILL_LOWER };

typedef struct {
    int (*create_context)(void **context, int processing_unit);
    int (*destroy_context)(void **context);
    int (*create_distribution)(void **distribution, MPI_Comm ranks, char order, int grid_rows,
                               int grid_columns, int block_rows, int block_columns);
    int (*destroy_distribution)(void **distribution);
    AnyRoutine *multiply;
    void *context, *distribution;
} Spla;

static int block_cyclic_operand(const Job *job) {
    return job_op(job, A) == WEFT_OP_N ? B : C;
}

static Outcome check_job(const Job *job) {
    const int other = block_cyclic_operand(job);
    bool suits = job->operation == MULTIPLY && !job_is_sparse(job) && job_op(job, B) == WEFT_OP_N;
    for (int operand = A; suits && operand < OPERANDS; operand++) {
        const JobMatrix *matrix = &job->matrices[operand];
        suits = (job_structure(job, operand) == WEFT_GENERAL || (operand == C && other == C)) &&
                matrix->grid[ROW] * matrix->grid[COLUMN] == job->ranks && is_plain(matrix) &&
                (operand == other ||
                 (matrix->grid[COLUMN] == 1 && matrix->block[ROW] == job->matrices[A].block[ROW]));
        for (int d = ROW; d <= COLUMN; d++) {
            suits = suits && matrix->shape[d] == job_extent(job, operand, d) &&
                    matrix->shape[d] <= INT32_MAX && matrix->source[d] == 0;
        }
    }
    return suits ? SUCCESS
                 : FAILURE(BAD_INPUT, "SpLA takes only C = op(A) B of whole matrices, with A on a "
                                      "P x 1 grid of all ranks and its rows distributed like B's "
                                      "or, if it is not transposed, like C's");
}

static Outcome from_spla(const Case *run, int error) {
    return agree(run->ranks,
                 error == 0 ? SUCCESS : FAILURE(BAD_INPUT, "SpLA gave error %d", error));
}

static Outcome open_spla(ContenderCall *call) {
    const Case *run = call->run;
    const Job *job = run->job;
    const int other = block_cyclic_operand(job);
    Spla *spla = call->state = allocate(1, sizeof *spla);
    char name[32];
    snprintf(name, sizeof name, "spla_p%cgemm_%s", "sdcz"[job->type], other == C ? "ssbtr" : "sbs");
    CHECK(contender_find_symbols(
        call, (Symbol[]){{"spla_ctx_create", &spla->create_context},
                         {"spla_ctx_destroy", &spla->destroy_context},
                         {"spla_mat_dis_create_block_cyclic", &spla->create_distribution},
                         {"spla_mat_dis_destroy", &spla->destroy_distribution},
                         {name, &spla->multiply},
                         {0}}));
    CHECK(from_spla(run, spla->create_context(&spla->context, ON_HOST)));
    call->is_comparable = true;
    const JobMatrix *matrix = &job->matrices[other];
    return from_spla(
        run, spla->create_distribution(&spla->distribution, run->ranks,
                                       job->grid_order == WEFT_ROW_MAJOR ? 'R' : 'C',
                                       (int)matrix->grid[ROW], (int)matrix->grid[COLUMN],
                                       (int)matrix->block[ROW], (int)matrix->block[COLUMN]));
}

#define LOCAL(part) (part).data, (int)(part).stride

/* Real scalars go by value and complex ones by address, so each kind needs its own prototypes. */
#define DEFINE_MULTIPLY(name, Scalar)                                                              \
    static void name(const Spla *spla, const Case *run, Scalar alpha, Scalar beta) {               \
        typedef int Sbs(int, int, int, Scalar, void *, int, void *, int, int, int, void *, Scalar, \
                        void *, int, void *);                                                      \
        typedef int Ssbtr(int, int, int, int, Scalar, void *, int, void *, int, Scalar, void *,    \
                          int, int, int, int, void *, void *);                                     \
        const Job *job = run->job;                                                                 \
        const Matrix *inputs = run->matrices;                                                      \
        const int own_rows = (int)inputs[A].part.axes[ROW].count;                                  \
        if (block_cyclic_operand(job) == B) {                                                      \
            ((Sbs *)spla->multiply)(own_rows, (int)job->sizes[N], (int)job->sizes[K], alpha,       \
                                    LOCAL(inputs[A].part), LOCAL(inputs[B].part), 0, 0,            \
                                    spla->distribution, beta, LOCAL(run->other_c.part),            \
                                    spla->context);                                                \
        } else {                                                                                   \
            ((Ssbtr *)spla->multiply)((int)job->sizes[M], (int)job->sizes[N], own_rows,            \
                                      job_conjugates(job) ? CONJUGATE_TRANSPOSED : TRANSPOSED,     \
                                      alpha, LOCAL(inputs[A].part), LOCAL(inputs[B].part), beta,   \
                                      LOCAL(run->other_c.part), 0, 0, fill_mode(job),              \
                                      spla->distribution, spla->context);                          \
        }                                                                                          \
    }

static int fill_mode(const Job *job) {
    return job_structure(job, C) == WEFT_GENERAL ? FILL_FULL
           : job_triangle(job, C) == WEFT_UPPER  ? FILL_UPPER
                                                 : FILL_LOWER;
}

DEFINE_MULTIPLY(multiply_floats, float)
DEFINE_MULTIPLY(multiply_doubles, double)
DEFINE_MULTIPLY(multiply_complex, const void *)

static Outcome reset(const ContenderCall *call) {
    return case_reset_c(call->run, &call->run->other_c);
}

/* The comparison with Weft's C shows whether it failed. */
static Outcome multiply(const ContenderCall *call) {
    const Job *job = call->run->job;
    const TypedScalar alpha = typed_scalar(job, job->alpha);
    const TypedScalar beta = typed_scalar(job, job->beta);
    if (is_complex(job->type)) {
        multiply_complex(call->state, call->run, &alpha, &beta);
    } else if (is_single(job->type)) {
        multiply_floats(call->state, call->run, alpha.singles[0], beta.singles[0]);
    } else {
        multiply_doubles(call->state, call->run, alpha.doubles.real, beta.doubles.real);
    }
    return SUCCESS;
}

static void close_spla(const ContenderCall *call) {
    Spla *spla = call->state;
    if (spla->distribution) {
        spla->destroy_distribution(&spla->distribution);
    }
    if (spla->context) {
        spla->destroy_context(&spla->context);
    }
}

const Adapter spla_adapter = {.name = "spla",
                              .symbol = "spla_ctx_create",
                              .check_job = check_job,
                              .open = open_spla,
                              .reset = reset,
                              .call = multiply,
                              .close = close_spla};
