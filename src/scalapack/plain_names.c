/* ScaLAPACK's own names, and COSMA's. Each goes to libweft_pblas or to the program's library. */
#include "dropin/launcher.h"
#include "dropin/loader.h"
#include "dropin/routine_table.h"
#include "scalapack/blacs.h"
#include "scalapack/routines.h"
#include "scalapack/short_calls.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPORTED __attribute__((visibility("default")))

static char self;

/* The drop-ins for both widths of integers may be loaded, and then share this variable. Only one of
 * them reports: that which suits the program, or else the first to ask. */
EXPORTED const void *weft_scalapack_reporter;

const char *routine_idle_words(void) {
    static const char words[] = "no call was served for ScaLAPACK";
    weft_scalapack_reporter = weft_scalapack_reporter ? weft_scalapack_reporter : &self;
    return weft_scalapack_reporter == &self ? words : NULL;
}

/* The program's own function of some name. All ranks have the same libraries, and so decide alike.
 */
typedef struct {
    const char *symbol;
    void *function;
    bool is_known;
    bool has_other_integers; /* so that Weft must not even read the arguments */
    bool keeps_calls;        /* it uses a GPU, as COSMA may, while Weft would use the processor */
    bool is_scalapack;       /* and not a library for large calls in front of that */
} OwnFunction;

/* The function then is the other drop-in's, if that comes next. */
static void look_up_for_other_integers(OwnFunction *own) {
    static bool has_warned;
    own->function = dlsym(RTLD_NEXT, own->symbol);
    if (!has_warned && !loader_is_wefts(own->function) && launcher_rank() == 0) {
        fprintf(stderr, "weft: warning: nothing is served, since the program's ScaLAPACK has %s\n",
                HAS_WIDE_INTEGERS ? "32-bit integers: use libweft_scalapack"
                                  : "64-bit integers: use libweft_scalapack64");
        has_warned = true;
    }
}

static void look_up(OwnFunction *own) {
    own->is_known = true;
    own->has_other_integers = !weft_pblas_suits_host();
    if (own->has_other_integers) {
        look_up_for_other_integers(own);
        return;
    }
    weft_scalapack_reporter = &self;
    const char *backend = getenv("WEFT_BACKEND");
    const bool has_device = backend && *backend && strcmp(backend, "cpu") != 0;
    const void *function = own->function = loader_find_replaced(own->symbol);
    if (function) {
        own->keeps_calls = !has_device && (loader_find_linked("cublasCreate_v2", function) ||
                                           loader_find_linked("rocblas_create_handle", function));
        own->is_scalapack = strcmp(loader_file_of(loader_find_linked("PB_Cabort", function)),
                                   loader_file_of(function)) == 0;
    }
}

/* Says whether Weft gets the call. It may still pass a short one on. */
static bool enter(Routine *routine, OwnFunction *own, ShortCall *short_call) {
    const bool is_offered = routine_enter(routine) && !own->keeps_calls;
    weft_pblas_short_call =
        is_offered && own->is_scalapack && !routine->is_named ? short_call : NULL;
    return is_offered;
}

static const void *shifted(const void *matrix, intptr_t shift) {
    return (const void *)((intptr_t)matrix + shift); // NOLINT(performance-no-int-to-ptr)
}

#define TAKE_COPY(matrix, place) (matrix) = shifted(matrix, short_call.shifts[place]);

#define DEFINE_NAME(name, weft_function, routine, KIND, T)                                         \
    EXPORTED void name(WEFT_##KIND##_PARAMETERS(T)) {                                              \
        static OwnFunction own = {.symbol = #name};                                                \
        __typeof__(name) *function = NULL;                                                         \
        if (!own.is_known) {                                                                       \
            look_up(&own);                                                                         \
        }                                                                                          \
        if (own.has_other_integers) {                                                              \
            *(void **)&function = routine_replaced(own.symbol, &own.function);                     \
            function(KIND##_ARGUMENTS);                                                            \
            return;                                                                                \
        }                                                                                          \
        ShortCall short_call = {0};                                                                \
        const bool is_offered = enter(&(routine), &own, &short_call);                              \
        if (is_offered) {                                                                          \
            weft_function(KIND##_ARGUMENTS);                                                       \
            weft_pblas_short_call = NULL;                                                          \
        }                                                                                          \
        const bool is_served = is_offered && !short_call.is_passed_on;                             \
        if (!is_served) {                                                                          \
            *(void **)&function = routine_replaced(own.symbol, &own.function);                     \
            KIND##_INPUTS(TAKE_COPY) function(KIND##_ARGUMENTS);                                   \
            free(short_call.copies[0]);                                                            \
            free(short_call.copies[1]);                                                            \
        }                                                                                          \
        routine_leave(&(routine), is_served);                                                      \
    }

#define FORTRAN_NAME(routine, kin, KIND, T)                                                        \
    static Routine routine = {#routine, .family = #kin};                                           \
    DEFINE_NAME(routine##_, weft_##routine, routine, KIND, T)
FOR_EACH_FORTRAN_ROUTINE(FORTRAN_NAME)

/* An integer that is passed by value fills a register, or its place on the stack, whatever its
 * width. Taken as a long, it can be handed on to a library of either kind. */
// NOLINTBEGIN(bugprone-macro-parentheses,bugprone-narrowing-conversions)
#define WEFT_LONG_GEMR2D_PARAMETERS(T)                                                             \
    long m, long n, const T *a, long ia, long ja, const WEFT_INT *desca, T *b, long ib, long jb,   \
        const WEFT_INT *descb, long context
#define WEFT_LONG_TRMR2D_PARAMETERS(T)                                                             \
    const char *uplo, const char *diag, WEFT_LONG_GEMR2D_PARAMETERS(T)
#define LONG_GEMR2D_ARGUMENTS GEMR2D_ARGUMENTS
#define LONG_TRMR2D_ARGUMENTS TRMR2D_ARGUMENTS
#define LONG_GEMR2D_INPUTS TRAN_INPUTS
#define LONG_TRMR2D_INPUTS TRAN_INPUTS

#define C_NAME(routine, family, KIND, T) DEFINE_NAME(C##routine, weft_C##routine, routine, KIND, T)
FOR_EACH_TYPE(C_NAME, p, gemr2d, LONG_GEMR2D)
FOR_EACH_TYPE(C_NAME, p, trmr2d, LONG_TRMR2D)
// NOLINTEND(bugprone-macro-parentheses,bugprone-narrowing-conversions)

/* CP2K calls these by default. */
#define COSMA_NAMES(routine, family, KIND, T)                                                      \
    DEFINE_NAME(cosma_##routine, weft_##routine, routine, KIND, T)                                 \
    DEFINE_NAME(cosma_##routine##_, weft_##routine, routine, KIND, T)
FOR_EACH_TYPE(COSMA_NAMES, p, gemm, GEMM)
