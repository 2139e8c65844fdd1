#include "dbm/library.h"

#include "dropin/loader.h"

#include <stddef.h>

DbmLibrary dbm;

const char *library_find(void) {
    const struct {
        const char *name;
        void **place;
    } functions[] = {
        {"dbm_get_distribution", (void **)&dbm.distribution},
        {"dbm_distribution_row_dist", (void **)&dbm.owners[0]},
        {"dbm_distribution_col_dist", (void **)&dbm.owners[1]},
        {"dbm_get_row_sizes", (void **)&dbm.sizes[0]},
        {"dbm_get_col_sizes", (void **)&dbm.sizes[1]},
        {"dbm_get_num_blocks", (void **)&dbm.block_count},
        {"dbm_filter", (void **)&dbm.filter},
        {"dbm_reserve_blocks", (void **)&dbm.reserve},
        {"dbm_iterator_start", (void **)&dbm.start},
        {"dbm_iterator_blocks_left", (void **)&dbm.has_next},
        {"dbm_iterator_next_block", (void **)&dbm.next},
        {"dbm_iterator_stop", (void **)&dbm.stop},
    };
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
        *functions[i].place = loader_find_replaced(functions[i].name);
        if (!*functions[i].place) {
            return functions[i].name;
        }
    }
    return NULL;
}
