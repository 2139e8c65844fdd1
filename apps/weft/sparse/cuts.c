#include "sparse/cuts.h"

#include "job/block_sizes.h"

#include <math.h>
#include <stdlib.h>

double cut_count(const Job *job, int size) {
    const cJSON *list = job->block_sizes[size];
    const cJSON *entry = first_size(list);
    double entries = 0;
    double period = 0;
    do {
        entries++;
        period += size_in(entry);
        entry = entry_after(list, entry);
    } while (entry != first_size(list));
    const double periods = fmax(ceil((double)job->sizes[size] / period) - 1, 0);
    int64_t rest = 0;
    for (int64_t done = (int64_t)(periods * period); done < job->sizes[size]; rest++) {
        done += size_in(entry);
        entry = entry_after(list, entry);
    }
    return periods * entries + (double)rest;
}

Cut cut_make(const Job *job, int size) {
    const int count = (int)cut_count(job, size);
    const Cut cut = {count, allocate((size_t)count, sizeof(int)),
                     allocate((size_t)count + 1, sizeof(int64_t))};
    const cJSON *entry = first_size(job->block_sizes[size]);
    for (int block = 0; block < count;
         block++, entry = entry_after(job->block_sizes[size], entry)) {
        const int64_t left = job->sizes[size] - cut.starts[block];
        cut.sizes[block] = size_in(entry) < left ? size_in(entry) : (int)left;
        cut.starts[block + 1] = cut.starts[block] + cut.sizes[block];
    }
    return cut;
}

void cut_free(Cut *cut) {
    free(cut->sizes);
    free(cut->starts);
}

int *cut_owners(const Cut *cut, int parts) {
    int *owners = allocate((size_t)cut->count, sizeof *owners);
    return or_abort(weft_sparse_balance(cut->count, cut->sizes, parts, owners) == WEFT_OK ? owners
                                                                                          : NULL);
}
