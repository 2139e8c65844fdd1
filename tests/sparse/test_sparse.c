/* Seeded random block-sparse operations against plain loops over dense copies, and the filter
 * against a restatement of its rule.
 * usage: test_sparse CASES [synchronous | tiled | remote | device | declining]
 *
 * With "remote", filled matrices lie on a line of ranks that share no memory.
 * With "device" the environment must force all work onto one; with "declining", offer it all. */
#include "lender.h"
#include "support/mirror.h"
#include "support/mpi_spy.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    weft_context *context;
    weft_grid *grids[3];
    int shapes[3][2];
    weft_type type;
    weft_op ops[2];
    weft_scalar alpha, beta;
    double eps;
    bool retains, has_whole_diagonal;
    Model *a, *b, *c;
    Lender *lender; /* of C's blocks, or NULL */
} Case;

typedef struct {
    int64_t flops, products, filtered;
} Tally;

/* Over all cases, to show that every path has run. */
static int64_t on_blas, on_kernel, filtered, filtered_on_blas, windowed, padded;
static int64_t layered, layered_in_windows, layered_retaining, refused;
static int64_t on_device, started_at_home;

static bool is_remote;

static int64_t total(int64_t value) {
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    return value;
}

static int64_t shape_total(const weft_context *context, weft_shape_counter counter) {
    int64_t sum = 0;
    for (int shape = 0; shape < weft_shape_count(context); shape++) {
        sum += weft_shape_read(context, shape, counter);
    }
    return total(sum);
}

static void add_product(const Case *x, const Model *a, const Model *b, int row, int column,
                        int term) {
    x->c->exists[row][column] = true;
    EACH_ELEMENT(x->c, row, column, i, j) {
        double complex sum = 0;
        for (int l = a->columns.starts[term]; l < a->columns.starts[term + 1]; l++) {
            sum += *model_at(a, i, l) * *model_at(b, l, j);
        }
        *model_at(x->c, i, j) += value_of(x->alpha) * sum;
    }
}

static void multiply_row_plainly(const Case *x, const Model *a, const Model *b, int row,
                                 Tally *tally) {
    int blocks = 0;
    for (int term = 0; term < a->columns.count; term++) {
        blocks += a->exists[row][term];
    }
    const float share = (float)x->eps / (float)(blocks > 1 ? blocks : 1);
    const float alpha_squared =
        (float)(x->alpha.real * x->alpha.real + x->alpha.imaginary * x->alpha.imaginary);
    EACH_BLOCK(b, term, column) {
        const int64_t volume =
            (int64_t)a->rows.sizes[row] * b->rows.sizes[term] * b->columns.sizes[column];
        if (!a->exists[row][term] || !b->exists[term][column] || volume == 0 ||
            !model_computes(x->c, row, column) || alpha_squared == 0) {
            continue;
        }
        if (alpha_squared * (float)model_squared_norm(a, row, term) *
                (float)model_squared_norm(b, term, column) <
            share * share) {
            tally->filtered++;
        } else if (!x->retains || x->c->exists[row][column]) {
            add_product(x, a, b, row, column, term);
            tally->products++;
            tally->flops += volume * (type_is_complex(x->type) ? 8 : 2);
        }
    }
}

static void scale_plainly(Model *model, weft_scalar factor) {
    EACH_BLOCK(model, row, column) {
        EACH_ELEMENT(model, row, column, i, j) {
            *model_at(model, i, j) *= value_of(factor);
        }
    }
}

static void filter_plainly(Model *model, double eps) {
    EACH_BLOCK(model, row, column) {
        if (model->rows.sizes[row] * model->columns.sizes[column] > 0 &&
            model_squared_norm(model, row, column) < eps * eps) {
            model_remove(model, row, column);
        }
    }
}

static weft_status multiply(const Case *x, Model *c) {
    const unsigned flags = (x->retains ? WEFT_RETAIN_SPARSITY : 0) |
                           (x->has_whole_diagonal ? WEFT_WHOLE_DIAGONAL_BLOCKS : 0);
    if (x->lender) {
        return weft_sparse_multiply_into(x->context, x->ops[0], x->ops[1], x->alpha, x->a->matrix,
                                         x->b->matrix, x->beta, c->matrix, x->eps, flags,
                                         lender_provide, x->lender);
    }
    return weft_sparse_multiply(x->context, x->ops[0], x->ops[1], x->alpha, x->a->matrix,
                                x->b->matrix, x->beta, c->matrix, x->eps, flags);
}

static weft_status multiply_within(const Case *x, int64_t limit) {
    EXPECT_OK(weft_context_set(x->context, WEFT_OPTION_MEMORY_LIMIT, limit));
    weft_counters_reset(x->context);
    return multiply(x, x->c);
}

/* Returns the limit that worked. A refusal names one, which up to 256 KiB is the smallest. */
static int64_t multiply_within_some_limit(const Case *x) {
    const int64_t limit = is_remote   ? random_between(256, 768) << 10
                          : one_in(2) ? 64L << 20
                                      : 1L << random_between(13, 21);
    if (multiply_within(x, limit) == WEFT_OK) {
        return limit;
    }
    EXPECT(strstr(weft_error_message(), "too small"));
    const int64_t least = strtol(strrchr(weft_error_message(), ' '), NULL, 10);
    EXPECT(least > limit && least < 1 << 20);
    EXPECT(least > 256 << 10 || multiply_within(x, least - 1) == WEFT_ERROR_MEMORY);
    model_check(x->c, 0);
    EXPECT_OK(multiply_within(x, least));
    refused++;
    return least;
}

static void count_plan(const Case *x) {
    const int64_t forced = weft_context_get(x->context, WEFT_OPTION_LAYERS);
    const int64_t layers = weft_counter_read(x->context, WEFT_COUNTER_LAYERS);
    EXPECT(forced == 0 || layers == forced || value_of(x->alpha) == 0);
    const bool has_windows = weft_counter_read(x->context, WEFT_COUNTER_STEPS) >
                             weft_counter_read(x->context, WEFT_COUNTER_CLASSES);
    windowed += has_windows;
    started_at_home += has_windows && weft_counter_read(x->context, WEFT_COUNTER_CLASSES) > 1 &&
                       !model_has_mirror(x->a) && !model_has_mirror(x->b) && x->lender;
    layered += layers > 1;
    layered_in_windows += layers > 1 && has_windows;
    layered_retaining += layers > 1 && x->retains;
}

static void check_multiply(const Case *x) {
    const int64_t limit = multiply_within_some_limit(x);
    Model *a = model_apply(x->a, x->ops[0]);
    Model *b = model_apply(x->b, x->ops[1]);
    Tally tally = {0};
    scale_plainly(x->c, x->beta);
    for (int row = 0; row < a->rows.count; row++) {
        multiply_row_plainly(x, a, b, row, &tally);
    }
    EACH_BLOCK(x->c, row, column) {
        const bool stays = row == column && x->has_whole_diagonal && model_has_mirror(x->c);
        if (model_computes(x->c, row, column) && !stays) {
            model_mirror_block(x->c, row, column);
        }
    }
    filter_plainly(x->c, x->eps);
    model_check(x->c, a->columns.starts[a->columns.count]);
    model_check(x->a, 0);
    model_check(x->b, 0);
    model_free(a);
    model_free(b);

    EXPECT(weft_counter_read(x->context, WEFT_COUNTER_WORKSPACE_BYTES) <= limit);
    EXPECT_EQUAL(total(weft_counter_read(x->context, WEFT_COUNTER_FLOPS)), tally.flops);
    EXPECT_EQUAL(shape_total(x->context, WEFT_SHAPE_FLOPS), tally.flops);
    EXPECT_EQUAL(shape_total(x->context, WEFT_SHAPE_PRODUCTS), tally.products);
    EXPECT_EQUAL(shape_total(x->context, WEFT_SHAPE_FILTERED), tally.filtered);
    const int64_t device_flops = total(weft_counter_read(x->context, WEFT_COUNTER_DEVICE_FLOPS));
    const int64_t device_products = shape_total(x->context, WEFT_SHAPE_ON_DEVICE);
    EXPECT_EQUAL(device_flops > 0, device_products > 0);
    EXPECT_EQUAL(device_flops == tally.flops, device_products == tally.products);
    on_device += device_products;
    on_blas += shape_total(x->context, WEFT_SHAPE_ON_BLAS);
    on_kernel += shape_total(x->context, WEFT_SHAPE_ON_KERNEL);
    filtered += tally.filtered;
    filtered_on_blas += tally.filtered > 0 ? shape_total(x->context, WEFT_SHAPE_ON_BLAS) : 0;
    padded += total(weft_counter_read(x->context, WEFT_COUNTER_EXECUTED_FLOPS)) > tally.flops;
    count_plan(x);
}

/* The diagonal's blocks are read whole, even if their owner has broken their symmetry. */
static void spoil_diagonal(const Model *model) {
    for (int block = 0; model_has_mirror(model) && block < model->rows.count; block++) {
        void *values = weft_sparse_get(model->matrix, block, block);
        if (model->exists[block][block] && model->rows.sizes[block] > 1) {
            *model_at(model, model->rows.starts[block] + 1, model->rows.starts[block]) = 0.25;
        }
        if (values && model->rows.sizes[block] > 1) {
            value_set(model->type, values, 1, 0.25);
        }
    }
}

static void check_multiply_in_lent_memory(Case x) {
    Lender *lenders[] = {lender_create(x.a), lender_create(x.b), lender_create(x.c)};
    x.lender = lenders[2];
    spoil_diagonal(x.a);
    spoil_diagonal(x.b);
    spoil_diagonal(x.c);
    check_multiply(&x);
    EXPECT_EQUAL(x.lender->calls, 1);
    for (int i = 0; i < 3; i++) {
        lender_check(lenders[i]);
        lender_free(lenders[i], x.context);
    }
    model_complete(x.a);
    model_complete(x.b);
}

/* However the threads share the rows out, a second run gives the same bits. */
static void check_repeatable(Case x) {
    Model *results[2];
    x.beta = weft_real(0);
    x.retains = false;
    EXPECT_OK(weft_context_set(x.context, WEFT_OPTION_MEMORY_LIMIT, 0));
    const uint64_t seed = (uint64_t)random_below(1000);
    for (int i = 0; i < 2; i++) {
        random_seed(seed);
        results[i] = model_create(x.grids[2], x.shapes[2], x.type, &x.c->rows, &x.c->columns,
                                  (Texture){.form = x.c->form});
        EXPECT_OK(multiply(&x, results[i]));
    }
    for (weft_block block = {0}; weft_sparse_next(results[0]->matrix, &block);) {
        const void *other = weft_sparse_get(results[1]->matrix, block.row, block.column);
        const size_t bytes =
            (size_t)block.rows * (size_t)block.columns * (size_t)weft_type_size(x.type);
        EXPECT(other && memcmp(block.values, other, bytes) == 0);
    }
    model_free(results[0]);
    model_free(results[1]);
}

static void expect_no_overlap(const weft_event *event, void *user) {
    int64_t *last_end = user;
    if (event->kind != WEFT_EVENT_SEND && event->kind != WEFT_EVENT_RECEIVE) {
        EXPECT(event->start >= *last_end);
        *last_end = event->start + event->nanoseconds;
    }
}

/* The part of a factor that a matrix can take. */
static weft_scalar factor_for(const Model *model, weft_scalar factor) {
    return model->form.structure == WEFT_HERMITIAN ? weft_real(factor.real) : factor;
}

static void check_add(const Case *x) {
    Model *a = model_apply(x->a, x->ops[0]);
    const bool is_square = memcmp(&a->rows, &a->columns, sizeof a->rows) == 0;
    const Form form = is_square ? random_form() : (Form){0};
    Model *c = model_create(x->grids[2], x->shapes[2], x->type, &a->rows, &a->columns,
                            (Texture){.occupancy = 0.3, .form = form});
    const weft_scalar beta = factor_for(c, x->beta);
    const weft_scalar alpha =
        x->a->form.structure == WEFT_HERMITIAN ? factor_for(c, x->alpha) : x->alpha;
    EXPECT_OK(weft_context_set(x->context, WEFT_OPTION_MEMORY_LIMIT, 1L << random_between(14, 22)));
    int64_t last_end = 0;
    weft_context_observe(x->context, expect_no_overlap, &last_end);
    EXPECT_OK(weft_sparse_add(x->context, x->ops[0], alpha, x->a->matrix, beta, c->matrix));
    weft_context_observe(x->context, NULL, NULL);
    EXPECT(last_end > 0);
    EACH_BLOCK(c, row, column) {
        c->exists[row][column] = (c->exists[row][column] && value_of(beta) != 0) ||
                                 (a->exists[row][column] && value_of(alpha) != 0);
        EACH_ELEMENT(c, row, column, i, j) {
            *model_at(c, i, j) =
                value_of(alpha) * *model_at(a, i, j) + value_of(beta) * *model_at(c, i, j);
        }
    }
    model_complete(c);
    double complex trace = 0;
    double squares = 0;
    EACH_BLOCK(c, row, column) {
        EACH_ELEMENT(c, row, column, i, j) {
            trace += i == j ? *model_at(c, i, j) : 0;
        }
        squares += model_squared_norm(c, row, column);
    }
    model_check(c, 2);
    EXPECT(cabs(value_of(weft_sparse_trace(c->matrix)) - trace) <= 1000 * value_tolerance(x->type));
    EXPECT(fabs(weft_sparse_norm(c->matrix) - sqrt(squares)) <=
           100 * value_tolerance(x->type) * sqrt(squares));
    EXPECT_OK(weft_sparse_scale(c->matrix, weft_real(-0.5)));
    scale_plainly(c, weft_real(-0.5));
    weft_sparse_filter(c->matrix, 1.3);
    filter_plainly(c, 1.3);
    model_check(c, 2);
    model_free(a);
    model_free(c);
}

static void check_conversions(const Case *x) {
    Model *a = x->a;
    const weft_layout layout = {.rows = a->rows.starts[a->rows.count],
                                .columns = a->columns.starts[a->columns.count],
                                .block_rows = random_between(1, 40),
                                .block_columns = random_between(1, 40),
                                .source_row = one_in(4) ? WEFT_REPLICATED : 0};
    Mirror dense = mirror_create(x->grids[2], x->type, layout);
    memcpy(dense.values, a->values, (size_t)(layout.rows * layout.columns) * sizeof *a->values);
    EXPECT_OK(weft_sparse_to_dense(a->matrix, dense.matrix));
    mirror_check(&dense, 0);
    EXPECT_OK(weft_sparse_from_dense(a->matrix, dense.matrix));
    EACH_BLOCK(a, row, column) {
        a->exists[row][column] = model_squared_norm(a, row, column) > 0;
    }
    model_check(a, 0);
    mirror_free(&dense);
}

static void poison(const Model *model) {
    for (weft_block block = {0}; weft_sparse_next(model->matrix, &block);) {
        memset(block.values, 0xff,
               (size_t)block.rows * (size_t)block.columns * (size_t)weft_type_size(model->type));
    }
}

/* NaN in C does not survive a beta of 0, and NaN in A and B is not read with an alpha of 0. */
static void check_nan_is_not_read(Case x) {
    x.beta = weft_real(0);
    poison(x.c);
    EXPECT_OK(multiply(&x, x.c));
    const double norm = weft_sparse_norm(x.c->matrix);
    EXPECT(isfinite(norm));
    x.alpha = weft_real(0);
    x.beta = weft_real(2);
    poison(x.a);
    poison(x.b);
    EXPECT_OK(multiply(&x, x.c));
    EXPECT(weft_sparse_norm(x.c->matrix) == 2 * norm);
}

static void make_grids(Case *x, int ranks) {
    for (int i = 2; i >= 0; i--) {
        int *shape = x->shapes[i];
        shape[0] = is_remote ? (one_in(2) ? 1 : ranks) : (int)random_between(1, ranks);
        shape[1] = ranks / shape[0];
        if (i < 2 && !one_in(5)) {
            memcpy(shape, x->shapes[2], sizeof x->shapes[2]);
        }
        int backwards[64];
        for (int cell = 0; cell < ranks; cell++) {
            backwards[cell] = ranks - 1 - cell;
        }
        EXPECT_OK(
            one_in(8)
                ? weft_grid_create_mapped(x->context, shape[0], shape[1], backwards, &x->grids[i])
                : weft_grid_create(x->context, shape[0], shape[1], one_in(8), &x->grids[i]));
    }
}

static Texture random_texture(bool is_filled, Form form) {
    if (is_filled) {
        return (Texture){one_in(2) ? 1 : one_in(2) ? 0.9 : 0.02, 14, one_in(3) ? 0 : 1.2, form};
    }
    return (Texture){one_in(12) ? 0 : fabs(random_real()), 0, one_in(2) ? 0 : 5, form};
}

static void make_operands(Case *x, bool is_filled, bool has_long_k) {
    Cut cuts[3];
    const bool is_large = !is_filled && one_in(12);
    for (int d = 0; d < 3; d++) {
        const int count = (int)(is_filled ? random_between(24, MOST_BLOCKS)
                                          : random_between(one_in(10) ? 0 : 1, is_large ? 4 : 20));
        cuts[d] = is_large    ? random_cut(count, 50, 90, 2)
                  : is_filled ? random_cut(count, one_in(6) ? 0 : 3, 7, 1 + random_below(3))
                              : random_cut(count, 0, 14, 1 + random_below(6));
    }
    if (has_long_k) {
        cuts[2] = random_cut(8, 70, 150, 3);
    }
    Form forms[3] = {0};
    for (int i = 0, has_forms = one_in(2) && !has_long_k; has_forms && i < 3; i++) {
        forms[i] = random_form();
    }
    cuts[0] = forms[0].structure ? cuts[2] : cuts[0];
    cuts[1] = forms[1].structure ? cuts[2] : forms[2].structure ? cuts[0] : cuts[1];
    cuts[0] = forms[2].structure ? cuts[1] : cuts[0];
    const bool a_plain = x->ops[0] == WEFT_OP_N;
    const bool b_plain = x->ops[1] == WEFT_OP_N;
    x->a = model_create(x->grids[0], x->shapes[0], x->type, &cuts[a_plain ? 0 : 2],
                        &cuts[a_plain ? 2 : 0], random_texture(is_filled, forms[0]));
    x->b = model_create(x->grids[1], x->shapes[1], x->type, &cuts[b_plain ? 2 : 1],
                        &cuts[b_plain ? 1 : 2], random_texture(is_filled, forms[1]));
    x->c = model_create(x->grids[2], x->shapes[2], x->type, &cuts[0], &cuts[1],
                        random_texture(is_filled && x->retains, forms[2]));
    x->beta = factor_for(x->c, x->beta);
}

static weft_scalar random_scalar(weft_type type) {
    return one_in(8)   ? weft_real(0)
           : one_in(2) ? weft_real(1)
                       : (weft_scalar){random_real(), type_is_complex(type) ? random_real() : 0};
}

static int random_layers(const int shape[2]) {
    int layers = one_in(2) ? 0 : (int)random_between(2, shape[0] * shape[1] + 1);
    while (layers > 0 && shape[0] * shape[1] % layers != 0) {
        layers--;
    }
    return layers;
}

static void check_case(int number, int ranks, bool has_long_k) {
    static const weft_op ops[] = {WEFT_OP_N, WEFT_OP_T, WEFT_OP_C};
    random_seed((uint64_t)number * 100 + (uint64_t)ranks);
    expect_context("case %d on %d ranks", number, ranks);
    Case x = {.type = (weft_type)(number % 4), .ops = {ops[number % 3], ops[number / 3 % 3]}};
    if (is_remote) {
        x.ops[0] = x.ops[1] = WEFT_OP_N;
    }
    x.alpha = random_scalar(x.type);
    x.beta = random_scalar(x.type);
    x.eps = one_in(2) ? 0 : pow(10, (double)random_between(-4, 0));
    x.retains = one_in(4);
    x.has_whole_diagonal = one_in(3);
    mpi_spy.ranks_per_node = is_remote ? 1 : one_in(2) ? 2 : 0;
    EXPECT_OK(weft_context_create(MPI_COMM_WORLD, &x.context));
    EXPECT_OK(weft_context_set(x.context, WEFT_OPTION_SHARED_MEMORY, !one_in(3)));
    EXPECT_OK(weft_context_set(x.context, WEFT_OPTION_THREADS, one_in(4) ? 3 : 1));
    make_grids(&x, ranks);
    EXPECT_OK(weft_context_set(x.context, WEFT_OPTION_LAYERS,
                               is_remote ? 1 : random_layers(x.shapes[2])));
    /* In a filled case, this lets some terms pass the filter whole and others not. */
    x.eps = number % 10 == 0 ? 3 * cabs(value_of(x.alpha)) : x.eps;
    make_operands(&x, is_remote || number % 5 == 0, has_long_k);
    if (number % 7 < 2) {
        check_multiply_in_lent_memory(x);
    } else {
        check_multiply(&x);
    }
    check_add(&x);
    check_repeatable(x);
    check_conversions(&x);
    check_nan_is_not_read(x);
    model_free(x.a);
    model_free(x.b);
    model_free(x.c);
    for (int i = 0; i < 3; i++) {
        weft_grid_free(x.grids[i]);
    }
    weft_context_free(x.context);
}

int main(int count, char **arguments) {
    int provided = 0;
    int ranks = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    EXPECT(count > 1);
    const char *mode = count > 2 ? arguments[2] : "";
    mpi_spy.synchronous = strcmp(mode, "synchronous") == 0;
    is_remote = strcmp(mode, "remote") == 0;
    /* With so small a cache, B is cut into slabs and strips as in a large multiply. */
    const bool is_tiled = strcmp(mode, "tiled") == 0;
    if (is_tiled) {
        setenv("HWLOC_SYNTHETIC", "l2:4(size=4096) core:1 pu:1", 1);
    }
    for (int number = 0; number < strtol(arguments[1], NULL, 10); number++) {
        check_case(number, ranks, (is_tiled && number % 5 > 2) || (is_remote && number % 3 > 0));
    }
    expect_context("the paths taken");
    EXPECT(filtered > 0 && windowed > 0);
    if (strcmp(mode, "device") == 0 || strcmp(mode, "declining") == 0) {
        EXPECT(on_device > 0);
        EXPECT_EQUAL(on_kernel + on_blas > 0, strcmp(mode, "declining") == 0);
    } else if (is_remote) {
        EXPECT(started_at_home > 0);
    } else {
        EXPECT(on_blas > 0 && on_kernel > 0 && refused > 0);
        EXPECT(ranks == 1 || (layered > 0 && layered_in_windows > 0 && layered_retaining > 0));
        EXPECT(mpi_spy.synchronous || (filtered_on_blas > 0 && padded > 0));
    }
    MPI_Finalize();
    return 0;
}
