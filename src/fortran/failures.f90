! A failure goes to the caller's `status` if there is one, and else stops the program.
module weft_failures
  use weft_c_interface
  use weft_values
  implicit none
  private
  public :: weft_error_message, report, report_indexed, report_shape, refuse

  ! Allocated while the latest failure is one that the binding has worded.
  character(:), allocatable :: own_message

contains

  function weft_error_message() result(message)
    character(:), allocatable :: message
    if (allocated(own_message)) then
      message = own_message
    else
      message = text_of(c_error_message())
    end if
  end function

  subroutine report(code, status, message)
    integer(c_int), intent(in) :: code
    integer, intent(out), optional :: status
    character(*), intent(in), optional :: message
    if (present(status)) status = code
    if (code == WEFT_OK) return
    if (allocated(own_message)) deallocate (own_message)
    if (present(message)) own_message = message
    if (.not. present(status)) call halt(weft_error_message())
  end subroutine

  ! For a call whose message may hold indices, which C has written.
  subroutine report_indexed(code, status)
    integer(c_int), intent(in) :: code
    integer, intent(out), optional :: status
    if (code == WEFT_ERROR_ARGUMENT .or. code == WEFT_ERROR_PIVOT) then
      call report(code, status, text_of(c_error_message()) // ' (any index here counts from 0)')
    else
      call report(code, status)
    end if
  end subroutine

  subroutine report_shape(code, extents, rows, columns, status)
    integer(c_int), intent(in) :: code
    integer(c_int64_t), intent(in) :: extents(2)
    class(*), intent(inout) :: rows, columns
    integer, intent(out), optional :: status
    call store(merge(extents(1), 0_c_int64_t, code == WEFT_OK), rows)
    call store(merge(extents(2), 0_c_int64_t, code == WEFT_OK), columns)
    call report(code, status)
  end subroutine

  subroutine refuse(message, status)
    character(*), intent(in) :: message
    integer, intent(out), optional :: status
    call report(WEFT_ERROR_ARGUMENT, status, message)
  end subroutine
end module
