/* The one procedure of DBCSR's that is replaced. */
#include "dbcsr/library.h"
#include "dropin/routine_table.h"

const char *routine_idle_words(void) {
    return "no call of dbcsr_multiply was served";
}

static Routine routine = {"dbcsr_multiply", .family = "dbcsr"};

/* Limits and the like are everyday matters, so only what would puzzle a user draws a warning. */
static bool try_to_serve(Call *call, const Limits limits[SIZES], int64_t *flops) {
    const char *obstacle = library_obstacle();
    if (!obstacle && !recognise_call(call, limits)) {
        return false;
    }
    obstacle = obstacle ? obstacle : call_obstacle(call);
    if (obstacle) {
        call_warn_once(call, "DBCSR", obstacle);
    }
    return !obstacle && serve_call(call, flops);
}

/* Not toupper, which depends on the program's locale. */
static weft_op op_of(const char *letter) {
    return (weft_op)(*letter & ~0x20);
}

void dbcsr_multiply_d(DBCSR_MULTIPLY_PARAMETERS) {
    Call call = {routine.name,
                 {{a, .op = op_of(op_a)}, {b, .op = op_of(op_b)}, {c, .op = WEFT_OP_N}},
                 *alpha,
                 *beta,
                 filter_eps ? *filter_eps : 0,
                 .retains_sparsity = retains_sparsity && *retains_sparsity};
    const Limits limits[] = {{first_row, last_row}, {first_column, last_column}, {first_k, last_k}};
    const bool is_served = routine_enter(&routine) && try_to_serve(&call, limits, flops);
    if (!is_served) {
        static void *replaced;
        DBCSR_POINTER(multiply_d) = NULL;
        *(void **)&multiply_d = routine_replaced(DBCSR_PREFIX "dbcsr_multiply_d", &replaced);
        multiply_d(DBCSR_MULTIPLY_ARGUMENTS);
    }
    routine_leave(&routine, is_served);
}

/* The name that the linker's --wrap gives to the calls of a program with a static DBCSR. */
__attribute__((visibility("default"), alias(DBCSR_PREFIX "dbcsr_multiply_d"))) void
    wrapped_multiply(DBCSR_MULTIPLY_PARAMETERS) __asm__("__wrap_" DBCSR_PREFIX "dbcsr_multiply_d");
