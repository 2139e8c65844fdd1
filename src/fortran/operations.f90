! The dense operations.
module weft_operations
  use weft_c_interface
  use weft_constants
  use weft_failures
  use weft_handles
  use weft_values
  implicit none

contains

  subroutine weft_multiply(context, op_a, op_b, alpha, a, b, beta, c, status)
    type(weft_context), intent(in) :: context
    character(*), intent(in) :: op_a, op_b
    class(*), intent(in) :: alpha, beta
    type(weft_matrix), intent(in) :: a, b
    type(weft_matrix), intent(inout) :: c
    integer, intent(out), optional :: status
    call report(c_multiply(context%handle, letter(op_a), letter(op_b), scalar(alpha), a%handle, &
                           b%handle, scalar(beta), c%handle), status)
  end subroutine

  subroutine weft_copy(context, op, alpha, a, beta, c, status)
    type(weft_context), intent(in) :: context
    character(*), intent(in) :: op
    class(*), intent(in) :: alpha, beta
    type(weft_matrix), intent(in) :: a
    type(weft_matrix), intent(inout) :: c
    integer, intent(out), optional :: status
    call report(c_copy(context%handle, letter(op), scalar(alpha), a%handle, scalar(beta), &
                       c%handle), status)
  end subroutine

  subroutine weft_update_rank_2k(context, op_a, op_b, alpha, a, b, beta, c, status)
    type(weft_context), intent(in) :: context
    character(*), intent(in) :: op_a, op_b
    class(*), intent(in) :: alpha, beta
    type(weft_matrix), intent(in) :: a, b
    type(weft_matrix), intent(inout) :: c
    integer, intent(out), optional :: status
    call report(c_update_rank_2k(context%handle, letter(op_a), letter(op_b), scalar(alpha), &
                                 a%handle, b%handle, scalar(beta), c%handle), status)
  end subroutine

  subroutine weft_multiply_in_place(context, side, op, alpha, a, b, status)
    type(weft_context), intent(in) :: context
    character(*), intent(in) :: side, op
    class(*), intent(in) :: alpha
    type(weft_matrix), intent(in) :: a
    type(weft_matrix), intent(inout) :: b
    integer, intent(out), optional :: status
    call report(c_multiply_in_place(context%handle, letter(side), letter(op), scalar(alpha), &
                                    a%handle, b%handle), status)
  end subroutine

  subroutine weft_solve(context, side, op, alpha, a, b, status)
    type(weft_context), intent(in) :: context
    character(*), intent(in) :: side, op
    class(*), intent(in) :: alpha
    type(weft_matrix), intent(in) :: a
    type(weft_matrix), intent(inout) :: b
    integer, intent(out), optional :: status
    call report(c_solve(context%handle, letter(side), letter(op), scalar(alpha), a%handle, &
                        b%handle), status)
  end subroutine

  subroutine weft_fill_other_triangle(context, a, status)
    type(weft_context), intent(in) :: context
    type(weft_matrix), intent(inout) :: a
    integer, intent(out), optional :: status
    call report(c_fill_other_triangle(context%handle, a%handle), status)
  end subroutine

  ! `failed_at` is LAPACK's INFO: the row of a bad pivot, or 0. A caller that asks for it
  ! handles a bad pivot, so the program goes on.
  subroutine weft_apply_solver(context, solver, a, factor, failed_at, status)
    type(weft_context), intent(in) :: context
    integer, intent(in) :: solver
    type(weft_matrix), intent(inout) :: a
    type(weft_matrix), intent(in), optional :: factor
    class(*), intent(inout), optional :: failed_at
    integer, intent(out), optional :: status
    type(weft_matrix) :: given
    integer(c_int64_t) :: pivot
    integer(c_int) :: code, unread
    character(:), allocatable :: message
    if (present(factor)) given = factor
    code = c_apply_solver(context%handle, solver, a%handle, given%handle, pivot)
    if (present(failed_at)) call store(pivot + 1, failed_at)
    message = text_of(c_error_message())
    if (pivot >= 0 .and. any(solver == [WEFT_INVERT_TRIANGLE, WEFT_CHOLESKY_INVERT])) then
      message = 'A is singular: element ' // decimal(pivot + 1) // ' of its diagonal is zero'
    end if
    if (pivot >= 0 .and. present(failed_at) .and. .not. present(status)) then
      call report(code, unread, message)
    else
      call report(code, status, message)
    end if
  end subroutine
end module
