#include "backend/device/stack_tiling.h"

#include "base/element.h"
#include "base/integers.h"

#include <stdio.h>

extern const char kernel_text_stacks[];

enum {
    WARP = 32,
    MOST_USUAL_THREADS = 256,
    /* CUDA allows no more without asking for it at each launch. */
    MOST_LOCAL_BYTES = 48 << 10,
    MIXED_DEPTH = 8,
    /* Multiply-adds in a loop's body, beyond which it outgrows the instruction cache. */
    LONGEST_BODY = 512,
    /* An mma instruction takes 8 x 4 of A and 4 x 8 of B. */
    MMA_EDGE = 8,
    MMA_DEPTH = 4,
    /* A warp's sums then take 64 registers. */
    LARGEST_MMA_TILE = 32,
};

/* The least length of the fewest pieces, none longer than `most`, that cover a size. */
static int even_piece(int64_t size, int64_t most) {
    return (int)divide_up(size, larger(divide_up(size, most), 1));
}

static int64_t sums_of_thread(const Tiling *tiling) {
    return divide_up(tiling->tile_m, tiling->threads_m) *
           divide_up(tiling->tile_n, tiling->threads / tiling->threads_m);
}

/* For each k a thread reads its rows of A and its columns of B, and multiplies all pairs. */
static int64_t instructions_per_term(const Tiling *tiling) {
    return divide_up(tiling->tile_m, tiling->threads_m) +
           divide_up(tiling->tile_n, tiling->threads / tiling->threads_m) + sums_of_thread(tiling);
}

/* Among equals, more threads along a column make C's stores wider. */
static void arrange_threads(Tiling *tiling, int threads) {
    tiling->threads = threads;
    tiling->threads_m = 1;
    for (Tiling trial = *tiling; trial.threads_m <= threads; trial.threads_m++) {
        if (threads % trial.threads_m == 0 &&
            instructions_per_term(&trial) <= instructions_per_term(tiling)) {
            *tiling = trial;
        }
    }
}

/* How many elements fit so many pairs of registers. Narrow ones need as many addresses. */
static int64_t in_registers(weft_type type, int64_t pairs) {
    return pairs * 8 / larger(elements[type].bytes, 8);
}

/* The fewest threads that can hold the tile: the more sums each has, the less it reads for one. */
static void choose_threads(Tiling *tiling, const StackSettings *settings,
                           const DeviceFacts *facts) {
    const int most_threads = facts->most_threads;
    arrange_threads(
        tiling, (int)(settings->threads ? settings->threads : smaller(facts->lanes, most_threads)));
    while (!settings->threads &&
           2L * tiling->threads <= smaller(most_threads, MOST_USUAL_THREADS) &&
           sums_of_thread(tiling) > in_registers(tiling->type, settings->sums)) {
        arrange_threads(tiling, 2 * tiling->threads);
    }
    tiling->threads_m = settings->threads_m ? (int)settings->threads_m : tiling->threads_m;
}

static int64_t local_bytes(const Tiling *tiling) {
    const int64_t depth = tiling->depth;
    if (tiling->share_m) {
        const int64_t a = (round_up(tiling->tile_m, MMA_EDGE) + 4) * depth;
        const int64_t b = (depth | 4) * round_up(tiling->tile_n, MMA_EDGE);
        return (tiling->share_m * a + tiling->share_n * b + 3L * tiling->threads) * 8;
    }
    const int64_t a = tiling->tile_m * depth + tiling->threads_m;
    const int64_t b = (depth | 1) * round_up(tiling->tile_n, tiling->threads / tiling->threads_m);
    return (a + b) * elements[tiling->type].bytes;
}

/* As deep as registers and local memory allow, in slabs that divide k evenly. */
static void choose_depth(Tiling *tiling, const StackSettings *settings, int64_t room) {
    const int unit = tiling->share_m ? MMA_DEPTH : 1;
    const int64_t units = divide_up(tiling->k ? tiling->k : MIXED_DEPTH, unit);
    const int64_t edges =
        tiling->tile_m * larger(tiling->share_m, 1) + tiling->tile_n * larger(tiling->share_n, 1);
    int64_t most = in_registers(tiling->type, settings->held) * tiling->threads / edges / unit;
    do {
        tiling->depth = settings->depth ? (int)round_up(settings->depth, unit)
                                        : unit * even_piece(units, larger(most, 1));
    } while (local_bytes(tiling) > room && --most > 0);
}

bool tiling_choose(Tiling *tiling, weft_type type, int m, int n, int k,
                   const StackSettings *settings, const DeviceFacts *facts) {
    /* On OpenCL, which has no architecture, the instruction is emulated. */
    const bool has_mma = facts->architecture == 0 || facts->architecture >= 80;
    const bool uses_mma = settings->tensor && has_mma && type == WEFT_FLOAT64 &&
                          smaller(m, n) >= MMA_EDGE && k >= MMA_DEPTH;
    const int64_t edge = uses_mma ? smaller(settings->tile, LARGEST_MMA_TILE) : settings->tile;
    const int64_t room = smaller(facts->shared_bytes, MOST_LOCAL_BYTES);
    *tiling = (Tiling){type,
                       m,
                       n,
                       k,
                       .tile_m = m ? even_piece(m, edge) : (int)settings->mixed_tile,
                       .tile_n = n ? even_piece(n, edge) : (int)settings->mixed_tile};
    if (uses_mma) {
        tiling->share_m = (int)settings->share_m;
        tiling->share_n = (int)settings->share_n;
        tiling->threads = tiling->threads_m = WARP * tiling->share_m * tiling->share_n;
    } else {
        choose_threads(tiling, settings, facts);
    }
    choose_depth(tiling, settings, room);
    const int usual_unroll =
        even_piece(tiling->depth, larger(LONGEST_BODY / sums_of_thread(tiling), 1));
    tiling->unroll = settings->unroll      ? (int)settings->unroll
                     : facts->is_processor ? 0
                                           : usual_unroll;
    return tiling->threads <= facts->most_threads && local_bytes(tiling) <= room;
}

Tiling tiling_for_moves(weft_type type, const DeviceFacts *facts) {
    return (Tiling){type, .threads = (int)smaller(facts->most_threads, 4L * WARP)};
}

int tiling_count_tiles(const Tiling *tiling, int m, int n) {
    return (int)(divide_up(m, tiling->tile_m) * divide_up(n, tiling->tile_n));
}

KernelRecipe tiling_recipe(const Tiling *tiling, char definitions[TILING_TEXT_BYTES]) {
    snprintf(definitions, TILING_TEXT_BYTES,
             "#define M %d\n#define N %d\n#define K %d\n#define TILE_M %d\n#define TILE_N %d\n"
             "#define DEPTH %d\n#define THREADS %d\n#define THREADS_M %d\n#define UNROLL_K %d\n"
             "#define SHARE_M %d\n#define SHARE_N %d\n",
             tiling->m, tiling->n, tiling->k, tiling->tile_m, tiling->tile_n, tiling->depth,
             tiling->threads, tiling->threads_m, tiling->unroll, tiling->share_m, tiling->share_n);
    return (KernelRecipe){kernel_text_stacks, tiling->tile_m ? "multiply_stack" : "move_blocks",
                          tiling->type, definitions};
}
