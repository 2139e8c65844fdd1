/* ScaLAPACK's own names, and COSMA's. Each goes to libweft_pblas or to the program's library. */
#include "dropin/loader.h"
#include "dropin/routine_table.h"
#include "scalapack/routines.h"
#include "scalapack/short_calls.h"

#include <stdlib.h>
#include <string.h>

const char routine_idle_words[] = "no call was served for ScaLAPACK";

/* The program's own function of some name. All ranks have the same libraries, and so decide alike.
 */
typedef struct {
    const char *symbol;
    void *function;
    bool is_known;
    bool keeps_calls;  /* it uses a GPU, as COSMA may, while Weft would use the processor */
    bool is_scalapack; /* and not a library for large calls in front of that */
} OwnFunction;

static void look_up(OwnFunction *own) {
    const char *backend = getenv("WEFT_BACKEND");
    const bool has_device = backend && *backend && strcmp(backend, "cpu") != 0;
    const void *function = own->function = loader_find_replaced(own->symbol);
    own->is_known = true;
    if (function) {
        own->keeps_calls = !has_device && (loader_find_linked("cublasCreate_v2", function) ||
                                           loader_find_linked("rocblas_create_handle", function));
        own->is_scalapack = strcmp(loader_file_of(loader_find_linked("PB_Cabort", function)),
                                   loader_file_of(function)) == 0;
    }
}

/* Says whether Weft gets the call. It may still pass a short one on. */
static bool enter(Routine *routine, OwnFunction *own, ShortCall *short_call) {
    if (!own->is_known) {
        look_up(own);
    }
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
    WEFT_PBLAS_API void name(WEFT_##KIND##_PARAMETERS(T)) {                                        \
        static OwnFunction own = {.symbol = #name};                                                \
        ShortCall short_call = {0};                                                                \
        const bool is_offered = enter(&(routine), &own, &short_call);                              \
        if (is_offered) {                                                                          \
            weft_function(KIND##_ARGUMENTS);                                                       \
            weft_pblas_short_call = NULL;                                                          \
        }                                                                                          \
        const bool is_served = is_offered && !short_call.is_passed_on;                             \
        if (!is_served) {                                                                          \
            __typeof__(name) *function = NULL;                                                     \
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

#define C_NAME(routine, family, KIND, T) DEFINE_NAME(C##routine, weft_C##routine, routine, KIND, T)
FOR_EACH_TYPE(C_NAME, p, gemr2d, C_GEMR2D)
FOR_EACH_TYPE(C_NAME, p, trmr2d, C_TRMR2D)

/* CP2K calls these by default. */
#define COSMA_NAMES(routine, family, KIND, T)                                                      \
    DEFINE_NAME(cosma_##routine, weft_##routine, routine, KIND, T)                                 \
    DEFINE_NAME(cosma_##routine##_, weft_##routine, routine, KIND, T)
FOR_EACH_TYPE(COSMA_NAMES, p, gemm, GEMM)
