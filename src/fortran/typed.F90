! The generic procedures, written once and compiled for each type of element.

module weft_typed_float32
#define ELEMENT real(c_float)
#define ELEMENT_TYPE WEFT_FLOAT32
#include "typed.inc"
#undef ELEMENT
#undef ELEMENT_TYPE
end module

module weft_typed_float64
#define ELEMENT real(c_double)
#define ELEMENT_TYPE WEFT_FLOAT64
#include "typed.inc"
#undef ELEMENT
#undef ELEMENT_TYPE
end module

module weft_typed_complex64
#define ELEMENT complex(c_float)
#define ELEMENT_TYPE WEFT_COMPLEX64
#include "typed.inc"
#undef ELEMENT
#undef ELEMENT_TYPE
end module

module weft_typed_complex128
#define ELEMENT complex(c_double)
#define ELEMENT_TYPE WEFT_COMPLEX128
#include "typed.inc"
#undef ELEMENT
#undef ELEMENT_TYPE
end module
