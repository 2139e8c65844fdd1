#include "base/index_set.h"

IndexSet index_set_lay_out(Bump *bump, int range, uint64_t *words) {
    return (IndexSet){range, 0, words, bump_take(bump, bits_words(range), sizeof(int))};
}

void index_set_count(IndexSet *set) {
    set->count = 0;
    for (int64_t word = 0; word < bits_words(set->range); word++) {
        set->before[word] = set->count;
        set->count += set->words[word] ? __builtin_popcountll(set->words[word]) : 0;
    }
}

int index_set_member(const IndexSet *set, int64_t number) {
    if (number >= set->count) {
        return set->range;
    }
    const int word = count_below(set->before, (int)bits_words(set->range), number + 1) - 1;
    uint64_t bits = set->words[word];
    for (int64_t skipped = set->before[word]; skipped < number; skipped++) {
        bits_pop(&bits);
    }
    return word * 64 + bits_pop(&bits);
}
