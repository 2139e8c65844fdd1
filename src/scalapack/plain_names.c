/* All of libweft_scalapack: ScaLAPACK's own names, forwarded to libweft_pblas. */
#include "scalapack/routines.h"

#define FORTRAN_NAME(routine, KIND, T) FORWARD(routine##_, routine, KIND, T)
#define C_NAME(routine, KIND, T) FORWARD(routine, routine, KIND, T)

FOR_EACH_FORTRAN_ROUTINE(FORTRAN_NAME)
FOR_EACH_TYPE(C_NAME, Cp, gemr2d, C_GEMR2D)
