/* Local work that takes simulated time and touches no memory. The linker puts these in the place of
 * the library's own; its planner, schedules and messages are the real ones. */
#include "modelled.h"

#include "base/element.h"
#include "dense/run/local.h"
#include "support/expect.h"

#include <smpi/smpi.h>

/* The hosts' speed, which scripts/simulate sets, and that of a copy. */
#define FLOPS_PER_SECOND 40e9
#define COPIED_BYTES_PER_SECOND 10e9
#define SECONDS_PER_MESSAGE 1e-6
#define MOST_OWED_SECONDS 5e-4

enum { MOST_RANKS = 4096 };

void modelled_gemm(const Backend *backend, const GemmTask *task) __asm__("__wrap_backend_gemm");
void modelled_copy(const Backend *backend, const CopyTask *task) __asm__("__wrap_backend_copy");
void modelled_scale(weft_context *context, weft_matrix *matrix,
                    weft_scalar beta) __asm__("__wrap_local_scale");
void *modelled_allocate(int64_t bytes) __asm__("__wrap_memory_allocate");
void modelled_release(void *memory, int64_t bytes) __asm__("__wrap_memory_release");
int modelled_cores(const Communicator *comm) __asm__("__wrap_topology_core_share");
void modelled_progress(Batch *batch) __asm__("__wrap_exchange_progress");

/* By rank, since all are in this process. SimGrid solves the whole network anew at every event, and
 * would take hours if each short copy were one. So their time is owed until it has added up. */
static double owed_seconds[MOST_RANKS];

static void spend(double seconds, double least_paid) {
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    EXPECT(rank < MOST_RANKS);
    owed_seconds[rank] += seconds;
    if (owed_seconds[rank] > least_paid) {
        smpi_execute_flops(owed_seconds[rank] * FLOPS_PER_SECOND);
        owed_seconds[rank] = 0;
    }
}

static void spend_on_copy(weft_type type, int64_t rows, int64_t columns) {
    spend((double)rows * (double)columns * elements[type].bytes / COPIED_BYTES_PER_SECOND,
          MOST_OWED_SECONDS);
}

void modelled_settle(int64_t messages) {
    spend((double)messages * SECONDS_PER_MESSAGE, 0);
}

void modelled_gemm(const Backend *backend, const GemmTask *task) {
    (void)backend;
    const double products = (double)task->m * (double)task->n * (double)task->k;
    spend(products * elements[task->type].flops / FLOPS_PER_SECOND, 0);
}

void modelled_copy(const Backend *backend, const CopyTask *task) {
    (void)backend;
    spend_on_copy(task->type, task->rows.length, task->columns.length);
}

void modelled_scale(weft_context *context, weft_matrix *matrix, weft_scalar beta) {
    (void)context;
    spend_on_copy(matrix->type, matrix->local[ROWS],
                  scalar_is(beta, 1) ? 0 : matrix->local[COLUMNS]);
}

/* SMPI folds such memory onto a few pages, and does not copy messages from or into it. */
void *modelled_allocate(int64_t bytes) {
    return SMPI_SHARED_MALLOC((size_t)bytes);
}

void modelled_release(void *memory, int64_t bytes) {
    (void)bytes;
    if (memory) {
        SMPI_SHARED_FREE(memory);
    }
}

int modelled_cores(const Communicator *comm) {
    (void)comm;
    return 1;
}

/* SMPI moves data without being asked, and slows down with every request that it has tested. */
void modelled_progress(Batch *batch) {
    (void)batch;
}
