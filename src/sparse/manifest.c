#include "sparse/manifest.h"

#include "base/integers.h"

#include <stdlib.h>

static int64_t count_legs(const Product *product, int input) {
    return saturating_product((int64_t)product->windows[input] * product->windows[SUMMED],
                              product->classes.count);
}

static int64_t leg_number(const Product *product, int64_t window, int64_t summed_window,
                          int fine_class) {
    return (window * product->windows[SUMMED] + summed_window) * product->classes.count +
           fine_class;
}

static int parts_of_c(const Product *product, int input) {
    return product->c->grid->map.shape[input];
}

int64_t manifest_bytes(const Product *product, int input) {
    const int64_t tables = parts_of_c(product, input) + 1 + product->context->team.ranks;
    return saturating_product(count_legs(product, input), tables * (int64_t)sizeof(Load));
}

static void count_own_blocks(Manifest *manifest, const Product *product, int input) {
    const weft_sparse *matrix = product->inputs[input].matrix;
    const bool free_is_row = free_dimension(product, input) == ROWS;
    const int *owners = product->blockings[input]->owners;
    const int span = (int)product->spans[input];
    const int summed_span = (int)product->spans[SUMMED];
    for (int row = 0; row < sparse_row_count(matrix); row++) {
        const int global_row = matrix->blockings[ROWS].own[row];
        for (int place = 0; place < matrix->rows[row].count; place++) {
            const int column = matrix->rows[row].blocks[place].column;
            const int free = free_is_row ? global_row : column;
            const int summed = free_is_row ? column : global_row;
            const int64_t bytes = sparse_block_bytes(matrix, row, column);
            Load *load = &manifest->sent[owners[free] * manifest->legs +
                                         leg_number(product, free / span, summed / summed_span,
                                                    product->classes.class_of[summed])];
            load->blocks += bytes > 0;
            load->bytes += aligned_block_bytes(bytes);
        }
    }
}

Load manifest_load(const Manifest *manifest, const Product *product, int input, const Tick *tick,
                   int sender, int receiver) {
    int position[2];
    if (!grid_position(&product->c->grid->map, receiver, position)) {
        return (Load){0, 0};
    }
    const int64_t leg = leg_number(product, tick->windows[input], tick->windows[SUMMED],
                                   product_class(product, position, tick->turn));
    return sender == product->context->team.rank
               ? manifest->sent[position[input] * manifest->legs + leg]
               : manifest->received[sender * manifest->legs + leg];
}

static void include_tick(Manifest *manifest, const Product *product, int input, const Tick *tick) {
    const Team *team = &product->context->team;
    Peaks now = {0};
    for (int peer = 0; peer < team->ranks; peer++) {
        const Load in = manifest_load(manifest, product, input, tick, peer, team->rank);
        const Load out = manifest_load(manifest, product, input, tick, team->rank, peer);
        now.blocks += in.blocks;
        if (peer == team->rank) {
            now.own = label_bytes(in) + (stays_in_place(product, input, true) ? 0 : in.bytes);
        } else {
            now.inbox +=
                context_is_neighbour(product->context, peer) ? 0 : label_bytes(in) + in.bytes;
            now.outbox += label_bytes(out) + out.bytes;
        }
    }
    const Peaks before = manifest->peaks;
    manifest->peaks = (Peaks){larger(before.outbox, now.outbox), larger(before.inbox, now.inbox),
                              larger(before.own, now.own), larger(before.blocks, now.blocks)};
}

static void trade(Manifest *manifest, const Product *product, int input, int *scratch) {
    enum { NUMBERS = sizeof(Load) / sizeof(int64_t) };
    const Team *team = &product->context->team;
    const int count = (int)manifest->legs * NUMBERS;
    for (int rank = 0; rank < team->ranks; rank++) {
        int position[2];
        const bool inside = grid_position(&product->c->grid->map, rank, position);
        scratch[rank] = (inside ? position[input] : parts_of_c(product, input)) * count;
    }
    team_deal(team, &manifest->sent->blocks, scratch, count, &manifest->received->blocks,
              scratch + team->ranks);
}

weft_status manifest_make(Manifest *manifest, const Product *product, int input) {
    const Team *team = &product->context->team;
    const int64_t legs = count_legs(product, input);
    *manifest =
        (Manifest){.legs = legs,
                   .sent = calloc((size_t)(legs * (parts_of_c(product, input) + 1)), sizeof(Load)),
                   .received = calloc((size_t)(legs * team->ranks), sizeof(Load))};
    int *scratch = calloc((size_t)team->ranks, 3 * sizeof(int));
    const weft_status status = team_agree(team, manifest->sent && manifest->received && scratch
                                                    ? WEFT_OK
                                                    : sparse_out_of_memory(product->c));
    if (status == WEFT_OK) {
        count_own_blocks(manifest, product, input);
        trade(manifest, product, input, scratch);
        for (int64_t leg = 0; leg < legs; leg++) {
            Tick tick = {.turn = (int)(leg % product->classes.count)};
            tick.windows[SUMMED] = (int)(leg / product->classes.count % product->windows[SUMMED]);
            tick.windows[input] = (int)(leg / product->classes.count / product->windows[SUMMED]);
            include_tick(manifest, product, input, &tick);
        }
    }
    free(scratch);
    return status;
}

void manifest_free(Manifest *manifest) {
    free(manifest->sent);
    free(manifest->received);
    *manifest = (Manifest){0};
}
