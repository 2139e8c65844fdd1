#include "sparse/local/pairs.h"

#include <string.h>

/* Up to so many pairs are sorted by insertion, and more by digits of at most so many bits. */
enum { FEW_PAIRS = 12, WIDEST_DIGIT = 10 };

static void sort_by_insertion(Pair *pairs, int count) {
    for (int sorted = 1; sorted < count; sorted++) {
        const Pair pair = pairs[sorted];
        int place = sorted;
        for (; place > 0 && pairs[place - 1].column > pair.column; place--) {
            pairs[place] = pairs[place - 1];
        }
        pairs[place] = pair;
    }
}

static void sort_by_digit(const Pair *restrict pairs, Pair *restrict sorted, int count,
                          int first_column, int shift, int bits) {
    int starts[1 << WIDEST_DIGIT];
    const int mask = (1 << bits) - 1;
    memset(starts, 0, sizeof(int) << bits);
    for (int i = 0; i < count; i++) {
        starts[(pairs[i].column - first_column) >> shift & mask]++;
    }
    for (int digit = 0, start = 0; digit <= mask; digit++) {
        const int next = start + starts[digit];
        starts[digit] = start;
        start = next;
    }
    for (int i = 0; i < count; i++) {
        sorted[starts[(pairs[i].column - first_column) >> shift & mask]++] = pairs[i];
    }
}

static int bits_for(int64_t value) {
    return 64 - __builtin_clzll((uint64_t)value | 1);
}

/* A digit has about as many values as there are pairs. */
void pairs_sort(PairList *list, int count, Range columns) {
    if (count <= FEW_PAIRS) {
        sort_by_insertion(list->pairs, count);
        return;
    }
    const int bits = bits_for(columns.end - 1 - columns.begin);
    const int widest = (int)smaller(bits_for(count) + 1, WIDEST_DIGIT);
    const int digits = (bits + widest - 1) / widest;
    const int each = (bits + digits - 1) / digits;
    for (int shift = 0; shift < bits; shift += each) {
        sort_by_digit(list->pairs, list->spare, count, (int)columns.begin, shift, each);
        *list = (PairList){list->spare, list->pairs};
    }
}
