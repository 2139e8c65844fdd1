/* Local work that takes simulated time and touches no memory. The linker puts these in the place of
 * the library's own; its planner, schedules and messages are the real ones. */
#include "base/element.h"
#include "dense/local.h"

#include <smpi/smpi.h>

/* The hosts' speed, which scripts/simulate sets, and that of a copy. */
#define FLOPS_PER_SECOND 40e9
#define COPIED_BYTES_PER_SECOND 10e9

void modelled_gemm(const Backend *backend, const GemmTask *task) __asm__("__wrap_backend_gemm");
void modelled_copy(const Backend *backend, const CopyTask *task) __asm__("__wrap_backend_copy");
void modelled_scale(weft_context *context, weft_matrix *matrix,
                    weft_scalar beta) __asm__("__wrap_local_scale");
void *modelled_allocate(int64_t bytes) __asm__("__wrap_memory_allocate");
void modelled_release(void *memory, int64_t bytes) __asm__("__wrap_memory_release");
int modelled_cores(const Team *team) __asm__("__wrap_topology_core_share");

static void spend_on_copy(weft_type type, int64_t rows, int64_t columns) {
    const double bytes = (double)rows * (double)columns * elements[type].bytes;
    smpi_execute_flops(bytes / COPIED_BYTES_PER_SECOND * FLOPS_PER_SECOND);
}

void modelled_gemm(const Backend *backend, const GemmTask *task) {
    (void)backend;
    smpi_execute_flops((double)task->m * (double)task->n * (double)task->k *
                       elements[task->type].flops);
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

int modelled_cores(const Team *team) {
    (void)team;
    return 1;
}
