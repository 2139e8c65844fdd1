#include "verify/sketches.h"

#include "run/generate.h"
#include "verify/sums.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    char *memory;
    int64_t used, capacity;
} Pile;

static int64_t sketch_bytes(const Cut *summed, int block) {
    return (int64_t)(sizeof(Sketch) + sizeof(double complex) * (size_t)summed->sizes[block]);
}

static Sketch *pile_add(Pile *pile, int64_t bytes) {
    if (!pile->memory || pile->used + bytes > pile->capacity) {
        pile->capacity = 2 * (pile->used + bytes);
        pile->memory = reallocate(pile->memory, (size_t)pile->capacity, 1);
    }
    pile->used += bytes;
    return memset(pile->memory + pile->used - bytes, 0, (size_t)bytes);
}

double *sketch_weights(const Job *job, int dimension) {
    const int64_t count = job->sizes[dimension == ROW ? M : N];
    double *weights = allocate((size_t)count, sizeof *weights);
    for (int64_t i = 0; i < count; i++) {
        weights[i] = probe_weight(job, 2 * i + dimension);
    }
    return weights;
}

static double largest_line_norm(const LocalPart *values, int lines, int length, bool are_rows) {
    long double largest = 0;
    for (int line = 0; line < lines; line++) {
        long double fourths = 0;
        for (int l = 0; l < length; l++) {
            const long double square = wide_square(
                widen(are_rows ? part_get(values, line, l) : part_get(values, l, line)));
            fourths += isfinite(square) ? square * square : 0;
        }
        largest = fourths > largest ? fourths : largest;
    }
    return (double)sqrtl(sqrtl(largest));
}

static void sketch_block(const Sparse *sparse, int input, const double *weights,
                         const weft_block *block, Pile *pile) {
    const weft_op op = job_op(sparse->job, input);
    const bool free_is_row = (op == WEFT_OP_N) == (input == A);
    const int summed = free_is_row ? block->column : block->row;
    Sketch *sketch = pile_add(pile, sketch_bytes(sketch_summed_cut(sparse), summed));
    sketch->free = free_is_row ? block->row : block->column;
    sketch->summed = summed;
    const LocalPart values = {
        .type = (weft_type)sparse->job->type, .data = block->values, .stride = block->rows};
    long double squares = 0;
    for (int j = 0; j < block->columns; j++) {
        for (int i = 0; i < block->rows; i++) {
            const weft_scalar value = part_get(&values, i, j);
            const double weight =
                weights[free_is_row ? block->first_row + i : block->first_column + j];
            sketch->numbers[free_is_row ? j : i] +=
                weight * (value.real + (op == WEFT_OP_C ? -value.imaginary : value.imaginary) * I);
            squares += (long double)value.real * value.real +
                       (long double)value.imaginary * value.imaginary;
        }
    }
    sketch->norm = (double)sqrtl(squares);
    if (sparse->job->verify != VERIFY_PROBE) {
        sketch->line_norm = free_is_row
                                ? largest_line_norm(&values, block->rows, block->columns, true)
                                : largest_line_norm(&values, block->columns, block->rows, false);
    }
}

static Pile sketch_identity(const Cut *cut, const double *weights, const bool *is_wanted) {
    Pile pile = {0};
    for (int block = 0; block < cut->count; block++) {
        if (is_wanted[block]) {
            Sketch *sketch = pile_add(&pile, sketch_bytes(cut, block));
            sketch->free = sketch->summed = block;
            sketch->norm = sketch->line_norm = 1;
            for (int j = 0; j < cut->sizes[block]; j++) {
                sketch->numbers[j] = weights[cut->starts[block] + j];
            }
        }
    }
    return pile;
}

/* Each rank in turn shows its sketches to all, and they keep what they need. */
static Pile share(const Pile *own, const Cut *summed, const bool *is_wanted, MPI_Comm ranks) {
    Pile kept = {0};
    for (int root = 0; root < size_of(ranks); root++) {
        int64_t bytes = own->used;
        MPI_Bcast(&bytes, 1, MPI_INT64_T, root, ranks);
        char *shown = root == rank_in(ranks) ? own->memory : allocate((size_t)bytes, 1);
        for (int64_t done = 0; done < bytes; done += 1 << 30) {
            MPI_Bcast(shown + done, bytes - done < 1 << 30 ? (int)(bytes - done) : 1 << 30,
                      MPI_BYTE, root, ranks);
        }
        for (int64_t offset = 0; shown && offset < bytes;) {
            const Sketch *sketch = (const Sketch *)(shown + offset);
            const int64_t size = sketch_bytes(summed, sketch->summed);
            if (is_wanted[sketch->free]) {
                memcpy(pile_add(&kept, size), sketch, (size_t)size);
            }
            offset += size;
        }
        free(shown == own->memory ? NULL : shown);
    }
    return kept;
}

static Sketches sort_by_rows(const Pile *pile, const Cut *summed, int input, int rows) {
    Sketches sketches = {pile->memory,
                         allocate((size_t)pile->used / sizeof(Sketch), sizeof(Sketch *)),
                         allocate((size_t)rows + 2, sizeof(int64_t))};
    for (int pass = 0; pass < 2; pass++) {
        for (int64_t offset = 0; offset < pile->used;) {
            const Sketch *sketch = (const Sketch *)(pile->memory + offset);
            const int row = input == A ? sketch->free : sketch->summed;
            if (pass == 0) {
                sketches.starts[row + 2]++;
            } else {
                sketches.list[sketches.starts[row + 1]++] = sketch;
            }
            offset += sketch_bytes(summed, sketch->summed);
        }
        for (int row = 0; pass == 0 && row < rows; row++) {
            sketches.starts[row + 2] += sketches.starts[row + 1];
        }
    }
    return sketches;
}

Sketches sketches_gather(const Sparse *sparse, int input, const double *weights,
                         const bool *is_wanted, MPI_Comm ranks) {
    const Cut *summed = sketch_summed_cut(sparse);
    Pile kept;
    if (job_uses(sparse->job, input)) {
        Pile own = {0};
        for (weft_block block = {0};
             !is_zero(sparse->job->alpha) && weft_sparse_next(sparse->matrices[input], &block);) {
            sketch_block(sparse, input, weights, &block, &own);
        }
        kept = share(&own, summed, is_wanted, ranks);
        free(own.memory);
    } else {
        kept = sketch_identity(summed, weights, is_wanted);
    }
    return sort_by_rows(&kept, summed, input, input == A ? sparse->cuts[M].count : summed->count);
}

void sketches_free(Sketches *sketches) {
    free(sketches->memory);
    free(sketches->list);
    free(sketches->starts);
}
