/* Weft cannot see when a distribution ends, since its matrices keep it alive inside DBM. So an
 * entry stays until the next distribution at its address replaces it, as the heap's reuse of freed
 * memory soon brings about. */
#include "dbm/distributions.h"

#include <search.h>
#include <stdlib.h>

typedef struct {
    uintptr_t address;
    int communicator;
} KnownDistribution;

static void *entries;

static int compare_addresses(const void *first, const void *second) {
    const uintptr_t a = ((const KnownDistribution *)first)->address;
    const uintptr_t b = ((const KnownDistribution *)second)->address;
    return (a > b) - (a < b);
}

static KnownDistribution *entry_of(const DbmDistribution *distribution) {
    KnownDistribution **found =
        tfind(&(KnownDistribution){(uintptr_t)distribution, 0}, &entries, compare_addresses);
    return found ? *found : NULL;
}

bool distribution_note(const DbmDistribution *distribution, int communicator) {
    KnownDistribution *known = entry_of(distribution);
    KnownDistribution *entry = known ? known : malloc(sizeof *entry);
    if (!entry) {
        return false;
    }
    *entry = (KnownDistribution){(uintptr_t)distribution, communicator};
    if (!tsearch(entry, &entries, compare_addresses)) {
        free(entry);
        return false;
    }
    return true;
}

bool distribution_find(const DbmDistribution *distribution, int *communicator) {
    const KnownDistribution *entry = entry_of(distribution);
    *communicator = entry ? entry->communicator : 0;
    return entry;
}
