#include "dense/run/local.h"

#include "backend/device/copier.h"
#include "base/element.h"
#include "dense/plan/tuning.h"

#include <math.h>
#include <string.h>

static void clear(const Backend *backend, const CopyTask *task) {
    const int64_t bytes = elements[task->type].bytes;
    const int threads =
        backend_copy_threads(backend, bytes * task->rows.length * task->columns.length);
    const RunList *rows = &task->rows;
    for (const Run *run = task->columns.runs; run < task->columns.runs + task->columns.count;
         run++) {
#pragma omp parallel for num_threads(threads) schedule(static) if (threads > 1)
        for (int64_t j = run->to; j < run->to + run->length; j++) {
            for (const Run *row = rows->runs; row < rows->runs + rows->count; row++) {
                memset((char *)task->target + (row->to + j * task->target_stride) * bytes, 0,
                       (size_t)(row->length * bytes));
            }
        }
    }
}

static void copy_between(const weft_context *context, const CopyTask *task, void *source_buffer,
                         void *target_buffer) {
    if (source_buffer || target_buffer) {
        copier_run(context->devices.copier, task, source_buffer, target_buffer);
    } else if (scalar_is(task->update.alpha, 0)) {
        clear(&context->backend, task);
    } else {
        backend_copy(&context->backend, task);
    }
}

/* One of `shares` equal shares of a copy, on this thread; or with 0 all of it, wherever it lies. */
static void copy_message(const weft_context *context, weft_type type,
                         const Redistribution *redistribution, const LocalCopy *copy, int share,
                         int shares) {
    Axis axes[2][2];
    RunWalk starts[2];
    for (int d = ROWS; d <= COLUMNS; d++) {
        redistribution_axes(redistribution, d, axes[d]);
        starts[d] = run_walk_start(axes[d], &copy->message->overlaps[d], copy->source.numberings[d],
                                   copy->target.numberings[d]);
    }
    const bool merges = copy->merged_count > 0;
    Merge merge = merge_start(axes[COLUMNS], copy->merged, copy->merged_count, type);
    Run runs[2][COPY_MOST_RUNS];
    CopyTask task = {.type = type,
                     .source = copy->source.data,
                     .target = copy->target.data,
                     .source_stride = merges ? 1 : copy->source.stride,
                     .target_stride = copy->target.stride,
                     .rows = {.runs = runs[ROWS]},
                     .columns = {.runs = runs[COLUMNS]},
                     .transpose = copy->transposes,
                     .update = copy->update};
    while (merges ? merge_next(&merge, &task.columns)
                  : run_walk_next(&starts[COLUMNS], &task.columns, COPY_MOST_RUNS)) {
        RunWalk down = starts[ROWS];
        while (run_walk_next(&down, &task.rows, COPY_MOST_RUNS)) {
            if (shares > 0) {
                backend_copy_share(&context->backend, &task, share, shares);
            } else {
                copy_between(context, &task, copy->source.buffer, copy->target.buffer);
            }
        }
    }
}

/* A band is cut into rectangles that lie inside it, and small ones that its edge crosses. They
 * follow each other in a message. `start` counts the elements before those in `ranges`, and the
 * result those too. */
static int64_t copy_band(const weft_context *context, weft_type type,
                         const Redistribution *redistribution, const LocalCopy *whole,
                         Range ranges[2], int64_t start) {
    const Band *band = &redistribution->band;
    if (!band_trim(band, ranges)) {
        return start;
    }
    Message piece;
    for (int d = ROWS; d <= COLUMNS; d++) {
        Axis axes[2];
        redistribution_axes(redistribution, d, axes);
        const int *parts = whole->message->overlaps[d].parts;
        piece.overlaps[d] = overlap_make(axes, parts[SOURCE], parts[TARGET], ranges[d]);
        if (piece.overlaps[d].count == 0) {
            return start;
        }
    }
    const bool is_crossed = !band_covers(band, ranges);
    if (is_crossed &&
        larger(range_length(ranges[ROWS]), range_length(ranges[COLUMNS])) > CROSSED_EXTENT) {
        int d = ROWS;
        const int64_t at = band_choose_cut(band, ranges, &d);
        Range later[2] = {ranges[ROWS], ranges[COLUMNS]};
        ranges[d].end = later[d].begin = at;
        start = copy_band(context, type, redistribution, whole, ranges, start);
        return copy_band(context, type, redistribution, whole, later, start);
    }
    LocalCopy copy = *whole;
    copy.message = &piece;
    Place *packed = copy.source.numberings->packed ? &copy.source : &copy.target;
    if (packed->numberings->packed) {
        packed->data += start * elements[type].bytes;
        packed->stride = piece.overlaps[ROWS].count;
    }
    if (is_crossed) {
        return start + crossed_copy(&context->backend, type, redistribution, &copy);
    }
    copy_message(context, type, redistribution, &copy, 0, 0);
    return start + piece.overlaps[ROWS].count * piece.overlaps[COLUMNS].count;
}

static int64_t column_count(const LocalCopy *copy) {
    int64_t count = copy->message->overlaps[COLUMNS].count;
    for (int i = 1; i < copy->merged_count; i++) {
        count += copy->merged[i].message->overlaps[COLUMNS].count;
    }
    return count;
}

static weft_event start_copying(const LocalCopy *copy) {
    weft_event event = meter_start(copy->target.numberings->packed   ? WEFT_EVENT_PACK
                                   : copy->source.numberings->packed ? WEFT_EVENT_UNPACK
                                                                     : WEFT_EVENT_COPY);
    event.m = copy->message->overlaps[ROWS].count;
    event.n = column_count(copy);
    return event;
}

static void copy_one(weft_context *context, weft_type type, const Redistribution *redistribution,
                     const LocalCopy *copy) {
    weft_event event = start_copying(copy);
    if (redistribution->band.is_partial) {
        const Overlap *overlaps = copy->message->overlaps;
        Range ranges[2] = {overlaps[ROWS].range, overlaps[COLUMNS].range};
        copy_band(context, type, redistribution, copy, ranges, 0);
    } else {
        copy_message(context, type, redistribution, copy, 0, 0);
    }
    meter_stop(&context->meter, &event);
}

/* How many elements the copies have, or 0 if they are not for several threads to share. */
static int64_t shared_elements(const weft_context *context, int count, CopyList *list,
                               const void *user) {
    int64_t total = 0;
    for (int index = 0; index < count && context->backend.threads > 1; index++) {
        const LocalCopy copy = list(user, index);
        if (copy.source.buffer || copy.target.buffer) {
            return 0;
        }
        total += copy.message->overlaps[ROWS].count * column_count(&copy);
    }
    return total;
}

/* A thread keeps its place from round to round, and so the pages that it touched first. */
void local_copy_all(weft_context *context, weft_type type, const Redistribution *redistribution,
                    int count, CopyList *list, const void *user) {
    /* Threads share a band piece by piece. */
    const int64_t total =
        redistribution->band.is_partial ? 0 : shared_elements(context, count, list, user);
    const int threads = backend_copy_threads(&context->backend, total * elements[type].bytes);
    for (int index = 0; index < count && threads == 1; index++) {
        const LocalCopy copy = list(user, index);
        copy_one(context, type, redistribution, &copy);
    }
    if (threads == 1) {
        return;
    }
    const LocalCopy last = list(user, count - 1);
    weft_event event = start_copying(&last);
    event.n = total / event.m;
    /* So many shares of each copy that every thread gets the same number. */
    const int shares = (int)(least_common_multiple(count, threads) / count);
#pragma omp parallel for num_threads(threads) schedule(static)
    for (int64_t task = 0; task < (int64_t)count * shares; task++) {
        const LocalCopy copy = list(user, (int)(task / shares));
        copy_message(context, type, redistribution, &copy, (int)(task % shares), shares);
    }
    meter_stop(&context->meter, &event);
}

void local_update(weft_context *context, const weft_matrix *source, const weft_matrix *target,
                  bool transpose, const Update *update) {
    weft_event event = meter_start(WEFT_EVENT_COPY);
    event.m = target->local[transpose ? COLUMNS : ROWS];
    event.n = target->local[transpose ? ROWS : COLUMNS];
    if (event.m == 0 || event.n == 0) {
        return;
    }
    const CopyTask task = {target->type,
                           source->data,
                           target->data,
                           source->stride,
                           target->stride,
                           {&(Run){0, 0, event.m}, 1, event.m},
                           {&(Run){0, 0, event.n}, 1, event.n},
                           transpose,
                           *update};
    copy_between(context, &task, source->buffer, target->buffer);
    meter_stop(&context->meter, &event);
}

static void update_band(weft_context *context, const weft_matrix *matrix, const Band *band,
                        weft_scalar factor) {
    if (matrix_is_empty_here(matrix)) {
        return;
    }
    Stripe stripes[2];
    for (int d = ROWS; d <= COLUMNS; d++) {
        stripes[d] = stripe_at(&matrix->distribution.dimensions[d].axis, matrix->parts[d],
                               (Range){0, matrix->local[d]});
    }
    const Place place = place_of_matrix(matrix);
    band_copy(context, matrix->type, stripes, band, &place, &place, &(Update){.alpha = factor});
}

void local_scale(weft_context *context, const weft_matrix *matrix, weft_scalar beta) {
    if (scalar_is(beta, 1)) {
        return;
    }
    if (matrix->band.is_partial) {
        const Band written = band_written(&matrix->band);
        update_band(context, matrix, &written, beta);
    } else {
        local_update(context, matrix, matrix, false, &(Update){.alpha = beta});
    }
}

void local_make_diagonal_real(weft_context *context, const weft_matrix *matrix) {
    if (matrix->band.diagonal == DIAGONAL_REAL) {
        const Band diagonal = band_diagonal(&matrix->band);
        update_band(context, matrix, &diagonal, weft_real(1));
    }
}

/* ---- Arithmetic ----
 *
 * MPI moves data only inside its own calls. So while any channel has bytes in flight, long work
 * goes in slices with such calls between them. The slices are the same however fast the data
 * arrives, since BLAS may round differently at their edges. */

static int64_t count_slices(const weft_context *context, weft_type type, double products) {
    const double most =
        products * elements[type].flops / LEAST_SLICE_FLOPS / context->backend.threads;
    const int64_t bytes = most < 2 ? 0 : context_bytes_in_flight(context);
    return bytes == 0 ? 1 : smaller((int64_t)most, HANDSHAKE_SLICES + bytes / BYTES_PER_SLICE);
}

/* The length of each of so many slices of a dimension. */
static int64_t slice_length(int64_t extent, int64_t slices) {
    return round_up(divide_up(extent, slices), TILE_MULTIPLE);
}

/* Call before each piece of arithmetic. Many small ones together get one turn of MPI. */
static void attend_to_messages(weft_context *context, weft_type type, double products) {
    context->unattended_flops += products * elements[type].flops;
    if (context->unattended_flops >= LEAST_SLICE_FLOPS / 8.0) {
        context_progress(context);
    }
}

static void multiply_slice(weft_context *context, const GemmTask *task, double products,
                           const Planes *planes) {
    attend_to_messages(context, task->type, gemm_products(task));
    weft_event event = meter_start(WEFT_EVENT_GEMM);
    if (planes && planes->k > 0 &&
        smaller(smaller(task->m, task->n), task->k) >= LEAST_SPLIT_SIDE) {
        backend_gemm_3m(&context->backend, task, planes);
    } else {
        backend_gemm(&context->backend, task);
    }
    local_count_gemm(context, task, products, &event);
}

/* Cuts along k come first, since they make BLAS pack nothing twice. The rest leave tiles of C that
 * are twice as wide as high, since BLAS packs A more slowly than B. A product that a diagonal
 * crosses is too small for slices. */
void local_gemm(weft_context *context, const GemmTask *task, double products,
                const Planes *planes) {
    const int64_t slices =
        products < gemm_products(task) ? 1 : count_slices(context, task->type, products);
    if (slices == 1) {
        multiply_slice(context, task, products, planes);
        return;
    }
    const int64_t depth =
        slice_length(task->k, smaller(slices, larger(task->k / LEAST_SLICE_DEPTH, 1)));
    const int64_t tiles = larger(slices / divide_up(task->k, depth), 1);
    const double ratio = 2.0 * (double)task->m / (double)task->n;
    const int64_t down = smaller(larger(lround(sqrt((double)tiles * ratio)), 1), tiles);
    const int64_t height = slice_length(task->m, down);
    const int64_t width = slice_length(task->n, tiles / down);
    for (int64_t j = 0; j < task->n; j += width) {
        const GemmTask columns = gemm_columns(task, j, smaller(width, task->n - j));
        for (int64_t i = 0; i < task->m; i += height) {
            const GemmTask tile = gemm_rows(&columns, i, smaller(height, task->m - i));
            for (int64_t l = 0; l < task->k; l += depth) {
                const GemmTask slice = gemm_terms(&tile, l, smaller(depth, task->k - l));
                multiply_slice(context, &slice, gemm_products(&slice), planes);
            }
        }
    }
}

void local_count_gemm(weft_context *context, const GemmTask *task, double products,
                      weft_event *event) {
    const int flops = elements[task->type].flops;
    event->m = task->m;
    event->n = task->n;
    event->k = task->k;
    event->flops = flops * (int64_t)products;
    meter_stop(&context->meter, event);
    context->meter.counters[WEFT_COUNTER_EXECUTED_FLOPS] +=
        flops * (int64_t)(gemm_products(task) - products);
}

static weft_event start_solver(const weft_matrix *result, int64_t order) {
    weft_event event = meter_start(WEFT_EVENT_GEMM);
    event.m = result->local[ROWS];
    event.n = result->local[COLUMNS];
    event.k = order;
    return event;
}

static void stop_solver(weft_context *context, weft_event *event, const weft_matrix *result,
                        double products) {
    const int64_t flops = elements[result->type].flops * (int64_t)products;
    event->flops =
        distribution_is_first_copy(&result->distribution, result->grid->position) ? flops : 0;
    context->meter.counters[WEFT_COUNTER_EXECUTED_FLOPS] += flops - event->flops;
    meter_stop(&context->meter, event);
}

static SolveTask solve_task(weft_side side, weft_op op, bool multiplies, const weft_matrix *a,
                            const weft_matrix *b) {
    return (SolveTask){b->type,
                       side,
                       op,
                       band_is_lower(&a->band),
                       a->band.diagonal == DIAGONAL_ONE,
                       multiplies,
                       b->local[ROWS],
                       b->local[COLUMNS],
                       a->data,
                       b->data,
                       a->stride,
                       b->stride};
}

void local_trsm(weft_context *context, weft_side side, weft_op op, bool multiplies,
                const weft_matrix *a, const weft_matrix *b) {
    if (!matrix_is_empty_here(b)) {
        const SolveTask task = solve_task(side, op, multiplies, a, b);
        const bool by_rows = side == WEFT_RIGHT;
        const int64_t sides = by_rows ? task.m : task.n;
        const int64_t width =
            slice_length(sides, count_slices(context, b->type, solve_products(&task)));
        weft_event event = start_solver(b, solve_order(&task));
        for (int64_t start = 0; start < sides; start += width) {
            const SolveTask slice =
                solve_part(&task, by_rows, start, smaller(width, sides - start));
            attend_to_messages(context, b->type, solve_products(&slice));
            backend_solve(&context->backend, &slice);
        }
        stop_solver(context, &event, b, solve_products(&task));
    }
}

void local_trtri(weft_context *context, const weft_matrix *a, const weft_matrix *x) {
    if (!matrix_is_empty_here(x)) {
        const SolveTask task = solve_task(WEFT_RIGHT, WEFT_OP_N, false, a, x);
        weft_event event = start_solver(x, task.n);
        backend_invert(&context->backend, &task);
        stop_solver(context, &event, x, triangle_products(task.n));
    }
}

int64_t local_potrf(weft_context *context, const weft_matrix *a) {
    if (matrix_is_empty_here(a)) {
        return -1;
    }
    const TriangleTask task = {a->type, band_is_lower(&a->band), a->local[ROWS], a->stride,
                               a->data};
    weft_event event = start_solver(a, task.order);
    const int64_t done = backend_cholesky(&context->backend, &task);
    stop_solver(context, &event, a, triangle_products(task.order));
    return done < task.order ? done : -1;
}
