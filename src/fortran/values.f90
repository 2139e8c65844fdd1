! Numbers, letters and texts on their way between Fortran and C.
module weft_values
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: error_unit
  use weft_c_interface, only: c_scalar
  implicit none
  private
  public :: scalar, complex_of, wide, store, letter, c_text, text_of, decimal, shape_text, halt

  interface
    integer(c_size_t) function strlen(text) bind(c)
      import
      type(c_ptr), value :: text
    end function
  end interface

contains

  subroutine halt(message)
    character(*), intent(in) :: message
    write (error_unit, '(2a)') 'weft: ', message
    flush (error_unit)
    error stop 1
  end subroutine

  type(c_scalar) function scalar(number)
    class(*), intent(in) :: number
    select type (number)
    type is (real(c_float))
      scalar = c_scalar(number, 0)
    type is (real(c_double))
      scalar = c_scalar(number, 0)
    type is (complex(c_float))
      scalar = c_scalar(real(number), aimag(number))
    type is (complex(c_double))
      scalar = c_scalar(real(number), aimag(number))
    type is (integer(c_int32_t))
      scalar = c_scalar(number, 0)
    type is (integer(c_int64_t))
      scalar = c_scalar(real(number, c_double), 0)
    class default
      scalar = c_scalar(0, 0)
      call halt('a scalar must be an integer, real or complex number of 32 or 64 bits')
    end select
  end function

  complex(c_double) function complex_of(number)
    type(c_scalar), intent(in) :: number
    complex_of = cmplx(number%real, number%imaginary, c_double)
  end function

  ! What has 64 bits in C may be of either kind here, in any mix.
  integer(c_int64_t) function wide(number)
    class(*), intent(in) :: number
    select type (number)
    type is (integer(c_int32_t))
      wide = number
    type is (integer(c_int64_t))
      wide = number
    class default
      wide = 0
      call halt('a size, index or setting must be an integer of 32 or 64 bits')
    end select
  end function

  integer(c_int32_t) function narrow(number) bind(c, name="weft_fortran_narrow")
    integer(c_int64_t), value :: number
    if (number > huge(narrow)) call halt(decimal(number) // ' needs an integer of 64 bits')
    narrow = int(number, c_int32_t)
  end function

  subroutine store(number, variable)
    integer(c_int64_t), intent(in) :: number
    class(*), intent(inout) :: variable
    select type (variable)
    type is (integer(c_int32_t))
      variable = narrow(number)
    type is (integer(c_int64_t))
      variable = number
    class default
      call halt('a size or index must go to an integer of 32 or 64 bits')
    end select
  end subroutine

  ! As in BLAS, the first letter counts, in either case.
  integer(c_int) function letter(word)
    character(*), intent(in) :: word
    character :: first
    first = word
    letter = iachar(first)
    if (first >= 'a' .and. first <= 'z') letter = letter - iachar('a') + iachar('A')
  end function

  function c_text(text)
    character(*), intent(in) :: text
    character(len_trim(text) + 1, c_char) :: c_text
    c_text = trim(text) // c_null_char
  end function

  ! Empty for NULL.
  function text_of(address) result(text)
    type(c_ptr), intent(in) :: address
    character(:), allocatable :: text
    character(kind=c_char), pointer :: letters(:)
    text = ''
    if (.not. c_associated(address)) return
    call c_f_pointer(address, letters, [strlen(address)])
    text = transfer(letters, repeat(' ', size(letters)))
  end function

  function decimal(number) result(text)
    class(*), intent(in) :: number
    character(:), allocatable :: text
    character(20) :: digits
    write (digits, '(i0)') wide(number)
    text = trim(digits)
  end function

  function shape_text(extents) result(text)
    integer(c_int64_t), intent(in) :: extents(2)
    character(:), allocatable :: text
    text = decimal(extents(1)) // ' x ' // decimal(extents(2))
  end function
end module
