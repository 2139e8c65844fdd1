/* The only references to BLAS that the linker sees. This file is part of the static library, and
 * all of the module libweft_blas.so. */
#include "backend/blas/routines.h"

BlasGemm sgemm_, dgemm_, cgemm_, zgemm_;

weft_status routines_of_build(BlasRoutines *routines) {
    *routines = (BlasRoutines){{sgemm_, dgemm_, cgemm_, zgemm_}};
    return WEFT_OK;
}
