/* The two functions of DBM's that are replaced. One only listens. */
#include "dbm/distributions.h"
#include "dbm/multiply.h"
#include "dbm/recognise.h"
#include "dropin/launcher.h"
#include "dropin/routine_table.h"

const char routine_idle_words[] = "no call of dbm_multiply was served";

static Routine chosen = {"dbm_multiply", "dbm", .is_declined = false};
static Routine declined = {"dbm_multiply", "dbm", .is_declined = true};

const char *call_name(const Call *call) {
    (void)call;
    return chosen.name;
}

void call_end_program(const Call *call) {
    MPI_Abort(call->operands[C].communicator, 1);
}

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

static void warn_once(const char *cause) {
    static bool has_warned;
    if (!has_warned && launcher_rank() == 0) {
        fprintf(stderr, "weft: warning: dbm_multiply is left to DBM: %s\n", cause);
    }
    has_warned = true;
}

void dbm_multiply(bool transposes_a, bool transposes_b, double alpha, const DbmMatrix *a,
                  const DbmMatrix *b, double beta, DbmMatrix *c, bool retains_sparsity,
                  double filter_eps, int64_t *flops) {
    Call call = {{{a, .op = transposes_a ? WEFT_OP_T : WEFT_OP_N},
                  {b, .op = transposes_b ? WEFT_OP_T : WEFT_OP_N},
                  {c, .op = WEFT_OP_N}},
                 alpha,
                 beta,
                 filter_eps,
                 retains_sparsity};
    const char *cause = routine_is_served(&chosen) ? call_recognise(&call) : NULL;
    if (cause) {
        warn_once(cause);
    }
    Routine *routine = cause ? &declined : &chosen;
    if (routine_enter(routine)) {
        const int64_t counted = call_multiply(&call);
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
    routine_leave(routine);
}
