#include "sparse/work.h"

#include <string.h>

static void *carve_zeroed(Carver *carver, int64_t count, int64_t size) {
    void *start = carve(carver, count, size);
    return start ? memset(start, 0, (size_t)(count * size)) : NULL;
}

void work_carve(Work *work, Carver *carver, int most_columns, int most_terms) {
    work->strip = carve(carver, work->strip_room, 1);
    work->terms = carve(carver, most_terms, sizeof(Term));
    work->columns = carve(carver, most_columns, sizeof(Column));
    work->scratches = carve(carver, work->threads, sizeof(Scratch));
    for (int thread = 0; thread < work->threads; thread++) {
        Scratch scratch = {.thread = thread};
        scratch.found = carve(carver, work->batch, sizeof(Found));
        scratch.products = carve(carver, work->batch, sizeof(BlockProduct));
        scratch.groups = carve(carver, work->batch, sizeof(ProductGroup));
        scratch.admissions = carve(carver, work->batch, sizeof(Admission));
        scratch.columns = carve(carver, work->batch, sizeof(int));
        scratch.order = carve(carver, work->batch, sizeof(int));
        scratch.counts = carve_zeroed(carver, most_columns, sizeof(int));
        scratch.marks = carve_zeroed(carver, divide_up(most_columns, 64), sizeof(uint64_t));
        scratch.summary = carve_zeroed(carver, divide_up(most_columns, 4096), sizeof(uint64_t));
        if (work->scratches) {
            work->scratches[thread] = scratch;
        }
    }
}

/* Gives the number of the lowest bit that is set, and clears it. */
static int pop_bit(uint64_t *bits) {
    const int bit = __builtin_ctzll(*bits);
    *bits &= *bits - 1;
    return bit;
}

int work_admit_marked(Work *work, Scratch *scratch, int row) {
    int count = 0;
    for (int top = 0; top * 4096L < work->scope.count[COLUMNS]; top++) {
        while (scratch->summary[top]) {
            const int word = top * 64 + pop_bit(&scratch->summary[top]);
            while (scratch->marks[word]) {
                const int column = word * 64 + pop_bit(&scratch->marks[word]);
                scratch->columns[count] = column;
                scratch->admissions[count].column = work->columns[column].global;
                scratch->admissions[count++].columns = work->columns[column].size;
            }
        }
    }
    const Product *product = work->product;
    if (!sparse_admit(product->c, work->scope.first[ROWS] + row, scratch->admissions, count,
                      !product->retains_sparsity)) {
#pragma omp atomic write
        work->is_out_of_memory = true;
        for (int i = 0; i < count; i++) {
            scratch->admissions[i].block = NULL;
        }
    }
    return count;
}

int64_t work_total_size(const Work *work, int d, Range range) {
    int64_t total = 0;
    for (int64_t index = range.begin; index < range.end; index++) {
        total += work_size(work, d, index);
    }
    return total;
}

int64_t work_even_piece(const Work *work, int d, Range range, int edge, int64_t left) {
    const int64_t even = divide_up(left, larger(divide_up(left, edge * 15L / 16), 1));
    int64_t length = work_size(work, d, range.begin);
    int64_t end = range.begin + 1;
    for (; end < range.end && end - range.begin < work->batch && length < even &&
           length + work_size(work, d, end) <= edge;
         end++) {
        length += work_size(work, d, end);
    }
    return end;
}

void work_enter_strip(Work *work, Range terms, int64_t end_column) {
    const Panel *b = work->b;
    for (int64_t t = terms.begin; t < terms.end; t++) {
        Term *term = &work->terms[t];
        term->begin = term->end;
        term->end +=
            blocks_find(b->blocks + term->begin, b->starts[t + 1] - term->begin, end_column);
    }
}
