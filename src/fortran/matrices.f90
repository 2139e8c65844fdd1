! Dense matrices and their views.
module weft_matrices
  use weft_c_interface
  use weft_failures
  use weft_handles
  use weft_values
  implicit none
  private :: global_row, global_row_wide, global_column, global_column_wide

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

  subroutine weft_matrix_create(grid, type, layout, matrix, status)
    type(weft_grid), intent(in) :: grid
    integer, intent(in) :: type
    type(weft_layout), intent(in) :: layout
    type(weft_matrix), intent(out) :: matrix
    integer, intent(out), optional :: status
    call report(c_matrix_create(grid%handle, type, layout, matrix%handle), status)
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

  subroutine weft_matrix_view_as(parent, structure, triangle, view, status)
    type(weft_matrix), intent(in) :: parent
    integer, intent(in) :: structure
    character(*), intent(in) :: triangle
    type(weft_matrix), intent(out) :: view
    integer, intent(out), optional :: status
    call report(c_matrix_view_as(parent%handle, structure, letter(triangle), view%handle), status)
  end subroutine

  subroutine weft_matrix_free(matrix)
    type(weft_matrix), intent(inout) :: matrix
    call c_matrix_free(matrix%handle)
    matrix = weft_matrix()
  end subroutine

  pure integer function weft_matrix_type(matrix)
    type(weft_matrix), intent(in) :: matrix
    weft_matrix_type = c_matrix_type(matrix%handle)
  end function

  pure type(weft_layout) function weft_matrix_layout(matrix)
    type(weft_matrix), intent(in) :: matrix
    weft_matrix_layout = c_matrix_layout(matrix%handle)
  end function

  pure integer(c_int64_t) function weft_matrix_stride(matrix)
    type(weft_matrix), intent(in) :: matrix
    weft_matrix_stride = c_matrix_stride(matrix%handle)
  end function

  pure integer(c_int64_t) function weft_matrix_local_rows(matrix)
    type(weft_matrix), intent(in) :: matrix
    weft_matrix_local_rows = c_matrix_local_rows(matrix%handle)
  end function

  pure integer(c_int64_t) function weft_matrix_local_columns(matrix)
    type(weft_matrix), intent(in) :: matrix
    weft_matrix_local_columns = c_matrix_local_columns(matrix%handle)
  end function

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
end module
