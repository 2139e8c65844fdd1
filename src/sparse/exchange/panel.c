/* A counting sort, in which each thread takes the labels of some rows. */
#include "sparse/exchange/panel.h"

#include "sparse/matrix/shares.h"

#include <string.h>

typedef struct {
    Panel *panel;
    const Arrivals *arrivals;
    IndexSet own;
    int first_free, first_summed;
    bool free_is_row;
} Indexing;

static inline int free_of(const Indexing *indexing, const Label *label) {
    return index_set_number(&indexing->own, label->free) - indexing->first_free;
}

static inline int row_of(const Indexing *indexing, const Label *label) {
    return indexing->free_is_row ? free_of(indexing, label)
                                 : label->summed - indexing->first_summed;
}

/* With `places`, puts each block at its row's cursor; without, counts the rows. */
static inline __attribute__((always_inline)) void visit_labels(Indexing indexing, Range rows,
                                                               bool places) {
    const Panel panel = *indexing.panel;
    const Loads loads = indexing.arrivals->loads;
    for (const Load *load = loads.begin; load < loads.end; load++) {
        const char *message = indexing.arrivals->messages[load - loads.begin];
        const Label *label = (const Label *)message;
        const Label *end = label + load->blocks;
        for (; label < end; label++) {
            const int row = row_of(&indexing, label);
            if (row < rows.begin || row >= rows.end) {
                continue;
            }
            if (places) {
                const int column = indexing.free_is_row ? label->summed - indexing.first_summed
                                                        : free_of(&indexing, label);
                // NOLINTNEXTLINE(performance-no-int-to-ptr): a block may lie outside its message
                char *values = (char *)((intptr_t)message + label->offset);
                panel.blocks[panel.starts[row + 1]++] = (Block){column, {label->norm}, values};
            } else {
                panel.starts[row + 2]++;
            }
        }
    }
}

static void count_rows(const void *user, int share, int shares) {
    const Indexing *indexing = user;
    visit_labels(*indexing, share_of(indexing->panel->row_count, share, shares), false);
}

static void place_blocks(const void *user, int share, int shares) {
    const Indexing *indexing = user;
    visit_labels(*indexing, share_of(indexing->panel->row_count, share, shares), true);
}

static void merge_messages(const void *user, int share, int shares) {
    const Indexing *indexing = user;
    const Panel *panel = indexing->panel;
    const Range rows = share_of(panel->row_count, share, shares);
    for (const int *start = panel->starts + rows.begin; start < panel->starts + rows.end; start++) {
        blocks_merge_runs(panel->blocks + *start, start[1] - *start,
                          indexing->arrivals->spare + *start);
    }
}

void panel_index(Panel *panel, const Product *product, int input, const Scope *scope,
                 const Arrivals *arrivals) {
    const Indexing indexing = {panel,
                               arrivals,
                               product->own[input],
                               scope->first[input],
                               scope->first[SUMMED],
                               .free_is_row = input == INPUT_A};
    const int rows = panel->row_count = scope->count[input == INPUT_A ? ROWS : SUMMED];
    int64_t blocks = 0;
    panel->bytes = 0;
    for (const Load *load = arrivals->loads.begin; load < arrivals->loads.end; load++) {
        blocks += load->blocks;
        panel->bytes += load->bytes;
    }
    const int shares = threads_for_blocks(product->context, blocks, 0);
    memset(panel->starts, 0, sizeof(int) * ((size_t)rows + 2));
    each_share(product->context, shares, count_rows, &indexing);
    for (int row = 0; row < rows; row++) {
        panel->starts[row + 2] += panel->starts[row + 1];
    }
    each_share(product->context, shares, place_blocks, &indexing);
    if (arrivals->loads.end - arrivals->loads.begin > 1) {
        each_share(product->context, shares, merge_messages, &indexing);
    }
}
