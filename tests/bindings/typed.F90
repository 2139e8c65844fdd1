module typed
  use checks
  implicit none

contains

  subroutine test_float32(tolerance)
    real, intent(in) :: tolerance
#define ELEMENT real(real32)
#define ELEMENT_TYPE WEFT_FLOAT32
#define VALUE(x, y) real(x, real32)
#include "typed.inc"
#undef ELEMENT
#undef ELEMENT_TYPE
#undef VALUE
  end subroutine

  subroutine test_float64(tolerance)
    real, intent(in) :: tolerance
#define ELEMENT real(real64)
#define ELEMENT_TYPE WEFT_FLOAT64
#define VALUE(x, y) (x)
#include "typed.inc"
#undef ELEMENT
#undef ELEMENT_TYPE
#undef VALUE
  end subroutine

  subroutine test_complex64(tolerance)
    real, intent(in) :: tolerance
#define ELEMENT complex(real32)
#define ELEMENT_TYPE WEFT_COMPLEX64
#define VALUE(x, y) cmplx(x, y, real32)
#include "typed.inc"
#undef ELEMENT
#undef ELEMENT_TYPE
#undef VALUE
  end subroutine

  subroutine test_complex128(tolerance)
    real, intent(in) :: tolerance
#define ELEMENT complex(real64)
#define ELEMENT_TYPE WEFT_COMPLEX128
#define VALUE(x, y) cmplx(x, y, real64)
#include "typed.inc"
#undef ELEMENT
#undef ELEMENT_TYPE
#undef VALUE
  end subroutine
end module
