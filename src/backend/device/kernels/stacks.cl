/* The kernels for block-sparse work. stack_tiling.c sets the macros:
 *
 *   M, N, K                   the shape of every product, or 0 where the lists give it
 *   TILE_M, TILE_N, DEPTH     what a work-group holds of a block of C, and of k at a time
 *   THREADS, THREADS_M        its threads, and how many of them stand along a column
 *   UNROLL_K                  of the loop over k; 0 unrolls nothing at all
 *   SHARE_M, SHARE_N          blocks of C in a work-group of the tensor-core kernel; else 0
 *
 * With a TILE_M of 0 it gives the kernel that moves blocks. */

#define PRAGMA(text) _Pragma(#text)
#define UNROLL_BY(count) PRAGMA(unroll count)
/* Arrays stay in registers only if every index is a constant. A processor gains nothing by it, and
 * its compiler takes several times as long. */
#if UNROLL_K > 0
#define UNROLLED UNROLL
#else
#define UNROLLED PRAGMA(nounroll)
#endif
#define DIVIDE_UP(value, divisor) (((value) + (divisor)-1) / (divisor))

#if !TILE_M

/* ---- Between blocks and plain matrices ---- */

/* As DevicePlacement in stack_lists.h. */
typedef struct {
    unsigned block, corner;
    int rows, columns;
} Placement;

/* A work-group copies a block into the plain matrix, or adds the matrix's part to the block. */
KERNEL(THREADS)
move_blocks(GLOBAL Value *RESTRICT target, const GLOBAL Value *RESTRICT source,
            const GLOBAL Placement *RESTRICT list, int stride, int adds_to_blocks) {
    const Placement place = list[GROUP];
    for (int index = THREAD; index < place.rows * place.columns; index += THREADS) {
        const unsigned in_block = place.block + index;
        const unsigned in_plain = place.corner + index % place.rows + index / place.rows * stride;
        if (adds_to_blocks) {
            target[in_block] = value_add(target[in_block], source[in_plain]);
        } else {
            target[in_plain] = source[in_block];
        }
    }
}

#else

/* ---- What both stack kernels use ---- */

/* As DeviceProduct and DeviceGroup in stack_lists.h. */
typedef struct __attribute__((aligned(16))) {
    unsigned a, b;
    int k, k_block;
} Product;

typedef struct __attribute__((aligned(16))) {
    unsigned c;
    int first, count;
    unsigned short m, n;
} Group;

/* The part of an m x n block that a work-group owns. It may be empty in a mixed stack. */
typedef struct {
    int m, row, column, rows, columns;
} Tile;

FUNCTION Tile tile_of(int m, int n, int number) {
    const int down = DIVIDE_UP(m, TILE_M);
    const int row = number % down * TILE_M;
    const int column = number / down * TILE_N;
    const Tile tile = {m, row, column, min(m - row, TILE_M), max(min(n - column, TILE_N), 0)};
    return tile;
}

#define STACK_KERNEL                                                                               \
    KERNEL(THREADS)                                                                                \
    multiply_stack(GLOBAL Value *RESTRICT c, const GLOBAL Value *RESTRICT a,                       \
                   const GLOBAL Value *RESTRICT b, const GLOBAL char *RESTRICT lists,              \
                   Index groups_at, Index products_at, Value alpha, int tiles)

/* Work-groups for each block of C. */
#define TILES(given) (M ? DIVIDE_UP(M, TILE_M) * DIVIDE_UP(N, TILE_N) : (given))

/* Slabs of A and B, DEPTH terms deep, go through registers into local memory. The next ones are
 * thus on their way while these are multiplied. Past the end of k both get zeros. */
#define A_HELD DIVIDE_UP(TILE_M * DEPTH, THREADS)
#define B_HELD DIVIDE_UP(TILE_N * DEPTH, THREADS)

/* The distances between columns in local memory, at which a warp's reads meet no bank twice. */
#if SHARE_M
#define A_PITCH (DIVIDE_UP(TILE_M, 8) * 8 + 4)
#define B_PITCH (DEPTH | 4)
#else
#define A_PITCH TILE_M
#define B_PITCH (DEPTH | 1)
#endif

/* Takes the thread's share of a slab `height` high, of which rows x columns exist. */
FUNCTION void fetch(Value *held, int count, int height, const GLOBAL Value *RESTRICT corner,
                    int stride, int rows, int columns) {
    UNROLLED
    for (int i = 0; i < count; i++) {
        const unsigned index = THREAD + i * THREADS;
        const int row = index % height;
        const int column = index / height;
        held[i] = value_zero();
        if (row < rows && index < (unsigned)(columns * height)) {
            held[i] = corner[stride == height ? index : row + column * stride];
        }
    }
}

FUNCTION void fetch_a(Value *held, const GLOBAL Value *RESTRICT block, Tile tile, int k,
                      int done) {
    fetch(held, A_HELD, TILE_M, block + tile.row + done * tile.m, tile.m, tile.rows,
          min(k - done, DEPTH));
}

FUNCTION void fetch_b(Value *held, const GLOBAL Value *RESTRICT block, Tile tile, int k,
                      int done) {
    fetch(held, B_HELD, DEPTH, block + done + tile.column * k, k, min(k - done, DEPTH),
          tile.columns);
}

FUNCTION void deposit(IN_SHARED Value *slab, const Value *held, int height, int width, int pitch) {
    UNROLLED
    for (int i = 0; i < DIVIDE_UP(height * width, THREADS); i++) {
        const unsigned index = THREAD + i * THREADS;
        if (index < (unsigned)(height * width)) {
            slab[pitch == height ? index : index % height + index / height * pitch] = held[i];
        }
    }
}

/* Where in the tile a thread's sums belong. Each kernel has its own. */
FUNCTION int row_of_sum(int i);
FUNCTION int column_of_sum(int i);

/* All loads come before the first store, so that they wait for memory together. */
FUNCTION void add_to_c(GLOBAL Value *block, Tile tile, Value alpha, Value *sums, int count) {
    const int corner = tile.row + tile.column * tile.m;
    UNROLLED
    for (int i = 0; i < count; i++) {
        if (row_of_sum(i) < tile.rows && column_of_sum(i) < tile.columns) {
            const Value old = block[corner + row_of_sum(i) + column_of_sum(i) * tile.m];
            sums[i] = value_fma(alpha, sums[i], old);
        }
    }
    UNROLLED
    for (int i = 0; i < count; i++) {
        if (row_of_sum(i) < tile.rows && column_of_sum(i) < tile.columns) {
            block[corner + row_of_sum(i) + column_of_sum(i) * tile.m] = sums[i];
        }
    }
}

#if !SHARE_M

/* ---- One block of C to a work-group ---- */

#define THREADS_N (THREADS / THREADS_M)
#define SUMS_M DIVIDE_UP(TILE_M, THREADS_M)
#define SUMS_N DIVIDE_UP(TILE_N, THREADS_N)

FUNCTION int row_of_sum(int i) {
    return THREAD % THREADS_M + i % SUMS_M * THREADS_M;
}

FUNCTION int column_of_sum(int i) {
    return THREAD / THREADS_M + i / SUMS_M * THREADS_N;
}

/* Sums outside the tile read whatever lies there, and are never stored. */
FUNCTION void multiply_slabs(Value *sums, const IN_SHARED Value *a, const IN_SHARED Value *b) {
#if UNROLL_K > 0
    UNROLL_BY(UNROLL_K)
#endif
    for (int l = 0; l < DEPTH; l++) {
        UNROLLED
        for (int j = 0; j < SUMS_N; j++) {
            UNROLLED
            for (int i = 0; i < SUMS_M; i++) {
                sums[i + j * SUMS_M] =
                    value_fma(a[i * THREADS_M + l * A_PITCH], b[l + j * THREADS_N * B_PITCH],
                                 sums[i + j * SUMS_M]);
            }
        }
    }
}

/* A tile of C stays in registers through all products of its group, and is written once. */
STACK_KERNEL {
    const GLOBAL Product *products = AT(const Product, lists, products_at);
    const GLOBAL Group *groups = AT(const Group, lists, groups_at);
    SHARED Value a_slab[A_PITCH * DEPTH + THREADS_M];
    SHARED Value b_slab[B_PITCH * SUMS_N * THREADS_N];
    const Group group = groups[(unsigned)GROUP / TILES(tiles)];
    const Tile tile = tile_of(M ? M : group.m, N ? N : group.n, (unsigned)GROUP % TILES(tiles));
    const int last = group.first + (tile.columns > 0 ? group.count - 1 : 0);

    Value sums[SUMS_M * SUMS_N], a_held[A_HELD], b_held[B_HELD];
    UNROLLED
    for (int i = 0; i < SUMS_M * SUMS_N; i++) {
        sums[i] = value_zero();
    }
    Product product = products[group.first];
    Product next = products[min(group.first + 1, last)];
    fetch_a(a_held, a + product.a, tile, K ? K : product.k, 0);
    fetch_b(b_held, b + product.b, tile, K ? K : product.k, 0);
    for (int place = group.first, done = 0; place <= last;) {
        BARRIER();
        deposit(a_slab, a_held, TILE_M, DEPTH, A_PITCH);
        deposit(b_slab, b_held, DEPTH, TILE_N, B_PITCH);
        BARRIER();
        done += DEPTH;
        if (done >= (K ? K : product.k)) {
            done = 0;
            product = next;
            next = products[min(++place + 1, last)];
        }
        if (place <= last) {
            fetch_a(a_held, a + product.a, tile, K ? K : product.k, done);
            fetch_b(b_held, b + product.b, tile, K ? K : product.k, done);
        }
        multiply_slabs(sums, a_slab + row_of_sum(0), b_slab + column_of_sum(0) * B_PITCH);
    }
    add_to_c(c + group.c, tile, alpha, sums, SUMS_M * SUMS_N);
}

#else

/* ---- Tensor cores: neighbouring blocks of C share A and B ---- */

#define WARP 32
#define SQUARE (SHARE_M * SHARE_N)
#define FRAGMENTS_M DIVIDE_UP(TILE_M, 8)
#define FRAGMENTS_N DIVIDE_UP(TILE_N, 8)
#define NO_K_BLOCK 0x7fffffff

/* mma() is a warp's mma.sync.m8n8k4 for one fragment of A, and m16n8k4 for two. */
#if !IS_CUDA
/* OpenCL has no such instruction. This stands in for it, so that all else here can be tested. Its
 * barriers need every warp, so idle ones take part with zeros. */
#define IDLE_WARPS_TAKE_PART 1
#define EXCHANGE_SIZE (3 * THREADS)

/* The layouts of the PTX manual, "Matrix Fragments for mma.m16n8k4", of which m8n8k4 has the upper
 * half. With g = lane / 4 and t = lane % 4: a_i is A(g + 8 i, t), b is B(t, g), and d_i is
 * D(g + 8 (i / 2), 2 t + i % 2). */
FUNCTION void mma(int fragments, double *d, const double *a, double b, IN_SHARED double *exchange) {
    IN_SHARED double(*a_matrix)[4] = (IN_SHARED double(*)[4])(exchange + THREAD / WARP * 3 * WARP);
    IN_SHARED double(*b_matrix)[8] = (IN_SHARED double(*)[8])(a_matrix + 16);
    const int g = THREAD % WARP / 4;
    const int t = THREAD % 4;
    BARRIER();
    for (int i = 0; i < fragments; i++) {
        a_matrix[g + 8 * i][t] = a[i];
    }
    b_matrix[t][g] = b;
    BARRIER();
    for (int i = 0; i < 2 * fragments; i++) {
        for (int l = 0; l < 4; l++) {
            d[i] += a_matrix[g + 8 * (i / 2)][l] * b_matrix[l][2 * t + i % 2];
        }
    }
}
#else
#define IDLE_WARPS_TAKE_PART 0
#define EXCHANGE_SIZE 1

FUNCTION void mma(int fragments, double *d, const double *a, double b, double *exchange) {
#if __CUDA_ARCH__ >= 900
    /* Only the larger shape reaches Hopper's full rate. */
    if (fragments == 2) {
        asm volatile("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 "
                     "{%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
                     : "+d"(d[0]), "+d"(d[1]), "+d"(d[2]), "+d"(d[3])
                     : "d"(a[0]), "d"(a[1]), "d"(b));
        return;
    }
#endif
    UNROLLED
    for (int i = 0; i < fragments; i++) {
        asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 "
                     "{%0, %1}, {%2}, {%3}, {%0, %1};"
                     : "+d"(d[2 * i]), "+d"(d[2 * i + 1])
                     : "d"(a[i]), "d"(b));
    }
}
#endif

/* A lane has two sums of each 8 x 8 piece of the tile, and the pieces go by columns. */
FUNCTION int row_of_sum(int i) {
    return THREAD % WARP / 4 + i / 2 % FRAGMENTS_M * 8;
}

FUNCTION int column_of_sum(int i) {
    return THREAD % 4 * 2 + i % 2 + i / 2 / FRAGMENTS_M * 8;
}

/* `a` and `b` point at the lane's element of the first fragment. */
FUNCTION void multiply_slabs(double *sums, const IN_SHARED double *a, const IN_SHARED double *b,
                             bool is_busy, IN_SHARED double *exchange) {
    UNROLLED
    for (int l = 0; l < DEPTH; l += 4) {
        double a_fragments[FRAGMENTS_M];
        UNROLLED
        for (int i = 0; i < FRAGMENTS_M; i++) {
            a_fragments[i] = is_busy ? a[8 * i + l * A_PITCH] : 0;
        }
        UNROLLED
        for (int j = 0; j < FRAGMENTS_N; j++) {
            const double b_fragment = is_busy ? b[l + 8 * j * B_PITCH] : 0;
            UNROLLED
            for (int i = 0; i < FRAGMENTS_M; i += 2) {
                mma(min(FRAGMENTS_M - i, 2), sums + 2 * (i + j * FRAGMENTS_M), a_fragments + i,
                    b_fragment, exchange);
            }
        }
    }
}

/* The groups of a square go through their terms together. Every thread follows all of them. */
typedef struct {
    int places[SQUARE], ends[SQUARE];
    Product heads[SQUARE];
} Walk;

/* One block of k: which groups have a product, and the blocks that the square's rows and columns use. */
typedef struct {
    unsigned groups, rows, columns;
    unsigned a[SHARE_M], b[SHARE_N];
} Step;

FUNCTION void look_ahead(Walk *walk, int i, const GLOBAL Product *RESTRICT products) {
    walk->heads[i].k_block = NO_K_BLOCK;
    if (walk->places[i] < walk->ends[i]) {
        walk->heads[i] = products[walk->places[i]++];
    }
}

FUNCTION void take_step(Step *step, Walk *walk, const GLOBAL Product *RESTRICT products) {
    int k_block = NO_K_BLOCK - 1;
    UNROLLED
    for (int i = 0; i < SQUARE; i++) {
        k_block = min(k_block, walk->heads[i].k_block);
    }
    step->groups = step->rows = step->columns = 0;
    UNROLLED
    for (int i = 0; i < SQUARE; i++) {
        if (walk->heads[i].k_block == k_block) {
            step->groups |= 1U << i;
            step->rows |= 1U << i % SHARE_M;
            step->columns |= 1U << i / SHARE_M;
            step->a[i % SHARE_M] = walk->heads[i].a;
            step->b[i / SHARE_M] = walk->heads[i].b;
            look_ahead(walk, i, products);
        }
    }
}

FUNCTION void fetch_step(double *a_held, double *b_held, const Step *step,
                         const GLOBAL double *RESTRICT a, const GLOBAL double *RESTRICT b,
                         Tile tile, int done) {
    UNROLLED
    for (int i = 0; i < SHARE_M; i++) {
        if (step->rows >> i & 1) {
            fetch_a(a_held + i * A_HELD, a + step->a[i], tile, K, done);
        }
    }
    UNROLLED
    for (int j = 0; j < SHARE_N; j++) {
        if (step->columns >> j & 1) {
            fetch_b(b_held + j * B_HELD, b + step->b[j], tile, K, done);
        }
    }
}

#define A_SLAB (A_PITCH * DEPTH)
#define B_SLAB (B_PITCH * FRAGMENTS_N * 8)

FUNCTION void deposit_step(IN_SHARED double *a_slabs, IN_SHARED double *b_slabs, const Step *step,
                           const double *a_held, const double *b_held) {
    UNROLLED
    for (int i = 0; i < SHARE_M; i++) {
        if (step->rows >> i & 1) {
            deposit(a_slabs + i * A_SLAB, a_held + i * A_HELD, TILE_M, DEPTH, A_PITCH);
        }
    }
    UNROLLED
    for (int j = 0; j < SHARE_N; j++) {
        if (step->columns >> j & 1) {
            deposit(b_slabs + j * B_SLAB, b_held + j * B_HELD, DEPTH, TILE_N, B_PITCH);
        }
    }
}

/* A work-group has a square of groups, by columns, and each warp owns the tile of one. A block of
 * A or B is loaded once for all warps that need it. A group without products fills a gap. */
STACK_KERNEL {
    const GLOBAL Product *products = AT(const Product, lists, products_at);
    const GLOBAL Group *groups = AT(const Group, lists, groups_at);
    SHARED double a_slabs[SHARE_M * A_SLAB];
    SHARED double b_slabs[SHARE_N * B_SLAB];
    SHARED double exchange[EXCHANGE_SIZE];
    const GLOBAL Group *square = groups + (unsigned)GROUP / TILES(tiles) * SQUARE;
    const Tile tile = tile_of(M, N, (unsigned)GROUP % TILES(tiles));
    const int warp = THREAD / WARP;
    const int major = THREAD % WARP / 4;
    const int minor = THREAD % 4;

    double sums[2 * FRAGMENTS_M * FRAGMENTS_N], a_held[SHARE_M * A_HELD], b_held[SHARE_N * B_HELD];
    UNROLLED
    for (int i = 0; i < 2 * FRAGMENTS_M * FRAGMENTS_N; i++) {
        sums[i] = 0;
    }
    Walk walk;
    UNROLLED
    for (int i = 0; i < SQUARE; i++) {
        walk.places[i] = square[i].first;
        walk.ends[i] = square[i].first + square[i].count;
        look_ahead(&walk, i, products);
    }
    Step step;
    take_step(&step, &walk, products);
    fetch_step(a_held, b_held, &step, a, b, tile, 0);
    for (int done = 0; step.groups;) {
        const bool is_busy = step.groups >> warp & 1;
        BARRIER();
        deposit_step(a_slabs, b_slabs, &step, a_held, b_held);
        BARRIER();
        done += DEPTH;
        if (done >= K) {
            done = 0;
            take_step(&step, &walk, products);
        }
        fetch_step(a_held, b_held, &step, a, b, tile, done);
        if (IDLE_WARPS_TAKE_PART || is_busy) {
            multiply_slabs(sums, a_slabs + warp % SHARE_M * A_SLAB + major + minor * A_PITCH,
                           b_slabs + warp / SHARE_M * B_SLAB + minor + major * B_PITCH, is_busy,
                           exchange);
        }
    }
    const Group own = square[warp];
    if (own.count > 0) {
        add_to_c(c + own.c, tile, alpha, sums, 2 * FRAGMENTS_M * FRAGMENTS_N);
    }
}

#endif
#endif
