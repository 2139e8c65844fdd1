/* The inputs on which distributed multiplies tend to go wrong, in every type and algorithm, against
 * a triple loop. Run on 6 ranks. */
#include "support/mirror.h"

#include <math.h>
#include <string.h>

static weft_context *context;
static weft_grid *grid;
static weft_type type;

typedef struct {
    Mirror a, b, c;
} Operands;

static Operands make(int64_t m, int64_t n, int64_t k, int64_t block) {
    Operands operands;
    operands.a = mirror_create(grid, type, square_blocks(m, k, block));
    operands.b = mirror_create(grid, type, square_blocks(k, n, block));
    operands.c = mirror_create(grid, type, square_blocks(m, n, block));
    return operands;
}

static void release(Operands *operands) {
    mirror_free(&operands->a);
    mirror_free(&operands->b);
    mirror_free(&operands->c);
}

static void multiply_fresh(int64_t m, int64_t n, int64_t k, int64_t block, double beta) {
    Operands x = make(m, n, k, block);
    mirror_multiply(context, "NN", 1, &x.a, &x.b, beta, &x.c);
    release(&x);
}

static void nan_is_not_read(void) {
    Operands x = make(23, 23, 23, 4);
    for (int call = 0; call < 5; call++) {
        mirror_fill(&x.c, NAN);
        if (call < 2) {
            mirror_multiply(context, "NT", 2 * call, &x.a, &x.b, 0, &x.c);
        } else {
            mirror_copy(context, call == 2 ? WEFT_OP_N : WEFT_OP_C, call - 4, &x.a, 0, &x.c);
        }
    }
    mirror_copy(context, WEFT_OP_N, 1, &x.a, 0, &x.c);
    mirror_fill(&x.a, NAN);
    mirror_fill(&x.b, NAN);
    mirror_multiply(context, "NN", 0, &x.a, &x.b, -2, &x.c);
    mirror_copy(context, WEFT_OP_T, 0, &x.a, 3, &x.c);
    release(&x);
}

static void empty_and_tiny(void) {
    multiply_fresh(9, 8, 0, 2, 3);
    multiply_fresh(0, 8, 7, 2, 3);
    multiply_fresh(9, 0, 7, 2, 3);
    multiply_fresh(3, 3, 3, 64, 1);
    multiply_fresh(1, 1, 50, 1, 0);
}

/* Blocks of 16, and the tiles of 16 and 32 that a tight limit brings. */
static void extents_at_edges(void) {
    const int64_t extents[] = {15, 16, 17, 63, 64, 65, 95, 96, 97};
    EXPECT_OK(weft_context_set(context, WEFT_OPTION_MEMORY_LIMIT, 8192L * weft_type_size(type)));
    for (int i = 0; i < 9; i++) {
        Operands x = make(extents[i], extents[(i + 3) % 9], extents[(i + 7) % 9], 16);
        Mirror turned = mirror_create(grid, type, square_blocks(x.c.columns, x.c.rows, 16));
        mirror_multiply(context, "NN", 1, &x.a, &x.b, 1, &x.c);
        mirror_copy(context, WEFT_OP_T, 0, &x.c, 1, &turned);
        mirror_copy(context, WEFT_OP_T, 1, &turned, 0, &x.c);
        mirror_free(&turned);
        release(&x);
    }
    EXPECT_OK(weft_context_set(context, WEFT_OPTION_MEMORY_LIMIT, 0));
    for (int64_t k = 767; k <= 769; k++) {
        multiply_fresh(5, 7, k, 256, 0);
    }
}

static void unequal_layouts_and_thin_parts(void) {
    Operands x = {mirror_create(grid, type, (weft_layout){40, 41, 3, 7, 2, 9, 1, 2}),
                  mirror_create(grid, type, (weft_layout){41, 42, 5, 4, 0, 0, 0, 1}),
                  mirror_create(grid, type, (weft_layout){40, 42, 8, 1, 0, 0, 1, 0})};
    Operands parts = {mirror_view(&x.a, 4, 10, 30, 19), mirror_view(&x.b, 7, 6, 19, 1),
                      mirror_view(&x.c, 3, 41, 30, 1)};
    mirror_multiply(context, "NN", 1, &parts.a, &parts.b, 1, &parts.c);
    mirror_check(&x.c, 19);
    mirror_multiply(context, "NN", 1, &x.a, &x.b, 0, &x.c);
    release(&parts);
    release(&x);
}

static void parts_of_one_array(void) {
    Mirror whole = mirror_create(grid, type, square_blocks(50, 50, 4));
    Mirror product = mirror_create(grid, type, square_blocks(50, 50, 4));
    mirror_multiply(context, "CN", 1, &whole, &whole, 0, &product);
    Operands update = {mirror_view(&whole, 10, 0, 40, 10), mirror_view(&whole, 0, 10, 10, 40),
                       mirror_view(&whole, 10, 10, 40, 40)};
    mirror_multiply(context, "NN", -1, &update.a, &update.b, 1, &update.c);
    mirror_copy(context, WEFT_OP_T, 1, &update.a, 0, &update.b);
    mirror_check(&whole, 10);
    release(&update);
    mirror_free(&product);
    mirror_free(&whole);
}

/* A single shared element, which only one rank can see, is enough. */
static void overlap_is_refused(void) {
    Mirror whole = mirror_create(grid, type, square_blocks(50, 50, 4));
    Operands x = {mirror_view(&whole, 0, 0, 20, 20), mirror_view(&whole, 0, 25, 20, 20),
                  mirror_view(&whole, 19, 19, 20, 20)};
    const weft_scalar one = weft_real(1);
    EXPECT_EQUAL(weft_multiply(context, 'N', 'N', one, x.a.matrix, x.a.matrix, one, x.c.matrix),
                 WEFT_ERROR_ARGUMENT);
    EXPECT(strstr(weft_error_message(), "C overlaps A"));
    EXPECT_EQUAL(weft_copy(context, 'T', one, whole.matrix, one, whole.matrix),
                 WEFT_ERROR_ARGUMENT);
    mirror_check(&whole, 0);
    release(&x);
    mirror_free(&whole);
}

int main(void) {
    int provided = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    EXPECT_OK(weft_context_create(MPI_COMM_WORLD, &context));
    EXPECT_OK(weft_grid_create_mapped(context, 2, 3, (int[]){4, 0, 3, 1, 5, 2}, &grid));
    for (int number = 0; number < 16; number++) {
        type = (weft_type)(number % 4);
        expect_context("%s, %s", weft_type_name(type), weft_algorithm_name(number / 4));
        EXPECT_OK(weft_context_set(context, WEFT_OPTION_ALGORITHM, number / 4));
        nan_is_not_read();
        empty_and_tiny();
        extents_at_edges();
        unequal_layouts_and_thin_parts();
        parts_of_one_array();
        overlap_is_refused();
    }
    weft_grid_free(grid);
    weft_context_free(context);
    MPI_Finalize();
    return 0;
}
