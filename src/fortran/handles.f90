! Weft's objects. Each `handle` is the C pointer, so a program may share them with its C code.
module weft_handles
  use, intrinsic :: iso_c_binding, only: c_null_ptr, c_ptr
  use weft_c_interface, only: weft_event
  implicit none

  abstract interface
    subroutine weft_observer(event)
      import
      type(weft_event), intent(in) :: event
    end subroutine
  end interface

  ! C can be given the address of this, but not that of a Fortran procedure.
  type :: observer_holder
    procedure(weft_observer), pointer, nopass :: observer => null()
  end type

  type :: weft_context
    type(c_ptr) :: handle = c_null_ptr
    type(observer_holder), pointer :: holder => null()
  end type

  type :: weft_grid
    type(c_ptr) :: handle = c_null_ptr
  end type

  type :: weft_matrix
    type(c_ptr) :: handle = c_null_ptr
  end type

  type :: weft_sparse
    type(c_ptr) :: handle = c_null_ptr
  end type

  type :: weft_plan
    type(c_ptr) :: handle = c_null_ptr
  end type
end module
