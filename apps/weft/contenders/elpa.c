/* ELPA's pxgemm, from libelpa.so. */
#include "base/mpi_handles.h"
#include "contenders/contenders.h"

enum { API_VERSION = 20241105 };

typedef struct {
    int (*init)(int api_version);
    void *(*allocate)(int *error);
    void (*set)(void *handle, const char *name, int value, int *error);
    int (*setup)(void *handle);
    void (*deallocate)(void *handle, int *error);
    void (*multiply)(void *handle, char op_a, char op_b, int columns, void *a, void *b, int b_rows,
                     int b_columns, void *c, int c_rows, int c_columns, int *error);
    void *handle;
} Elpa;

static Outcome check_job(const Job *job) {
    const int64_t order = job->sizes[M];
    const int64_t block = job->matrices[C].block[ROW];
    bool suits = job->operation == MULTIPLY && !job_is_sparse(job) && !job_has_structure(job) &&
                 order > 0 && order <= INT32_MAX && job->sizes[N] == order &&
                 job->sizes[K] == order && job->alpha.real == 1 && job->alpha.imaginary == 0 &&
                 is_zero(job->beta) && job_busy_ranks(job) == job->ranks;
    for (int operand = A; operand < OPERANDS; operand++) {
        const JobMatrix *matrix = &job->matrices[operand];
        for (int d = ROW; d <= COLUMN; d++) {
            suits &= matrix->shape[d] == order && matrix->block[d] == block &&
                     matrix->first_block[d] == block && matrix->source[d] == 0 &&
                     matrix->grid[d] == job->matrices[C].grid[d];
        }
    }
    return suits ? SUCCESS
                 : FAILURE(BAD_INPUT, "ELPA takes only C = op(A) op(B) of whole square matrices, "
                                      "with the same square blocks on one grid of all ranks");
}

static Outcome from_elpa(const Case *run, int error) {
    return agree(run->ranks,
                 error == 0 ? SUCCESS : FAILURE(BAD_INPUT, "ELPA gave error %d", error));
}

/* ELPA takes the count of local rows for the stride, which the three matrices share. */
static Outcome describe_layout(const Elpa *elpa, const Case *run) {
    const LocalPart *c = &run->other_c.part;
    const struct {
        const char *name;
        int64_t value;
    } settings[] = {
        {"na", run->job->sizes[N]},
        {"nev", run->job->sizes[N]},
        {"nblk", c->axes[ROW].block},
        {"local_nrows", c->stride},
        {"local_ncols", c->axes[COLUMN].count},
        {"process_row", c->position[ROW]},
        {"process_col", c->position[COLUMN]},
        {"mpi_comm_parent", COMM_TO_FORTRAN(run->ranks)},
    };
    int error = 0;
    for (size_t i = 0; error == 0 && i < sizeof settings / sizeof *settings; i++) {
        elpa->set(elpa->handle, settings[i].name, (int)settings[i].value, &error);
    }
    return from_elpa(run, error);
}

static Outcome open_elpa(ContenderCall *call) {
    static const char *const routines[] = {
        "elpa_pxgemm_multiply_a_h_a_f", "elpa_pxgemm_multiply_a_h_a_d",
        "elpa_pxgemm_multiply_a_h_a_fc", "elpa_pxgemm_multiply_a_h_a_dc"};
    const Case *run = call->run;
    Elpa *elpa = call->state = allocate(1, sizeof *elpa);
    CHECK(contender_find_symbols(call, (Symbol[]){{"elpa_init", &elpa->init},
                                                  {"elpa_allocate", &elpa->allocate},
                                                  {"elpa_set_integer", &elpa->set},
                                                  {"elpa_setup", &elpa->setup},
                                                  {"elpa_deallocate", &elpa->deallocate},
                                                  {routines[run->job->type], &elpa->multiply},
                                                  {0}}));
    CHECK(from_elpa(run, elpa->init(API_VERSION)));
    int error = 0;
    elpa->handle = elpa->allocate(&error);
    CHECK(from_elpa(run, error));
    CHECK(describe_layout(elpa, run));
    call->is_comparable = true;
    return from_elpa(run, elpa->setup(elpa->handle));
}

/* The comparison with Weft's C shows whether it failed: agreeing on its error would be timed. */
static Outcome multiply(const ContenderCall *call) {
    const Elpa *elpa = call->state;
    const Case *run = call->run;
    const LocalPart *c = &run->other_c.part;
    const int rows = (int)c->stride;
    const int columns = (int)c->axes[COLUMN].count;
    elpa->multiply(elpa->handle, (char)job_op(run->job, A), (char)job_op(run->job, B),
                   (int)run->job->sizes[N], run->matrices[A].part.data, run->matrices[B].part.data,
                   rows, columns, c->data, rows, columns, &(int){0});
    return SUCCESS;
}

static void close_elpa(const ContenderCall *call) {
    const Elpa *elpa = call->state;
    if (elpa->handle) {
        elpa->deallocate(elpa->handle, &(int){0});
    }
}

const Adapter elpa_adapter = {.name = "elpa",
                              .symbol = "elpa_init",
                              .check_job = check_job,
                              .open = open_elpa,
                              .call = multiply,
                              .close = close_elpa};
