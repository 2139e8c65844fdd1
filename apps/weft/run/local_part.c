#include "run/local_part.h"

#include <string.h>

/* Pretending that the first block is a full one leaves the textbook formula. */
int64_t local_axis_global(const LocalAxis *axis, int64_t local) {
    if (axis->distance == 0 && local < axis->first) {
        return local;
    }
    const int64_t shift = axis->block - axis->first;
    const int64_t padded = axis->distance == 0 ? local + shift : local;
    const int64_t block_number = padded / axis->block * axis->parts + axis->distance;
    return block_number * axis->block + padded % axis->block - shift;
}

int64_t local_axis_owner(const LocalAxis *axis, int64_t source, int64_t index) {
    const int64_t block_number = index < axis->first ? 0 : 1 + (index - axis->first) / axis->block;
    return source < 0 ? 0 : (source + block_number) % axis->parts;
}

int64_t local_axis_before(const LocalAxis *axis, int64_t index) {
    int64_t low = 0;
    int64_t high = axis->count;
    while (low < high) {
        const int64_t middle = low + (high - low) / 2;
        if (local_axis_global(axis, middle) < index) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

int operand_rank_at(const Job *job, int operand, int64_t row, int64_t column) {
    const int64_t *grid = job->matrices[operand].grid;
    return (int)(job->grid_order == WEFT_ROW_MAJOR ? row * grid[COLUMN] + column
                                                   : column * grid[ROW] + row);
}

LocalPart local_part_of(const Job *job, int operand, int rank, const weft_matrix *whole) {
    const JobMatrix *matrix = &job->matrices[operand];
    const int rows = (int)matrix->grid[ROW];
    const int columns = (int)matrix->grid[COLUMN];
    const bool by_rows = job->grid_order == WEFT_ROW_MAJOR;
    const bool inside = rank < rows * columns;
    LocalPart part = {.position = {-1, -1},
                      .original = rank,
                      .type = (weft_type)job->type,
                      .data = whole ? weft_matrix_data(whole) : NULL,
                      .stride = whole ? weft_matrix_stride(whole) : 0,
                      .structure = job_structure(job, operand),
                      .is_lower = job_triangle(job, operand) == WEFT_LOWER,
                      .has_mirror = job_has_mirror(job, operand)};
    if (inside) {
        part.position[ROW] = by_rows ? rank / columns : rank % rows;
        part.position[COLUMN] = by_rows ? rank % columns : rank / rows;
        part.original =
            operand_rank_at(job, operand, matrix->source[ROW] < 0 ? 0 : part.position[ROW],
                            matrix->source[COLUMN] < 0 ? 0 : part.position[COLUMN]);
    }
    for (int d = ROW; d <= COLUMN; d++) {
        const int64_t parts = matrix->source[d] < 0 ? 1 : matrix->grid[d];
        LocalAxis *axis = &part.axes[d];
        *axis = (LocalAxis){.first = matrix->first_block[d],
                            .block = matrix->block[d],
                            .distance = (part.position[d] - matrix->source[d] + parts) % parts,
                            .parts = parts,
                            .offset = matrix->offset[d],
                            .extent = job_extent(job, operand, d),
                            .count = inside ? matrix->shape[d] : 0};
        axis->count = local_axis_before(axis, matrix->shape[d]);
    }
    return part;
}

static IndexRange local_range(const LocalAxis *axis, IndexRange range) {
    return (IndexRange){local_axis_before(axis, axis->offset + range.begin),
                        local_axis_before(axis, axis->offset + range.end)};
}

static void visit_stored(const LocalPart *part, const IndexRange window[2], bool mirrored,
                         ElementVisitor *visit, void *user) {
    const LocalAxis *axes = part->axes;
    const IndexRange rows = local_range(&axes[ROW], window[mirrored]);
    const IndexRange columns = local_range(&axes[COLUMN], window[!mirrored]);
    for (int64_t j = columns.begin; j < columns.end && rows.begin < rows.end; j++) {
        const int64_t column = local_axis_global(&axes[COLUMN], j) - axes[COLUMN].offset;
        for (int64_t i = rows.begin; i < rows.end; i++) {
            const int64_t row = local_axis_global(&axes[ROW], i) - axes[ROW].offset;
            if (part_stores(part, row, column) && !(mirrored && row == column)) {
                visit((int64_t[]){mirrored ? column : row, mirrored ? row : column},
                      part_element(part, i, j, row, column, mirrored), user);
            }
        }
    }
}

void part_visit(const LocalPart *part, int rank, const IndexRange window[2], ElementVisitor *visit,
                void *user) {
    for (int mirrored = 0; mirrored <= part->has_mirror && part->original == rank; mirrored++) {
        visit_stored(part, window, mirrored, visit, user);
    }
}

IndexRange part_stored_rows(const LocalPart *part, int64_t j) {
    const LocalAxis *axes = part->axes;
    const int64_t column = local_axis_global(&axes[COLUMN], j) - axes[COLUMN].offset;
    IndexRange rows = {0, column >= 0 && column < axes[COLUMN].extent ? axes[ROW].extent : 0};
    if (part->structure != WEFT_GENERAL && rows.end > 0) {
        const int64_t edge =
            column + !part->is_lower < rows.end ? column + !part->is_lower : rows.end;
        *(part->is_lower ? &rows.begin : &rows.end) = edge;
    }
    return local_range(&axes[ROW], rows);
}

void part_assign(const LocalPart *to, const LocalPart *from) {
    const int64_t size = weft_type_size(to->type);
    const size_t bytes = (size_t)(to->axes[ROW].count * size);
    for (int64_t j = 0; bytes > 0 && j < to->axes[COLUMN].count; j++) {
        char *column = to->data + j * to->stride * size;
        if (from) {
            memcpy(column, from->data + j * from->stride * size, bytes);
        } else {
            memset(column, 0, bytes);
        }
    }
}

static uint64_t hash_value(uint64_t hash, weft_scalar value) {
    int64_t bits[2];
    memcpy(bits, &value, sizeof bits);
    return split_mix(split_mix(hash, bits[0]), bits[1]);
}

int64_t part_hash(const LocalPart *part) {
    uint64_t hash = 0;
    for (int64_t j = 0; j < part_columns(part); j++) {
        for (int64_t i = 0; i < part->axes[ROW].count; i++) {
            hash = hash_value(hash, part_get(part, i, j));
        }
    }
    return (int64_t)hash;
}

/* The way to a device and back may multiply by one, which keeps neither the sign of a complex zero
 * nor the kind of a complex infinity. */
static uint64_t hash_rows(uint64_t hash, const LocalPart *part, int64_t begin, int64_t end,
                          int64_t j) {
    for (int64_t i = begin; i < end; i++) {
        const weft_scalar value = part_get(part, i, j);
        hash = hash_value(hash, is_finite(value)
                                    ? (weft_scalar){value.real + 0.0, value.imaginary + 0.0}
                                    : weft_real(NAN));
    }
    return hash;
}

int64_t part_hash_surroundings(const LocalPart *part) {
    uint64_t hash = 0;
    for (int64_t j = 0; j < part_columns(part); j++) {
        const IndexRange rows = part_stored_rows(part, j);
        hash = hash_rows(hash, part, 0, rows.begin, j);
        hash = hash_rows(hash, part, rows.end, part->axes[ROW].count, j);
    }
    return (int64_t)hash;
}

double part_operand_bytes(const LocalPart *part) {
    double bytes = weft_type_size(part->type);
    for (const LocalAxis *axis = part->axes; axis < part->axes + 2; axis++) {
        const IndexRange range = local_axis_operand(axis);
        bytes *= (double)(range.end - range.begin);
    }
    return bytes;
}
