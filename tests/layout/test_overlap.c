/* Axes, overlaps and the sizes of bands, against distributing the indices one at a time. */
#include "layout/band.h"
#include "support/owners.h"

enum { MOST_EXTENT = 600, CASES = 20000 };

typedef struct {
    int owners[MOST_EXTENT];
    int64_t locals[MOST_EXTENT];
} Owners;

static void check_axis(const Axis *axis, const Owners *known) {
    int64_t counts[16] = {0};
    for (int64_t index = 0; index < axis->extent; index++) {
        const int other = random_below(axis->parts);
        EXPECT_EQUAL(axis_owner(axis, index), known->owners[index]);
        EXPECT_EQUAL(axis_global(axis, known->owners[index], known->locals[index]), index);
        EXPECT_EQUAL(axis_count_below(axis, other, index), counts[other]);
        counts[known->owners[index]]++;
    }
    int64_t least = INT64_MAX;
    int64_t most = 0;
    for (int part = 0; part < axis->parts; part++) {
        least = counts[part] < least ? counts[part] : least;
        most = counts[part] > most ? counts[part] : most;
    }
    EXPECT_EQUAL(axis_smallest_count(axis), least);
    EXPECT_EQUAL(axis_largest_count(axis), most);

    const int64_t offset = random_between(0, axis->extent);
    const Axis slice = axis_slice(axis, offset, random_between(0, axis->extent - offset));
    for (int64_t index = 0; index < slice.extent; index++) {
        EXPECT_EQUAL(axis_owner(&slice, index), known->owners[offset + index]);
    }
}

static void check_overlap(const Axis axes[2], const Owners known[2]) {
    const int parts[2] = {random_below(axes[SOURCE].parts), random_below(axes[TARGET].parts)};
    const int64_t begin = one_in(2) ? 0 : random_between(0, axes->extent);
    const Range range = {begin, one_in(2) ? axes->extent : random_between(begin, axes->extent)};
    const Numbering source = {one_in(3), random_between(0, 5)};
    const Numbering target = {one_in(3), random_between(0, 5)};
    int64_t shared[MOST_EXTENT];
    int64_t count = 0;
    for (int64_t index = range.begin; index < range.end; index++) {
        if (known[SOURCE].owners[index] == parts[SOURCE] &&
            known[TARGET].owners[index] == parts[TARGET]) {
            shared[count++] = index;
        }
    }
    const Overlap overlap = overlap_make(axes, parts[SOURCE], parts[TARGET], range);
    EXPECT_EQUAL(overlap.count, count);

    Run runs[5];
    RunList list = {.runs = runs};
    RunWalk walk = run_walk_start(axes, &overlap, source, target);
    int64_t seen = 0;
    while (run_walk_next(&walk, &list, (int)random_between(1, 5))) {
        for (const Run *run = runs; run < runs + list.count; run++) {
            for (int64_t i = 0; i < run->length; i++, seen++) {
                EXPECT(seen < count);
                EXPECT_EQUAL(run->from + i,
                             source.packed ? seen
                                           : known[SOURCE].locals[shared[seen]] - source.origin);
                EXPECT_EQUAL(run->to + i, target.packed
                                              ? seen
                                              : known[TARGET].locals[shared[seen]] - target.origin);
            }
        }
    }
    EXPECT_EQUAL(seen, count);
}

static void check_band_count(void) {
    enum { MOST = 200 };
    Axis axes[2][2];
    Overlap overlaps[2];
    bool is_shared[2][MOST] = {0};
    for (int d = 0; d < 2; d++) {
        const int64_t extent = random_between(1, MOST);
        const int64_t block = random_between(1, 4);
        Owners known[2];
        for (int side = SOURCE; side <= TARGET; side++) {
            axes[d][side] = random_axis(extent, (int)random_between(1, 3), block);
            distribute(&axes[d][side], known[side].owners, known[side].locals);
        }
        const int64_t begin = random_between(0, extent / 2);
        const Range range = {begin, random_between(begin + 1, extent)};
        const int parts[2] = {known[SOURCE].owners[range.end - 1],
                              known[TARGET].owners[range.end - 1]};
        overlaps[d] = overlap_make(axes[d], parts[SOURCE], parts[TARGET], range);
        for (int64_t index = range.begin; index < range.end; index++) {
            is_shared[d][index] = known[SOURCE].owners[index] == parts[SOURCE] &&
                                  known[TARGET].owners[index] == parts[TARGET];
        }
    }
    const int64_t least = random_between(-MOST, MOST / 2);
    const Band band = {true, .least = least, .most = least + random_between(-1, MOST)};
    int64_t count = 0;
    for (int i = 0; i < MOST; i++) {
        for (int j = 0; is_shared[0][i] && j < MOST; j++) {
            count += is_shared[1][j] && i - j >= band.least && i - j <= band.most;
        }
    }
    EXPECT(band_count(&band, (const Axis(*)[2])axes, overlaps) == (double)count);
}

/* On 2 x 3, each pair of a grid row and a grid column shares exactly one class in six. */
static void check_classes_of_a_huge_axis(void) {
    const int64_t extent = (int64_t)6 << 37;
    for (int64_t block = 1; block <= 64; block *= 8) {
        const Axis axes[2] = {axis_make(extent, block, block, 0, 2),
                              axis_make(extent, block, block, 0, 3)};
        for (int fine = 0; fine < 6; fine++) {
            const Overlap overlap = overlap_make(axes, fine % 2, fine % 3, (Range){0, extent});
            EXPECT_EQUAL(overlap.count, extent / 6);
            Run runs[2];
            RunWalk walk = run_walk_start(axes, &overlap, (Numbering){0}, (Numbering){0});
            EXPECT(run_walk_next(&walk, &(RunList){.runs = runs}, 2));
            EXPECT_EQUAL(runs[1].from, (fine + 6) / 2 * block);
            EXPECT_EQUAL(runs[1].to, (fine + 6) / 3 * block);
            EXPECT_EQUAL(runs[1].length, block);
        }
    }
}

int main(void) {
    for (int seed = 0; seed < CASES; seed++) {
        random_seed((uint64_t)seed);
        expect_context("seed %d", seed);
        const int64_t extent = random_between(0, one_in(2) ? 30 : MOST_EXTENT);
        const int64_t block = random_between(1, 6);
        Axis axes[2];
        Owners known[2] = {0};
        for (int side = SOURCE; side <= TARGET; side++) {
            axes[side] = random_axis(extent, (int)random_between(1, one_in(2) ? 4 : 12), block);
            distribute(&axes[side], known[side].owners, known[side].locals);
            check_axis(&axes[side], &known[side]);
        }
        for (int repeat = 0; repeat < 4; repeat++) {
            check_overlap(axes, known);
        }
        check_band_count();
    }
    check_classes_of_a_huge_axis();
    return 0;
}
