/* Term l adds A(i, l) times the sum of B(l, j) x(j) to row i, over the columns j that the row has
 * in the triangle. Those are running sums along row l of op(B). So the terms are spread over the
 * ranks, a few at a time, and each rank gets all of op(A)'s column and op(B)'s row for its own. */
#include "verify/methods.h"

#include "verify/tolerance.h"

#include <stdlib.h>
#include <string.h>

enum { ELEMENTS_AT_ONCE = 1 << 19 };

typedef struct {
    int64_t place; /* among its receiver's lines */
    weft_scalar value;
} Term;

/* The elements of some terms on their way to their ranks. */
typedef struct {
    const Case *run;
    int input, ranks;
    int64_t first, each; /* so many terms from there on go to each rank */
    int64_t length;      /* of a line */
    int *ends;           /* of each rank's entries; their counts while there are no entries */
    Term *entries;
} Scatter;

static int64_t terms_each(const Job *job, int ranks) {
    return ELEMENTS_AT_ONCE / (job->sizes[M] + job->sizes[N] + 1) / ranks + 1;
}

double triangle_bytes(const Job *job) {
    const double line = (double)(job->sizes[M] + job->sizes[N]);
    return 3 * fmin(ELEMENTS_AT_ONCE + line, line * (double)job->sizes[K]) * sizeof(Term) +
           (double)job->sizes[N] * sizeof(Sum);
}

static void address(const int64_t place[2], weft_scalar value, void *user) {
    Scatter *scatter = user;
    const Job *job = scatter->run->job;
    const int summed = summed_dimension(job, scatter->input);
    const int64_t term = place[summed] - scatter->first;
    const int slot = scatter->ends[term / scatter->each]++;
    value.imaginary *= job_op(job, scatter->input) == WEFT_OP_C ? -1 : 1;
    if (scatter->entries) {
        scatter->entries[slot] =
            (Term){term % scatter->each * scatter->length + place[!summed], value};
    }
}

static void address_all(Scatter *scatter) {
    const Case *run = scatter->run;
    const int summed = summed_dimension(run->job, scatter->input);
    const int64_t end = scatter->first + scatter->each * scatter->ranks;
    IndexRange window[2];
    window[summed] =
        (IndexRange){scatter->first, end < run->job->sizes[K] ? end : run->job->sizes[K]};
    window[!summed] = (IndexRange){0, scatter->length};
    part_visit(&run->matrices[scatter->input].part, rank_in(run->ranks), window, address, scatter);
}

static int add_up(const int *counts, int ranks, int *starts) {
    int total = 0;
    for (int rank = 0; rank < ranks; total += counts[rank++]) {
        starts[rank] = total;
    }
    return total;
}

/* Collective. The lines of this rank's terms, one after the other. The caller frees them. */
static weft_scalar *scatter_lines(const Case *run, int input, int64_t first, int64_t each) {
    const int ranks = size_of(run->ranks);
    enum { SENT, SENT_STARTS, RECEIVED, RECEIVED_STARTS, ENDS, LISTS };
    int *lists[LISTS];
    for (int list = 0; list < LISTS; list++) {
        lists[list] = allocate((size_t)ranks, sizeof(int));
    }
    Scatter scatter = {
        run, input, ranks, first, each, run->job->sizes[input == A ? M : N], .ends = lists[SENT]};
    address_all(&scatter);
    scatter.entries =
        allocate((size_t)add_up(lists[SENT], ranks, lists[SENT_STARTS]), sizeof(Term));
    scatter.ends = memcpy(lists[ENDS], lists[SENT_STARTS], (size_t)ranks * sizeof(int));
    address_all(&scatter);

    MPI_Alltoall(lists[SENT], 1, MPI_INT, lists[RECEIVED], 1, MPI_INT, run->ranks);
    const int count = add_up(lists[RECEIVED], ranks, lists[RECEIVED_STARTS]);
    Term *received = allocate((size_t)count, sizeof(Term));
    MPI_Datatype entry = MPI_DATATYPE_NULL;
    MPI_Type_contiguous(sizeof(Term), MPI_BYTE, &entry);
    MPI_Type_commit(&entry);
    MPI_Alltoallv(scatter.entries, lists[SENT], lists[SENT_STARTS], entry, received,
                  lists[RECEIVED], lists[RECEIVED_STARTS], entry, run->ranks);
    MPI_Type_free(&entry);

    weft_scalar *lines = allocate((size_t)(each * scatter.length), sizeof *lines);
    for (int i = 0; i < count; i++) {
        lines[received[i].place] = received[i].value;
    }
    free(received);
    free(scatter.entries);
    for (int list = 0; list < LISTS; list++) {
        free(lists[list]);
    }
    return lines;
}

/* A lower triangle's rows have ever more columns, and an upper one's do from the bottom up. */
static void add_term(const Job *job, const weft_scalar *column, const weft_scalar *row,
                     const SumRange *x, SumRange *output) {
    const bool is_lower = job_triangle(job, C) == WEFT_LOWER;
    const int step = is_lower ? 1 : -1;
    Sum running = {0};
    int64_t j = is_lower ? 0 : x->count - 1;
    for (int64_t done = 0; done < output->count; done++) {
        const int64_t i = output->start + (is_lower ? done : output->count - 1 - done);
        for (; j >= 0 && j < x->count && (i - j) * step >= 0; j += step) {
            sum_add_terms(&running, &row[j], (Sum *[]){&x->sums[j]}, 1, is_complex(job->type));
        }
        sum_add_terms(&output->sums[i - output->start], &column[i], (Sum *[]){&running}, 1,
                      is_complex(job->type));
    }
}

void triangle_multiply(const Case *run, SumRange *output) {
    const Job *job = run->job;
    const int ranks = size_of(run->ranks);
    const int64_t most = terms_each(job, ranks);
    const int64_t share = (job->sizes[K] + ranks - 1) / ranks;
    const int64_t each = share < most ? share : most;
    SumRange x = segment_whole(job->sizes[N]);
    segment_draw(job, &x);
    for (int64_t first = 0; first < job->sizes[K]; first += each * ranks) {
        weft_scalar *columns = scatter_lines(run, A, first, each);
        weft_scalar *rows = scatter_lines(run, B, first, each);
        for (int64_t term = 0; term < each; term++) {
            add_term(job, columns + term * job->sizes[M], rows + term * job->sizes[N], &x, output);
        }
        free(columns);
        free(rows);
    }
    free(x.sums);
}
