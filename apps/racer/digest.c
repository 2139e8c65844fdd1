#include "digest.h"

#include "run/generate.h"
#include "verify/tolerance.h"

#include <math.h>
#include <stdlib.h>

static double *make_weights(const Job *job, int64_t first, int64_t count) {
    double *weights = allocate((size_t)count, sizeof *weights);
    for (int64_t i = 0; i < count; i++) {
        weights[i] = probe_weight(job, first + i);
    }
    return weights;
}

Digest digest_start(const Job *job) {
    const int64_t *shape = job->matrices[C].shape;
    return (Digest){.job = job,
                    .row_weights = make_weights(job, 0, shape[ROW]),
                    .column_weights = make_weights(job, shape[ROW], shape[COLUMN])};
}

static void add(Digest *digest, int64_t row, int64_t column, double value) {
    digest->weighted += digest->row_weights[row] * digest->column_weights[column] * value;
    digest->squares += value * value;
}

void digest_part(Digest *digest, const LocalPart *part) {
    int64_t *rows = allocate((size_t)part->axes[ROW].count, sizeof *rows);
    for (int64_t i = 0; i < part->axes[ROW].count; i++) {
        rows[i] = local_axis_global(&part->axes[ROW], i);
    }
    for (int64_t j = 0; j < part->axes[COLUMN].count; j++) {
        const int64_t column = local_axis_global(&part->axes[COLUMN], j);
        const IndexRange computed = part_stored_rows(part, j);
        for (int64_t i = computed.begin; i < computed.end; i++) {
            const weft_scalar value = part_get(part, i, j);
            add(digest, rows[i], column, value.real + value.imaginary / 2);
        }
    }
    free(rows);
}

void digest_block(Digest *digest, const Sparse *sparse, int row, int column, const double *values) {
    const int64_t *rows = &sparse_cut(sparse, C, ROW)->starts[row];
    const int64_t *columns = &sparse_cut(sparse, C, COLUMN)->starts[column];
    for (int64_t j = columns[0]; j < columns[1]; j++) {
        for (int64_t i = rows[0]; i < rows[1]; i++) {
            add(digest, i, j, *values++);
        }
    }
}

/* The elements' rounding errors have random signs, so they add up like the elements themselves. */
void digest_finish(Digest *digest, MPI_Comm ranks, cJSON *reply) {
    const Job *job = digest->job;
    const double terms =
        (double)(job_operation(job)->is_solver ? job->sizes[M] : verify_terms(job));
    double sums[2] = {(double)digest->weighted, (double)digest->squares};
    MPI_Allreduce(MPI_IN_PLACE, sums, 2, MPI_DOUBLE, MPI_SUM, ranks);
    json_add(reply, "sum", json_real(sums[0]));
    json_add(reply, "tolerance", json_real(4 * epsilon(job->type) * sqrt((terms + 4) * sums[1])));
    free(digest->row_weights);
    free(digest->column_weights);
}
