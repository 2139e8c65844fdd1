! Matrix files. A name's trailing blanks do not count.
module weft_files
  use weft_c_interface
  use weft_failures
  use weft_handles
  use weft_values
  implicit none

contains

  subroutine weft_file_check_name(path, status)
    character(*), intent(in) :: path
    integer, intent(out), optional :: status
    call report(c_file_check_name(c_text(path)), status)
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

  subroutine weft_file_digits(context, path, digits, status)
    type(weft_context), intent(in) :: context
    character(*), intent(in) :: path
    integer, intent(out) :: digits
    integer, intent(out), optional :: status
    call report(c_file_digits(context%handle, c_text(path), digits), status)
  end subroutine

  subroutine weft_matrix_load(matrix, path, status)
    type(weft_matrix), intent(inout) :: matrix
    character(*), intent(in) :: path
    integer, intent(out), optional :: status
    call report(c_matrix_load(matrix%handle, c_text(path)), status)
  end subroutine

  subroutine weft_matrix_save(matrix, path, status)
    type(weft_matrix), intent(in) :: matrix
    character(*), intent(in) :: path
    integer, intent(out), optional :: status
    call report(c_matrix_save(matrix%handle, c_text(path)), status)
  end subroutine

  subroutine weft_sparse_load(matrix, path, status)
    type(weft_sparse), intent(inout) :: matrix
    character(*), intent(in) :: path
    integer, intent(out), optional :: status
    call report(c_sparse_load(matrix%handle, c_text(path)), status)
  end subroutine

  subroutine weft_sparse_save(matrix, path, status)
    type(weft_sparse), intent(in) :: matrix
    character(*), intent(in) :: path
    integer, intent(out), optional :: status
    call report(c_sparse_save(matrix%handle, c_text(path)), status)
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

  subroutine weft_matrix_load_as(matrix, path, flags, status)
    type(weft_matrix), intent(inout) :: matrix
    character(*), intent(in) :: path
    integer, intent(in) :: flags
    integer, intent(out), optional :: status
    call report(c_matrix_load_as(matrix%handle, c_text(path), flags), status)
  end subroutine

  subroutine weft_matrix_save_as(matrix, path, flags, status)
    type(weft_matrix), intent(in) :: matrix
    character(*), intent(in) :: path
    integer, intent(in) :: flags
    integer, intent(out), optional :: status
    call report(c_matrix_save_as(matrix%handle, c_text(path), flags), status)
  end subroutine

  subroutine weft_sparse_load_as(matrix, path, flags, status)
    type(weft_sparse), intent(inout) :: matrix
    character(*), intent(in) :: path
    integer, intent(in) :: flags
    integer, intent(out), optional :: status
    call report(c_sparse_load_as(matrix%handle, c_text(path), flags), status)
  end subroutine

  subroutine weft_sparse_save_as(matrix, path, flags, status)
    type(weft_sparse), intent(in) :: matrix
    character(*), intent(in) :: path
    integer, intent(in) :: flags
    integer, intent(out), optional :: status
    call report(c_sparse_save_as(matrix%handle, c_text(path), flags), status)
  end subroutine

  function weft_file_left_out() result(text)
    character(:), allocatable :: text
    text = text_of(c_file_left_out())
  end function
end module
