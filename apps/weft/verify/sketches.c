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

static int64_t sketch_bytes(const Sketch *sketch) {
    return (int64_t)(sizeof(Sketch) + sizeof(double complex) * (size_t)sketch->length);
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

/* One block of op(A) or op(B), as lines along the summed dimension. */
typedef struct {
    int free, summed;
    int lines, depth;
    const weft_block *stored; /* NULL for the identity, which a transpose has as its B */
    LocalPart part;
    bool is_mirrored, lines_are_rows, conjugates; /* the second as the block is stored */
} InputBlock;

static double complex stored_element(const InputBlock *block, int i, int j, bool mirrored) {
    const weft_scalar value = part_element(&block->part, i, j, block->stored->first_row + i,
                                           block->stored->first_column + j, mirrored);
    return __builtin_complex(value.real, block->conjugates ? -value.imaginary : value.imaginary);
}

/* On the diagonal, a block is its stored triangle and the mirror image of that. */
static double complex element_of(const InputBlock *block, int line, int l) {
    if (!block->stored) {
        return line == l;
    }
    const int i = block->lines_are_rows ? line : l;
    const int j = block->lines_are_rows ? l : line;
    const bool is_folded = block->part.has_mirror && block->free == block->summed;
    return stored_element(block, i, j, block->is_mirrored) +
           (is_folded ? stored_element(block, j, i, true) : 0);
}

/* One rank's sketches of one input, while they are made. */
typedef struct Sketcher {
    const Sparse *sparse;
    int input;
    const double *weights;
    const bool *is_wanted; /* by free block */
    IndexRange summed;     /* the blocks that are taken */
    void (*sketch)(struct Sketcher *sketcher, const InputBlock *block);
    Pile pile;
} Sketcher;

static Sketch *start_sketch(Sketcher *sketcher, const InputBlock *block, int64_t length) {
    const Sketch head = {block->free, block->summed, .length = length};
    Sketch *sketch = pile_add(&sketcher->pile, sketch_bytes(&head));
    *sketch = head;
    return sketch;
}

static const double *weights_of(const Sketcher *sketcher, const InputBlock *block) {
    return sketcher->weights +
           sketcher->sparse->cuts[sketcher->input == A ? M : N].starts[block->free];
}

static void sketch_whole(Sketcher *sketcher, const InputBlock *block) {
    Sketch *sketch = start_sketch(sketcher, block, block->depth);
    const double *weights = weights_of(sketcher, block);
    long double squares = 0;
    long double most_fourths = 0;
    for (int line = 0; line < block->lines; line++) {
        long double fourths = 0;
        for (int l = 0; l < block->depth; l++) {
            const double complex value = element_of(block, line, l);
            const long double square = wide_square((Wide){creal(value), cimag(value)});
            sketch->numbers[l] += weights[line] * value;
            squares += square;
            fourths += isfinite(square) ? square * square : 0;
        }
        most_fourths = fourths > most_fourths ? fourths : most_fourths;
    }
    sketch->norm = block->stored ? (double)sqrtl(squares) : 1;
    sketch->line_norm = (double)sqrtl(sqrtl(most_fourths));
}

/* B's lines are summed up to each row of C: from the first for a lower triangle, else the last. */
static void sketch_by_lines(Sketcher *sketcher, const InputBlock *block) {
    double complex *numbers =
        start_sketch(sketcher, block, (int64_t)block->lines * block->depth)->numbers;
    const double *weights = weights_of(sketcher, block);
    const bool is_lower = job_triangle(sketcher->sparse->job, C) == WEFT_LOWER;
    for (int l = 0; l < block->depth; l++) {
        double complex sum = 0;
        for (int done = 0; done < block->lines; done++) {
            const int line = is_lower ? done : block->lines - 1 - done;
            sum = (sketcher->input == B ? sum : 0) + weights[line] * element_of(block, line, l);
            *numbers++ = sum;
        }
    }
}

static void sketch_stored(Sketcher *sketcher, const weft_block *stored, bool is_mirrored) {
    const Job *job = sketcher->sparse->job;
    const weft_op op = job_op(job, sketcher->input);
    const bool are_rows = ((op == WEFT_OP_N) == (sketcher->input == A)) != is_mirrored;
    const InputBlock block = {are_rows ? stored->row : stored->column,
                              are_rows ? stored->column : stored->row,
                              are_rows ? stored->rows : stored->columns,
                              are_rows ? stored->columns : stored->rows,
                              stored,
                              sparse_block_part(job, sketcher->input, stored->values, stored->rows),
                              is_mirrored,
                              are_rows,
                              op == WEFT_OP_C};
    if (range_has(sketcher->summed, block.summed)) {
        sketcher->sketch(sketcher, &block);
    }
}

static void sketch_own_blocks(Sketcher *sketcher) {
    const Sparse *sparse = sketcher->sparse;
    for (weft_block block = {0}; !is_zero(sparse->job->alpha) &&
                                 weft_sparse_next(sparse->matrices[sketcher->input], &block);) {
        sketch_stored(sketcher, &block, false);
        if (job_has_mirror(sparse->job, sketcher->input) && block.row != block.column) {
            sketch_stored(sketcher, &block, true);
        }
    }
}

static void sketch_identity(Sketcher *sketcher) {
    const int *sizes = sketch_summed_cut(sketcher->sparse)->sizes;
    for (int block = (int)sketcher->summed.begin; block < sketcher->summed.end; block++) {
        if (sketcher->is_wanted[block]) {
            sketcher->sketch(sketcher,
                             &(InputBlock){block, block, sizes[block], .depth = sizes[block]});
        }
    }
}

/* Each rank in turn shows its sketches to all, and they keep what they need. */
static Pile share(const Pile *own, const bool *is_wanted, MPI_Comm ranks) {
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
            const int64_t size = sketch_bytes(sketch);
            if (is_wanted[sketch->free]) {
                memcpy(pile_add(&kept, size), sketch, (size_t)size);
            }
            offset += size;
        }
        free(shown == own->memory ? NULL : shown);
    }
    return kept;
}

static Sketches sort_by_rows(const Pile *pile, bool by_free, int rows) {
    Sketches sketches = {pile->memory,
                         allocate((size_t)pile->used / sizeof(Sketch), sizeof(Sketch *)),
                         allocate((size_t)rows + 2, sizeof(int64_t))};
    for (int pass = 0; pass < 2; pass++) {
        for (int64_t offset = 0; offset < pile->used;) {
            const Sketch *sketch = (const Sketch *)(pile->memory + offset);
            const int row = by_free ? sketch->free : sketch->summed;
            if (pass == 0) {
                sketches.starts[row + 2]++;
            } else {
                sketches.list[sketches.starts[row + 1]++] = sketch;
            }
            offset += sketch_bytes(sketch);
        }
        for (int row = 0; pass == 0 && row < rows; row++) {
            sketches.starts[row + 2] += sketches.starts[row + 1];
        }
    }
    return sketches;
}

/* Collective. */
static Pile gather(Sketcher sketcher, MPI_Comm ranks) {
    if (!job_uses(sketcher.sparse->job, sketcher.input)) {
        sketch_identity(&sketcher);
        return sketcher.pile;
    }
    sketch_own_blocks(&sketcher);
    const Pile kept = share(&sketcher.pile, sketcher.is_wanted, ranks);
    free(sketcher.pile.memory);
    return kept;
}

Sketches sketches_gather(const Sparse *sparse, int input, const double *weights,
                         const bool *is_wanted, MPI_Comm ranks) {
    const int summed = sketch_summed_cut(sparse)->count;
    const Pile kept = gather(
        (Sketcher){sparse, input, weights, is_wanted, {0, summed}, .sketch = sketch_whole}, ranks);
    return sort_by_rows(&kept, input == A, input == A ? sparse->cuts[M].count : summed);
}

/* `partners` is by summed block, and all NULL before and after. */
static long double complex sum_of_pairs(const Sketches sketches[2], int row,
                                        const Sketch **partners) {
    const Sketches *a = &sketches[A];
    const Sketches *b = &sketches[B];
    long double complex sum = 0;
    for (int64_t j = b->starts[row]; j < b->starts[row + 1]; j++) {
        partners[b->list[j]->summed] = b->list[j];
    }
    for (int64_t i = a->starts[row]; i < a->starts[row + 1]; i++) {
        const Sketch *right = partners[a->list[i]->summed];
        for (int64_t l = 0; right && l < right->length; l++) {
            sum += a->list[i]->numbers[l] * right->numbers[l];
        }
    }
    for (int64_t j = b->starts[row]; j < b->starts[row + 1]; j++) {
        partners[b->list[j]->summed] = NULL;
    }
    return sum;
}

/* These sketches are as large as their blocks, so they are made for a part of k at a time. */
void sketches_sum_diagonal(const Sparse *sparse, double *const weights[2], MPI_Comm ranks,
                           long double complex *sums) {
    enum { PARTS = 16 };
    const int rows = sparse->cuts[M].count;
    const int64_t summed = sketch_summed_cut(sparse)->count;
    const Sketch **partners = allocate((size_t)summed, sizeof(Sketch *));
    bool *is_wanted = allocate((size_t)rows, sizeof *is_wanted);
    for (int row = 0; row < rows; row++) {
        is_wanted[row] = weft_sparse_owner(sparse->matrices[C], row, row) == rank_in(ranks);
    }
    for (int part = 0; part < PARTS; part++) {
        const IndexRange blocks = {summed * part / PARTS, summed * (part + 1) / PARTS};
        Sketches sketches[2];
        for (int input = A; input <= B; input++) {
            const Pile kept = gather((Sketcher){sparse, input, weights[input], is_wanted, blocks,
                                                .sketch = sketch_by_lines},
                                     ranks);
            sketches[input] = sort_by_rows(&kept, true, rows);
        }
        for (int row = 0; row < rows; row++) {
            sums[row] += sum_of_pairs(sketches, row, partners);
        }
        sketches_free(&sketches[A]);
        sketches_free(&sketches[B]);
    }
    free(partners);
    free(is_wanted);
}

void sketches_free(Sketches *sketches) {
    free(sketches->memory);
    free(sketches->list);
    free(sketches->starts);
}
