/* The two functions of DBM's that are replaced. One only listens. */
#include "dbm/distributions.h"
#include "dbm/library.h"
#include "dropin/launcher.h"
#include "dropin/routine_table.h"

const char *routine_idle_words(void) {
    return "no call of dbm_multiply was served";
}

static Routine routine = {"dbm_multiply", .family = "dbm"};

void dbm_distribution_new(DbmDistribution **distribution, int communicator, int rows, int columns,
                          const int *row_owners, const int *column_owners) {
    static void *replaced;
    DBM_POINTER(distribution_new) = NULL;
    *(void **)&distribution_new = routine_replaced("dbm_distribution_new", &replaced);
    distribution_new(distribution, communicator, rows, columns, row_owners, column_owners);
    /* A rank that went on without the note would leave the others alone in Weft's multiply. */
    if (!distribution_note(*distribution, communicator)) {
        launcher_abort("dbm_distribution_new: out of memory");
    }
}

void dbm_multiply(bool transposes_a, bool transposes_b, double alpha, const DbmMatrix *a,
                  const DbmMatrix *b, double beta, DbmMatrix *c, bool retains_sparsity,
                  double filter_eps, int64_t *flops) {
    Call call = {routine.name,
                 {{(void *)a, .op = transposes_a ? WEFT_OP_T : WEFT_OP_N},
                  {(void *)b, .op = transposes_b ? WEFT_OP_T : WEFT_OP_N},
                  {c, .op = WEFT_OP_N}},
                 alpha,
                 beta,
                 filter_eps,
                 .retains_sparsity = retains_sparsity};
    const bool is_chosen = routine_enter(&routine);
    const char *obstacle = is_chosen ? recognise_call(&call) : NULL;
    if (obstacle) {
        call_warn_once(&call, "DBM", obstacle);
    }
    if (is_chosen && !obstacle) {
        const int64_t counted = serve_call(&call);
        if (flops) {
            *flops = counted;
        }
    } else {
        static void *replaced;
        DBM_POINTER(multiply) = NULL;
        *(void **)&multiply = routine_replaced("dbm_multiply", &replaced);
        multiply(transposes_a, transposes_b, alpha, a, b, beta, c, retains_sparsity, filter_eps,
                 flops);
    }
    routine_leave(&routine, is_chosen && !obstacle);
}
