/* ScaLAPACK's own names. Each goes to libweft_pblas or, if it is switched off, to ScaLAPACK. */
#include "dropin/routine_table.h"
#include "scalapack/routines.h"

const char routine_idle_words[] = "no call was served";

#define DEFINE_NAME(symbol, weft_function, routine, KIND, T)                                       \
    WEFT_PBLAS_API void symbol(WEFT_##KIND##_PARAMETERS(T)) {                                      \
        static void *replaced;                                                                     \
        __typeof__(symbol) *function = weft_function;                                              \
        if (!routine_enter(&(routine))) {                                                          \
            *(void **)&function = routine_replaced(#symbol, &replaced);                            \
        }                                                                                          \
        function(KIND##_ARGUMENTS);                                                                \
        routine_leave(&(routine));                                                                 \
    }

#define FORTRAN_NAME(routine, family, KIND, T)                                                     \
    static Routine routine = {#routine, #family, .fate = ROUTINE_UNCALLED};                        \
    DEFINE_NAME(routine##_, weft_##routine, routine, KIND, T)
FOR_EACH_FORTRAN_ROUTINE(FORTRAN_NAME)

#define C_NAME(routine, family, KIND, T) DEFINE_NAME(C##routine, weft_C##routine, routine, KIND, T)
FOR_EACH_TYPE(C_NAME, p, gemr2d, C_GEMR2D)
FOR_EACH_TYPE(C_NAME, p, trmr2d, C_TRMR2D)
