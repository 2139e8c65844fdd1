#include "dense/run/local.h"

#include "backend/device/copier.h"
#include "base/element.h"

#include <string.h>

static void copy_between(const weft_context *context, const CopyTask *task, void *source_buffer,
                         void *target_buffer) {
    if (source_buffer || target_buffer) {
        copier_run(context->devices.copier, task, source_buffer, target_buffer);
    } else {
        backend_copy(&context->backend, task);
    }
}

void local_copy(weft_context *context, weft_type type, const Redistribution *redistribution,
                const Message *message, const Place *source, const Place *target, bool transpose,
                const Update *update) {
    weft_event event = meter_start(target->numberings->packed   ? WEFT_EVENT_PACK
                                   : source->numberings->packed ? WEFT_EVENT_UNPACK
                                                                : WEFT_EVENT_COPY);
    Axis axes[2][2];
    RunWalk starts[2];
    for (int d = ROWS; d <= COLUMNS; d++) {
        redistribution_axes(redistribution, d, axes[d]);
        starts[d] = run_walk_start(axes[d], &message->overlaps[d], source->numberings[d],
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
            copy_between(context, &task, source->buffer, target->buffer);
        }
    }
    event.m = message->overlaps[ROWS].count;
    event.n = message->overlaps[COLUMNS].count;
    meter_stop(&context->meter, &event);
}

void local_update(weft_context *context, const Place *source, weft_matrix *target, bool transpose,
                  const Update *update) {
    if (target->local[ROWS] == 0 || target->local[COLUMNS] == 0) {
        return;
    }
    weft_event event = meter_start(WEFT_EVENT_COPY);
    event.m = target->local[transpose ? COLUMNS : ROWS];
    event.n = target->local[transpose ? ROWS : COLUMNS];
    const CopyTask task = {.type = target->type,
                           .source = source->data,
                           .target = target->data,
                           .source_stride = source->stride,
                           .target_stride = target->stride,
                           .rows = {&(Run){0, 0, event.m}, 1, event.m},
                           .columns = {&(Run){0, 0, event.n}, 1, event.n},
                           .transpose = transpose,
                           .update = *update};
    copy_between(context, &task, source->buffer, target->buffer);
    meter_stop(&context->meter, &event);
}

static void clear(weft_context *context, weft_matrix *matrix) {
    weft_event event = meter_start(WEFT_EVENT_COPY);
    event.m = matrix->local[ROWS];
    event.n = matrix->local[COLUMNS];
    const int64_t bytes = elements[matrix->type].bytes;
    for (int64_t j = 0; j < event.n; j++) {
        memset(matrix->data + j * matrix->stride * bytes, 0, (size_t)(event.m * bytes));
    }
    meter_stop(&context->meter, &event);
}

void local_scale(weft_context *context, weft_matrix *matrix, weft_scalar beta) {
    if (scalar_is(beta, 1) || matrix->local[ROWS] == 0 || matrix->local[COLUMNS] == 0) {
        return;
    }
    if (scalar_is(beta, 0) && !matrix->is_on_device) {
        clear(context, matrix);
    } else {
        const Place itself = place_of_matrix(matrix);
        local_update(context, &itself, matrix, false, &(Update){.alpha = beta});
    }
}

void local_gemm(weft_context *context, const GemmTask *task) {
    weft_event event = meter_start(WEFT_EVENT_GEMM);
    backend_gemm(&context->backend, task);
    local_count_gemm(context, task, &event);
}

void local_count_gemm(weft_context *context, const GemmTask *task, weft_event *event) {
    event->m = task->m;
    event->n = task->n;
    event->k = task->k;
    event->flops = elements[task->type].flops * task->m * task->n * task->k;
    meter_stop(&context->meter, event);
}
