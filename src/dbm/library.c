#include "dbm/library.h"

#include "dropin/loader.h"

#include <stddef.h>

DbmLibrary dbm;

const char *library_find(void) {
    const struct {
        const char *name;
        void **place;
    } functions[] = {
        {"dbm_get_distribution", (void **)&dbm.get_distribution},
        {"dbm_distribution_row_dist", (void **)&dbm.distribution_row_dist},
        {"dbm_distribution_col_dist", (void **)&dbm.distribution_col_dist},
        {"dbm_get_row_sizes", (void **)&dbm.get_row_sizes},
        {"dbm_get_col_sizes", (void **)&dbm.get_col_sizes},
        {"dbm_get_num_blocks", (void **)&dbm.get_num_blocks},
        {"dbm_filter", (void **)&dbm.filter},
        {"dbm_reserve_blocks", (void **)&dbm.reserve_blocks},
        {"dbm_iterator_start", (void **)&dbm.iterator_start},
        {"dbm_iterator_blocks_left", (void **)&dbm.iterator_blocks_left},
        {"dbm_iterator_next_block", (void **)&dbm.iterator_next_block},
        {"dbm_iterator_stop", (void **)&dbm.iterator_stop},
    };
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
        *functions[i].place = loader_find_replaced(functions[i].name);
        if (!*functions[i].place) {
            return functions[i].name;
        }
    }
    return NULL;
}
