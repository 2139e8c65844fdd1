! Dense matrices, with their solvers, files and plans.
module weft_dense_matrices
  use weft_c_interface
  use weft_failures
  use weft_handles
  use weft_values
  implicit none

  ! These are elemental, and give the kind of integer that they are given.
  interface weft_matrix_global_row
    module procedure global_row, global_row_wide
  end interface
  interface weft_matrix_global_column
    module procedure global_column, global_column_wide
  end interface

  ! That of weft_values, by its C name. Fortran 2008 lets no pure procedure stop the program itself.
  interface
    pure integer(c_int32_t) function narrow(number) bind(c, name="weft_fortran_narrow")
      import
      integer(c_int64_t), value :: number
    end function
  end interface

contains

  subroutine weft_local_shape(grid, layout, rows, columns, status)
    type(weft_grid), intent(in) :: grid
    type(weft_layout), intent(in) :: layout
    class(*), intent(inout) :: rows, columns
    integer, intent(out), optional :: status
    integer(c_int64_t) :: extents(2)
    integer(c_int) :: code
    code = c_local_shape(grid%handle, layout, extents(1), extents(2))
    call report_shape(code, extents, rows, columns, status)
  end subroutine

  subroutine weft_matrix_view(parent, row, column, rows, columns, view, status)
    type(weft_matrix), intent(in) :: parent
    class(*), intent(in) :: row, column, rows, columns
    type(weft_matrix), intent(out) :: view
    integer, intent(out), optional :: status
    integer(c_int) :: code
    code = c_matrix_view(parent%handle, wide(row) - 1, wide(column) - 1, wide(rows), &
                         wide(columns), view%handle)
    call report_indexed(code, status)
  end subroutine

  logical function weft_matrix_overlaps(a, b)
    type(weft_matrix), intent(in) :: a, b
    weft_matrix_overlaps = c_matrix_overlaps(a%handle, b%handle) /= 0
  end function

  elemental integer(c_int64_t) function global_row_wide(matrix, local_row)
    type(weft_matrix), intent(in) :: matrix
    integer(c_int64_t), intent(in) :: local_row
    global_row_wide = c_matrix_global_row(matrix%handle, local_row - 1) + 1
  end function

  elemental integer(c_int32_t) function global_row(matrix, local_row)
    type(weft_matrix), intent(in) :: matrix
    integer(c_int32_t), intent(in) :: local_row
    global_row = narrow(global_row_wide(matrix, int(local_row, c_int64_t)))
  end function

  elemental integer(c_int64_t) function global_column_wide(matrix, local_column)
    type(weft_matrix), intent(in) :: matrix
    integer(c_int64_t), intent(in) :: local_column
    global_column_wide = c_matrix_global_column(matrix%handle, local_column - 1) + 1
  end function

  elemental integer(c_int32_t) function global_column(matrix, local_column)
    type(weft_matrix), intent(in) :: matrix
    integer(c_int32_t), intent(in) :: local_column
    global_column = narrow(global_column_wide(matrix, int(local_column, c_int64_t)))
  end function

  subroutine weft_matrix_wrap_on_device(grid, type, layout, buffer, offset, stride, matrix, status)
    type(weft_grid), intent(in) :: grid
    integer, intent(in) :: type
    type(weft_layout), intent(in) :: layout
    type(c_ptr), intent(in) :: buffer
    class(*), intent(in) :: offset, stride
    type(weft_matrix), intent(out) :: matrix
    integer, intent(out), optional :: status
    call report(c_matrix_wrap_on_device(grid%handle, type, layout, buffer, wide(offset), &
                                        wide(stride), matrix%handle), status)
  end subroutine

  pure logical function weft_matrix_is_on_device(matrix)
    type(weft_matrix), intent(in) :: matrix
    weft_matrix_is_on_device = c_matrix_is_on_device(matrix%handle) /= 0
  end function

  subroutine weft_matrix_trace(matrix, trace, status)
    type(weft_matrix), intent(in) :: matrix
    complex(c_double), intent(out) :: trace
    integer, intent(out), optional :: status
    type(c_scalar) :: total
    call report(c_matrix_trace(matrix%handle, total), status)
    trace = complex_of(total)
  end subroutine

  subroutine weft_matrix_dot(a, b, dot, status)
    type(weft_matrix), intent(in) :: a, b
    complex(c_double), intent(out) :: dot
    integer, intent(out), optional :: status
    type(c_scalar) :: total
    call report(c_matrix_dot(a%handle, b%handle, total), status)
    dot = complex_of(total)
  end subroutine

  subroutine weft_matrix_is_triangular(matrix, triangle, is, status)
    type(weft_matrix), intent(in) :: matrix
    character(*), intent(in) :: triangle
    logical, intent(out) :: is
    integer, intent(out), optional :: status
    integer(c_int) :: answer
    answer = 0
    call report(c_matrix_is_triangular(matrix%handle, letter(triangle), answer), status)
    is = answer /= 0
  end subroutine

  subroutine weft_matrix_is_hermitian(matrix, tolerance, is, status)
    type(weft_matrix), intent(in) :: matrix
    real(c_double), intent(in) :: tolerance
    logical, intent(out) :: is
    integer, intent(out), optional :: status
    integer(c_int) :: answer
    answer = 0
    call report(c_matrix_is_hermitian(matrix%handle, tolerance, answer), status)
    is = answer /= 0
  end subroutine

  subroutine weft_matrix_buffer(matrix, buffer, offset)
    type(weft_matrix), intent(in) :: matrix
    type(c_ptr), intent(out) :: buffer
    integer(c_int64_t), intent(out) :: offset
    buffer = c_matrix_buffer(matrix%handle, offset)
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

  subroutine weft_file_inspect(context, path, type, rows, columns, status)
    type(weft_context), intent(in) :: context
    character(*), intent(in) :: path
    integer, intent(inout) :: type
    class(*), intent(inout) :: rows, columns
    integer, intent(out), optional :: status
    integer(c_int64_t) :: extents(2)
    integer(c_int) :: code
    code = c_file_inspect(context%handle, c_text(path), type, extents(1), extents(2))
    call report_shape(code, extents, rows, columns, status)
  end subroutine

  subroutine weft_file_inspect_as(context, path, flags, type, rows, columns, status)
    type(weft_context), intent(in) :: context
    character(*), intent(in) :: path
    integer, intent(in) :: flags
    integer, intent(inout) :: type
    class(*), intent(inout) :: rows, columns
    integer, intent(out), optional :: status
    integer(c_int64_t) :: extents(2)
    integer(c_int) :: code
    code = c_file_inspect_as(context%handle, c_text(path), flags, type, extents(1), extents(2))
    call report_shape(code, extents, rows, columns, status)
  end subroutine

  subroutine weft_plan_view(plan, operand, row, column, rows, columns, status)
    type(weft_plan), intent(inout) :: plan
    integer, intent(in) :: operand
    class(*), intent(in) :: row, column, rows, columns
    integer, intent(out), optional :: status
    call report_indexed(c_plan_view(plan%handle, operand, wide(row) - 1, wide(column) - 1, &
                                    wide(rows), wide(columns)), status)
  end subroutine
end module
