/* CP2K's DBM, from libcp2k.so. */
#include "sparse/dbm.h"
#include "entrant.h"

#include <dlfcn.h>

static DbmCall call;

static struct {
    void (*start)(void **iterator, const void *matrix);
    bool (*has_more)(const void *iterator);
    void (*next)(void *iterator, int *row, int *column, double **values, int *rows, int *columns);
    void (*stop)(void *iterator);
} iteration;

static Outcome open_dbm(Case *run, char **paths) {
    static DbmLibrary library;
    CHECK(dbm_check_job(run->job));
    CHECK(find_symbols(paths[0], (Symbol[]){{"dbm_iterator_start", &iteration.start},
                                            {"dbm_iterator_blocks_left", &iteration.has_more},
                                            {"dbm_iterator_next_block", &iteration.next},
                                            {"dbm_iterator_stop", &iteration.stop},
                                            {0}}));
    if (!dbm_find(dlopen(paths[0], RTLD_LAZY | RTLD_LOCAL), &library)) {
        return FAILURE(NO_RESOURCE, "cannot load %s", dlerror());
    }
    dbm_open(&call, &library, &run->sparse, run->ranks);
    return SUCCESS;
}

static Outcome reset_dbm(const Case *run) {
    (void)run;
    dbm_reset_c(&call);
    return SUCCESS;
}

static Outcome call_dbm(const Case *run) {
    (void)run;
    dbm_run(&call);
    return SUCCESS;
}

/* DBM deals the blocks among the threads of a parallel region. */
static Outcome digest_dbm(const Case *run, Digest *digest) {
#pragma omp parallel
#pragma omp critical
    {
        void *iterator = NULL;
        for (iteration.start(&iterator, call.matrices[C]); iteration.has_more(iterator);) {
            int place[2];
            int shape[2];
            double *values = NULL;
            iteration.next(iterator, &place[ROW], &place[COLUMN], &values, &shape[ROW],
                           &shape[COLUMN]);
            digest_block(digest, &run->sparse, place[ROW], place[COLUMN], values);
        }
        iteration.stop(iterator);
    }
    return SUCCESS;
}

const Entrant dbm_entrant = {"dbm", 1, open_dbm, reset_dbm, call_dbm, .finish = digest_dbm};
