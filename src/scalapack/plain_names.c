/* ScaLAPACK's own names, and COSMA's. Each goes to libweft_pblas or to the program's library. */
#include "dropin/loader.h"
#include "dropin/routine_table.h"
#include "scalapack/routines.h"

#include <stdlib.h>
#include <string.h>

const char routine_idle_words[] = "no call was served for ScaLAPACK";

/* Whether the program's own function comes from a library for GPUs, such as COSMA built for them,
 * while Weft would use the processor. All ranks have the same libraries, and so decide alike. */
static bool would_leave_gpu(const char *symbol) {
    const char *backend = getenv("WEFT_BACKEND");
    if (backend && *backend && strcmp(backend, "cpu") != 0) {
        return false;
    }
    const void *own = loader_find_replaced(symbol);
    return own && (loader_find_linked("cublasCreate_v2", own) ||
                   loader_find_linked("rocblas_create_handle", own));
}

#define DEFINE_NAME(symbol, weft_function, routine, KIND, T)                                       \
    WEFT_PBLAS_API void symbol(WEFT_##KIND##_PARAMETERS(T)) {                                      \
        static void *replaced;                                                                     \
        static int leaves_gpu = -1;                                                                \
        leaves_gpu = leaves_gpu < 0 ? would_leave_gpu(#symbol) : leaves_gpu;                       \
        const bool is_served = routine_enter(&(routine)) && !leaves_gpu;                           \
        __typeof__(symbol) *function = weft_function;                                              \
        if (!is_served) {                                                                          \
            *(void **)&function = routine_replaced(#symbol, &replaced);                            \
        }                                                                                          \
        function(KIND##_ARGUMENTS);                                                                \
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
