#include "dense/matrix.h"

#include "backend/device/device.h"
#include "base/element.h"
#include "base/integers.h"
#include "base/memory.h"
#include "base/status.h"

#include <inttypes.h>
#include <stdlib.h>

static inline weft_status make_dimension(const Grid *grid, int d, int64_t extent, int64_t block,
                                         int64_t first, int source, Dimension *dimension) {
    const char *name = d == ROWS ? "row" : "column";
    if (extent < 0 || extent > WEFT_MAX_EXTENT) {
        return FAIL(WEFT_ERROR_ARGUMENT, "a matrix has from 0 to 2^40 %ss, not %" PRId64, name,
                    extent);
    }
    if (block < 1 || first < 0) {
        return FAIL(WEFT_ERROR_ARGUMENT, "a block needs at least one %s, not %" PRId64, name,
                    block < 1 ? block : first);
    }
    if (source < WEFT_REPLICATED || source >= grid->shape[d]) {
        return FAIL(WEFT_ERROR_ARGUMENT, "source %s %d is outside the %d x %d grid", name, source,
                    grid->shape[ROWS], grid->shape[COLUMNS]);
    }
    const bool is_distributed = source != WEFT_REPLICATED;
    dimension->axis = axis_make(extent, first > 0 ? first : block, block,
                                is_distributed ? source : 0, is_distributed ? grid->shape[d] : 1);
    dimension->mapping = is_distributed ? (Mapping)d : REPLICATED;
    return WEFT_OK;
}

static void find_local_shape(weft_matrix *matrix) {
    const int *position = matrix->grid->position;
    for (int d = ROWS; d <= COLUMNS; d++) {
        const Dimension *dimension = &matrix->distribution.dimensions[d];
        matrix->parts[d] = position[d] < 0 ? -1 : dimension_part(dimension, position);
        matrix->local[d] = position[d] < 0 ? 0 : axis_count(&dimension->axis, matrix->parts[d]);
    }
}

/* Everything but the memory. */
static weft_status describe(const weft_grid *grid, weft_type type, const weft_layout *layout,
                            weft_matrix *matrix) {
    if (!grid || !layout) {
        return FAIL(WEFT_ERROR_ARGUMENT, "the %s is NULL", grid ? "layout" : "grid");
    }
    if ((unsigned)type >= ELEMENT_TYPES) {
        return FAIL(WEFT_ERROR_ARGUMENT, "there is no element type %d", (int)type);
    }
    *matrix = (weft_matrix){.grid = grid, .type = type, .layout = *layout};
    matrix->distribution.grid = &grid->map;
    Dimension *dimensions = matrix->distribution.dimensions;
    TRY(make_dimension(&grid->map, ROWS, layout->rows, layout->block_rows, layout->first_rows,
                       layout->source_row, &dimensions[ROWS]));
    TRY(make_dimension(&grid->map, COLUMNS, layout->columns, layout->block_columns,
                       layout->first_columns, layout->source_column, &dimensions[COLUMNS]));
    find_local_shape(matrix);
    matrix->stride = larger(matrix->local[ROWS], 1);
    return WEFT_OK;
}

static weft_status publish(const weft_matrix *draft, weft_matrix **matrix) {
    *matrix = malloc(sizeof **matrix);
    if (!*matrix) {
        return FAIL(WEFT_ERROR_MEMORY, "out of memory for a matrix");
    }
    **matrix = *draft;
    draft->grid->context->devices.matrices += draft->is_on_device;
    return WEFT_OK;
}

weft_status weft_local_shape(const weft_grid *grid, const weft_layout *layout, int64_t *rows,
                             int64_t *columns) {
    weft_matrix draft;
    TRY(describe(grid, WEFT_FLOAT64, layout, &draft));
    *rows = draft.local[ROWS];
    *columns = draft.local[COLUMNS];
    return WEFT_OK;
}

/* Long columns start on a cache line, and an odd number of lines apart. At a multiple of a large
 * power of two, a walk along a row would keep hitting the same few cache sets. */
static int64_t padded_stride(int64_t rows, int element_bytes) {
    enum { LEAST_PADDED_LINES = 32 };
    const int64_t lines = divide_up(rows * element_bytes, CACHE_LINE);
    return lines < LEAST_PADDED_LINES ? rows : (lines | 1) * CACHE_LINE / element_bytes;
}

static int64_t common_stride(weft_type type, const Axis *rows) {
    return padded_stride(larger(axis_largest_count(rows), 1), elements[type].bytes);
}

void matrix_lay_out(const weft_grid *grid, weft_type type, const Dimension dimensions[2],
                    weft_matrix *matrix) {
    const Axis *rows = &dimensions[ROWS].axis;
    const Axis *columns = &dimensions[COLUMNS].axis;
    *matrix = (weft_matrix){grid,
                            type,
                            {rows->extent, columns->extent, rows->block, columns->block,
                             rows->first, columns->first, rows->source, columns->source},
                            {&grid->map, .dimensions = {dimensions[ROWS], dimensions[COLUMNS]}},
                            .stride = common_stride(type, rows)};
    find_local_shape(matrix);
}

int64_t matrix_largest_bytes(weft_type type, const Dimension dimensions[2]) {
    return saturating_product(common_stride(type, &dimensions[ROWS].axis) * elements[type].bytes,
                              axis_largest_count(&dimensions[COLUMNS].axis));
}

static weft_status allocate_on_host(weft_matrix *matrix, int64_t bytes) {
    matrix->data = memory_allocate(bytes);
    if (!matrix->data) {
        return FAIL(WEFT_ERROR_MEMORY,
                    "rank %d cannot allocate its %" PRId64 " x %" PRId64 " part of a %s matrix",
                    matrix->grid->context->comm.rank, matrix->local[ROWS], matrix->local[COLUMNS],
                    elements[matrix->type].name);
    }
    matrix->owned_bytes = bytes;
    return WEFT_OK;
}

/* Not from the pool, whose limit is for buffers; but what lies idle there makes room. */
static weft_status allocate_on_device(weft_matrix *matrix, int64_t bytes) {
    Device *device = matrix->grid->context->backend.device;
    device_trim(device);
    if (DEVICE_CALL(device, allocate, bytes, &matrix->buffer)) {
        matrix->data = matrix->buffer;
        matrix->owned_bytes = bytes;
        device_clear(device, STREAM_COMPUTE, (DeviceAddress){matrix->buffer, 0}, bytes);
    }
    return device_finish(device);
}

static weft_status move_to_device(weft_matrix *draft) {
    weft_context *context = draft->grid->context;
    Device *device = NULL;
    TRY(context_device(context, draft->type, ABILITY_KERNELS, &device));
    if (!device) {
        return FAIL(WEFT_ERROR_UNAVAILABLE,
                    "rank %d has no device for a %s matrix: its back end is %s", context->comm.rank,
                    elements[draft->type].name, weft_backend_name(context->devices.backend));
    }
    draft->is_on_device = true;
    return WEFT_OK;
}

static weft_status create_locally(const weft_grid *grid, weft_type type, const weft_layout *layout,
                                  bool on_device, weft_matrix **matrix) {
    weft_matrix draft;
    TRY(describe(grid, type, layout, &draft));
    TRY(on_device ? move_to_device(&draft) : WEFT_OK);
    draft.stride = padded_stride(draft.stride, elements[type].bytes);
    TRY(publish(&draft, matrix));
    if (matrix_is_empty_here(&draft)) {
        return WEFT_OK;
    }
    const int64_t bytes =
        saturating_product(draft.stride * elements[type].bytes, draft.local[COLUMNS]);
    return on_device ? allocate_on_device(*matrix, bytes) : allocate_on_host(*matrix, bytes);
}

static weft_status create(const weft_grid *grid, weft_type type, const weft_layout *layout,
                          bool on_device, weft_matrix **matrix) {
    *matrix = NULL;
    weft_status status = create_locally(grid, type, layout, on_device, matrix);
    if (grid) {
        const uint64_t signature = status == WEFT_OK ? matrix_signature(*matrix) : 0;
        status = comm_agree_on(&grid->context->comm, status, signature);
    }
    if (status != WEFT_OK) {
        weft_matrix_free(*matrix);
        *matrix = NULL;
    }
    return status;
}

weft_status weft_matrix_create(const weft_grid *grid, weft_type type, const weft_layout *layout,
                               weft_matrix **matrix) {
    return create(grid, type, layout, false, matrix);
}

weft_status weft_matrix_create_on_device(const weft_grid *grid, weft_type type,
                                         const weft_layout *layout, weft_matrix **matrix) {
    return create(grid, type, layout, true, matrix);
}

static weft_status adopt(weft_matrix *draft, void *data, int64_t stride) {
    if (!data) {
        return FAIL(WEFT_ERROR_ARGUMENT, "the data is NULL on a rank that owns elements");
    }
    if (stride < draft->local[ROWS]) {
        return FAIL(WEFT_ERROR_ARGUMENT,
                    "the stride, %" PRId64 ", is less than this rank's %" PRId64 " rows", stride,
                    draft->local[ROWS]);
    }
    draft->data = data;
    draft->stride = stride;
    return WEFT_OK;
}

weft_status weft_matrix_wrap(const weft_grid *grid, weft_type type, const weft_layout *layout,
                             void *data, int64_t stride, weft_matrix **matrix) {
    *matrix = NULL;
    weft_matrix draft;
    TRY(describe(grid, type, layout, &draft));
    TRY(matrix_is_empty_here(&draft) ? WEFT_OK : adopt(&draft, data, stride));
    return publish(&draft, matrix);
}

weft_status weft_matrix_wrap_descriptor(const weft_grid *grid, weft_type type,
                                        const int *descriptor, void *data, weft_matrix **matrix) {
    *matrix = NULL;
    if (!descriptor || descriptor[0] < 1 || descriptor[0] > 2) {
        return FAIL(WEFT_ERROR_ARGUMENT, "the descriptor's type is not 1 or 2");
    }
    /* Type 2 has the first block's sizes before the others'. */
    const int *first = descriptor + 4;
    const int *rest = descriptor[0] == 2 ? first + 2 : first;
    const weft_layout layout = {descriptor[2], descriptor[3], rest[0], rest[1],
                                first[0],      first[1],      rest[2], rest[3]};
    return weft_matrix_wrap(grid, type, &layout, data, rest[4], matrix);
}

static weft_status check_buffer(const weft_matrix *matrix) {
    const Device *device = matrix->grid->context->backend.device;
    const int64_t span = (matrix->local[COLUMNS] - 1) * matrix->stride + matrix->local[ROWS];
    return device->api->check_buffer
               ? device->api->check_buffer(device->session,
                                           address_of(matrix->buffer, matrix->data),
                                           span * elements[matrix->type].bytes)
               : WEFT_OK;
}

weft_status weft_matrix_wrap_on_device(const weft_grid *grid, weft_type type,
                                       const weft_layout *layout, void *buffer, int64_t offset,
                                       int64_t stride, weft_matrix **matrix) {
    *matrix = NULL;
    weft_matrix draft;
    TRY(describe(grid, type, layout, &draft));
    TRY(move_to_device(&draft));
    if (!matrix_is_empty_here(&draft)) {
        TRY(adopt(&draft, buffer, stride));
        if (offset < 0 || offset >= SATURATED) {
            return FAIL(WEFT_ERROR_ARGUMENT, "the offset, %" PRId64 ", is outside the buffer",
                        offset);
        }
        draft.buffer = buffer;
        draft.data += offset * elements[type].bytes;
        TRY(check_buffer(&draft));
    }
    return publish(&draft, matrix);
}

/* How a view that starts at `offset` is laid out, in the caller's terms. */
static void shift_layout(const Dimension *parent, int64_t offset, int64_t block, int64_t *first,
                         int *source) {
    const int64_t head = *first > 0 ? *first : block;
    *first = offset < head ? head - offset : block - (offset - head) % block;
    if (*source != WEFT_REPLICATED) {
        *source = axis_owner(&parent->axis, offset);
    }
}

void matrix_narrow(weft_matrix *matrix, const Range ranges[2]) {
    int64_t skipped[2] = {0, 0};
    for (int d = ROWS; d <= COLUMNS; d++) {
        Axis *axis = &matrix->distribution.dimensions[d].axis;
        if (range_length(ranges[d]) == axis->extent) {
            continue;
        }
        if (matrix->parts[d] >= 0) {
            skipped[d] = axis_count_below(axis, matrix->parts[d], ranges[d].begin);
            matrix->local[d] = axis_count_below(axis, matrix->parts[d], ranges[d].end) - skipped[d];
        }
        *axis = axis_slice(axis, ranges[d].begin, range_length(ranges[d]));
    }
    matrix->layout.rows = range_length(ranges[ROWS]);
    matrix->layout.columns = range_length(ranges[COLUMNS]);
    if (matrix->data && !matrix_is_empty_here(matrix)) {
        matrix->data +=
            (skipped[ROWS] + skipped[COLUMNS] * matrix->stride) * elements[matrix->type].bytes;
    }
}

weft_matrix matrix_part(const weft_matrix *parent, int64_t row, int64_t column, int64_t rows,
                        int64_t columns) {
    const Dimension *whole = parent->distribution.dimensions;
    weft_matrix part = *parent;
    part.owned_bytes = 0;
    part.structure = WEFT_GENERAL;
    part.band = (Band){0};
    matrix_narrow(&part, (Range[]){{row, row + rows}, {column, column + columns}});
    weft_layout *layout = &part.layout;
    shift_layout(&whole[ROWS], row, layout->block_rows, &layout->first_rows, &layout->source_row);
    shift_layout(&whole[COLUMNS], column, layout->block_columns, &layout->first_columns,
                 &layout->source_column);
    return part;
}

weft_status weft_matrix_view(const weft_matrix *parent, int64_t row, int64_t column, int64_t rows,
                             int64_t columns, weft_matrix **view) {
    *view = NULL;
    if (!parent) {
        return FAIL(WEFT_ERROR_ARGUMENT, "the matrix to view is NULL");
    }
    const weft_layout *whole = &parent->layout;
    if (row < 0 || column < 0 || rows < 0 || columns < 0 || rows > whole->rows - row ||
        columns > whole->columns - column) {
        return FAIL(WEFT_ERROR_ARGUMENT,
                    "a %" PRId64 " x %" PRId64 " part at (%" PRId64 ", %" PRId64
                    ") does not fit in a %" PRId64 " x %" PRId64 " matrix",
                    rows, columns, row, column, whole->rows, whole->columns);
    }
    const weft_matrix part = matrix_part(parent, row, column, rows, columns);
    return publish(&part, view);
}

const char *weft_structure_name(weft_structure structure) {
    static const char *const names[] = {"general",    "symmetric",       "hermitian",
                                        "triangular", "unit-triangular", "antisymmetric"};
    return (size_t)structure < sizeof names / sizeof *names ? names[structure] : NULL;
}

weft_status structure_check_choice(weft_structure structure, weft_triangle triangle,
                                   weft_structure lacking, const char *kind) {
    if (!weft_structure_name(structure)) {
        return FAIL(WEFT_ERROR_ARGUMENT, "there is no structure %d", (int)structure);
    }
    if (triangle != WEFT_LOWER && triangle != WEFT_UPPER) {
        return FAIL(WEFT_ERROR_ARGUMENT, "the triangle is %d, not WEFT_LOWER or WEFT_UPPER",
                    (int)triangle);
    }
    return structure == lacking ? FAIL(WEFT_ERROR_ARGUMENT, "a %s matrix cannot be %s", kind,
                                       weft_structure_name(structure))
                                : WEFT_OK;
}

weft_status structure_check_scaling(weft_structure structure, int dimension, bool has_factors) {
    if (structure != WEFT_GENERAL && structure != WEFT_TRIANGULAR) {
        return FAIL(WEFT_ERROR_ARGUMENT,
                    "with only its %s scaled, the matrix would not stay %s: scale a general copy",
                    dimension == ROWS ? "rows" : "columns", weft_structure_name(structure));
    }
    return has_factors ? WEFT_OK : FAIL(WEFT_ERROR_ARGUMENT, "the factors are NULL");
}

Band structure_band(weft_structure structure, weft_type type, bool is_lower) {
    const bool has_real_diagonal = structure == WEFT_HERMITIAN && elements[type].is_complex;
    const Diagonal diagonal = structure == WEFT_UNIT_TRIANGULAR ? DIAGONAL_ONE
                              : has_real_diagonal               ? DIAGONAL_REAL
                                                                : DIAGONAL_AS_STORED;
    return structure == WEFT_GENERAL ? (Band){0} : band_triangle(is_lower, diagonal);
}

weft_status weft_matrix_view_as(const weft_matrix *parent, weft_structure structure,
                                weft_triangle triangle, weft_matrix **view) {
    *view = NULL;
    if (!parent) {
        return FAIL(WEFT_ERROR_ARGUMENT, "the matrix to view is NULL");
    }
    TRY(structure_check_choice(structure, triangle, WEFT_ANTISYMMETRIC, "dense"));
    if (structure_has_mirror(structure) && parent->layout.rows != parent->layout.columns) {
        return FAIL(WEFT_ERROR_ARGUMENT, "a %s matrix is square, not %" PRId64 " x %" PRId64,
                    weft_structure_name(structure), parent->layout.rows, parent->layout.columns);
    }
    weft_matrix draft = *parent;
    draft.owned_bytes = 0;
    draft.structure = structure;
    draft.band = structure_band(structure, parent->type, triangle == WEFT_LOWER);
    return publish(&draft, view);
}

void weft_matrix_free(weft_matrix *matrix) {
    if (matrix && matrix->is_on_device) {
        weft_context *context = matrix->grid->context;
        context->devices.matrices--;
        if (matrix->owned_bytes > 0) {
            context->backend.device->api->release(context->backend.device->session, matrix->buffer);
        }
    } else if (matrix && matrix->owned_bytes > 0) {
        memory_release(matrix->data, matrix->owned_bytes);
    }
    free(matrix);
}

weft_type weft_matrix_type(const weft_matrix *matrix) {
    return matrix->type;
}

weft_layout weft_matrix_layout(const weft_matrix *matrix) {
    return matrix->layout;
}

int weft_matrix_is_on_device(const weft_matrix *matrix) {
    return matrix->is_on_device;
}

void *weft_matrix_data(const weft_matrix *matrix) {
    return matrix->is_on_device ? NULL : matrix->data;
}

void *weft_matrix_buffer(const weft_matrix *matrix, int64_t *offset) {
    *offset = matrix->buffer
                  ? address_of(matrix->buffer, matrix->data).offset / elements[matrix->type].bytes
                  : 0;
    return matrix->buffer;
}

int64_t weft_matrix_stride(const weft_matrix *matrix) {
    return matrix->stride;
}

int64_t weft_matrix_local_rows(const weft_matrix *matrix) {
    return matrix->local[ROWS];
}

int64_t weft_matrix_local_columns(const weft_matrix *matrix) {
    return matrix->local[COLUMNS];
}

static int64_t global_index(const weft_matrix *matrix, int d, int64_t local) {
    if (local < 0 || local >= matrix->local[d]) {
        return -1;
    }
    return axis_global(&matrix->distribution.dimensions[d].axis, matrix->parts[d], local);
}

int64_t weft_matrix_global_row(const weft_matrix *matrix, int64_t local_row) {
    return global_index(matrix, ROWS, local_row);
}

int64_t weft_matrix_global_column(const weft_matrix *matrix, int64_t local_column) {
    return global_index(matrix, COLUMNS, local_column);
}

uint64_t matrix_signature(const weft_matrix *matrix) {
    const int kind = matrix->is_on_device + 2 * (int)matrix->structure;
    return band_signature(&matrix->band, hash_add(distribution_signature(&matrix->distribution),
                                                  matrix->type + ELEMENT_TYPES * kind));
}

int64_t matrix_smallest_bytes(const weft_matrix *matrix) {
    const Dimension *dimensions = matrix->distribution.dimensions;
    return saturating_product(axis_smallest_count(&dimensions[ROWS].axis) *
                                  elements[matrix->type].bytes,
                              axis_smallest_count(&dimensions[COLUMNS].axis));
}

/* CUDA's buffers are addresses, and two may lie in one allocation. OpenCL's are handles. */
static bool are_in_one_space(const weft_matrix *a, const weft_matrix *b) {
    return a->buffer == b->buffer ||
           (a->buffer && b->buffer && a->grid->context->devices.api == &cuda_api);
}

int weft_matrix_overlaps(const weft_matrix *a, const weft_matrix *b) {
    if (matrix_is_empty_here(a) || matrix_is_empty_here(b) || !are_in_one_space(a, b)) {
        return false;
    }
    /* In bytes from the start of a. */
    const int64_t a_step = a->stride * elements[a->type].bytes;
    const int64_t a_height = a->local[ROWS] * elements[a->type].bytes;
    const int64_t a_end = (a->local[COLUMNS] - 1) * a_step + a_height;
    const int64_t b_step = b->stride * elements[b->type].bytes;
    const int64_t b_height = b->local[ROWS] * elements[b->type].bytes;
    int64_t begin = (int64_t)((intptr_t)b->data - (intptr_t)a->data);
    const int64_t b_end = begin + (b->local[COLUMNS] - 1) * b_step + b_height;
    if (begin >= a_end || b_end <= 0) {
        return false;
    }
    begin += begin + b_height <= 0 ? ((-begin - b_height) / b_step + 1) * b_step : 0;
    /* With equal steps, all further columns of b lie between those of a as the first does. */
    const int64_t end = smaller(a_end, a_step == b_step ? begin + 1 : b_end);
    for (; begin < end; begin += b_step) {
        const int64_t next_of_a = begin < a_height ? 0 : ((begin - a_height) / a_step + 1) * a_step;
        if (next_of_a < begin + b_height) {
            return true;
        }
    }
    return false;
}
