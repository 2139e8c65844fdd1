#include "dense/local.h"

#include "base/element.h"

#include <string.h>

void local_copy(weft_context *context, weft_type type, const Route *route, const Parcel *parcel,
                const Place *source, const Place *target, bool transpose, const Update *update) {
    weft_event event = meter_start(target->numberings->packed   ? WEFT_EVENT_PACK
                                   : source->numberings->packed ? WEFT_EVENT_UNPACK
                                                                : WEFT_EVENT_COPY);
    Axis axes[2][2];
    RunWalk starts[2];
    for (int d = ROWS; d <= COLUMNS; d++) {
        route_axes(route, d, axes[d]);
        starts[d] = run_walk_start(axes[d], &parcel->overlaps[d], source->numberings[d],
                                   target->numberings[d]);
    }
    Run runs[2][COPY_MOST_RUNS];
    CopyTask task = {.type = type,
                     .source = source->data,
                     .target = target->data,
                     .source_stride = source->stride,
                     .target_stride = target->stride,
                     .rows = {.runs = runs[ROWS]},
                     .columns = {.runs = runs[COLUMNS]},
                     .transpose = transpose,
                     .update = *update};
    while (run_walk_next(&starts[COLUMNS], &task.columns, COPY_MOST_RUNS)) {
        RunWalk down = starts[ROWS];
        while (run_walk_next(&down, &task.rows, COPY_MOST_RUNS)) {
            backend_copy(&context->backend, &task);
        }
    }
    event.m = parcel->overlaps[ROWS].count;
    event.n = parcel->overlaps[COLUMNS].count;
    meter_stop(&context->meter, &event);
}

void local_scale(weft_context *context, weft_matrix *matrix, weft_scalar beta) {
    const int64_t rows = matrix->local[ROWS];
    const int64_t columns = matrix->local[COLUMNS];
    if (scalar_is(beta, 1) || rows == 0 || columns == 0) {
        return;
    }
    weft_event event = meter_start(WEFT_EVENT_COPY);
    if (scalar_is(beta, 0)) {
        const int64_t bytes = elements[matrix->type].bytes;
        for (int64_t j = 0; j < columns; j++) {
            memset(matrix->data + j * matrix->stride * bytes, 0, (size_t)(rows * bytes));
        }
    } else {
        const CopyTask task = {.type = matrix->type,
                               .source = matrix->data,
                               .target = matrix->data,
                               .source_stride = matrix->stride,
                               .target_stride = matrix->stride,
                               .rows = {&(Run){0, 0, rows}, 1, rows},
                               .columns = {&(Run){0, 0, columns}, 1, columns},
                               .update = {.alpha = beta}};
        backend_copy(&context->backend, &task);
    }
    event.m = rows;
    event.n = columns;
    meter_stop(&context->meter, &event);
}

void local_gemm(weft_context *context, const GemmTask *task) {
    weft_event event = meter_start(WEFT_EVENT_GEMM);
    backend_gemm(&context->backend, task);
    event.m = task->m;
    event.n = task->n;
    event.k = task->k;
    event.flops = elements[task->type].flops * task->m * task->n * task->k;
    meter_stop(&context->meter, &event);
}
