/* ELPA's pxgemm, from libelpa.so. It takes square, unpadded matrices that share one layout. */
#include "entrant.h"

enum { API_VERSION = 20241105 };

static struct {
    int (*start)(int api_version);
    void *(*allocate)(int *error);
    void (*set)(void *handle, const char *name, int value, int *error);
    int (*set_up)(void *handle);
    void (*multiply)(void *handle, char op_a, char op_b, int columns, void *a, void *b, int b_rows,
                     int b_columns, void *c, int c_rows, int c_columns, int *error);
    void *handle;
} elpa;

static Outcome from_elpa(int error) {
    return error == 0 ? SUCCESS : FAILURE(BAD_INPUT, "ELPA gave error %d", error);
}

static Outcome describe_layout(const Case *run) {
    const LocalPart *c = &run->matrices[C].part;
    const struct {
        const char *name;
        int64_t value;
    } settings[] = {
        {"na", run->job->sizes[N]},
        {"nev", run->job->sizes[N]},
        {"nblk", c->axes[ROW].block},
        {"local_nrows", c->axes[ROW].count},
        {"local_ncols", c->axes[COLUMN].count},
        {"process_row", c->position[ROW]},
        {"process_col", c->position[COLUMN]},
        {"mpi_comm_parent", MPI_Comm_c2f(run->ranks)},
    };
    int error = 0;
    for (size_t i = 0; error == 0 && i < sizeof settings / sizeof *settings; i++) {
        elpa.set(elpa.handle, settings[i].name, (int)settings[i].value, &error);
    }
    return from_elpa(error);
}

static Outcome open_elpa(Case *run, char **paths) {
    static const char *const routines[] = {
        "elpa_pxgemm_multiply_a_h_a_f", "elpa_pxgemm_multiply_a_h_a_d",
        "elpa_pxgemm_multiply_a_h_a_fc", "elpa_pxgemm_multiply_a_h_a_dc"};
    CHECK(find_symbols(paths[0], (Symbol[]){{"elpa_init", &elpa.start},
                                            {"elpa_allocate", &elpa.allocate},
                                            {"elpa_set_integer", &elpa.set},
                                            {"elpa_setup", &elpa.set_up},
                                            {routines[run->job->type], &elpa.multiply},
                                            {0}}));
    CHECK(from_elpa(elpa.start(API_VERSION)));
    int error = 0;
    elpa.handle = elpa.allocate(&error);
    CHECK(from_elpa(error));
    CHECK(describe_layout(run));
    return from_elpa(elpa.set_up(elpa.handle));
}

static Outcome call_elpa(const Case *run) {
    const Matrix *matrices = run->matrices;
    const int rows = (int)matrices[C].part.axes[ROW].count;
    const int columns = (int)matrices[C].part.axes[COLUMN].count;
    int error = 0;
    elpa.multiply(elpa.handle, (char)job_op(run->job, A), (char)job_op(run->job, B),
                  (int)run->job->sizes[N], matrices[A].part.data, matrices[B].part.data, rows,
                  columns, matrices[C].part.data, rows, columns, &error);
    return from_elpa(error);
}

const Entrant elpa_entrant = {
    "elpa", 1, open_elpa, .call = call_elpa, .finish = digest_c, .has_plain_arrays = true};
