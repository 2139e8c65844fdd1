! The calls that take a caller's array, whatever its type. Unlike C, they can check that it fits.
module weft_arrays
  use weft_c_interface
  use weft_failures
  use weft_handles
  use weft_values
  implicit none

  type :: array
    integer :: type
    type(c_ptr) :: address
    integer(c_int64_t) :: extents(2)
    integer(c_int64_t) :: stride  ! 0 for a section that Weft cannot address
  end type

  character(*), parameter :: scattered = &
    'the array is a component, or a section with gaps in its columns or with a negative step'

contains

  ! From the addresses of the first element, the next in its column, and the next in its row.
  integer(c_int64_t) function stride_between(first, below, beside, values) result(stride)
    type(c_ptr), intent(in) :: first, below, beside
    type(array), intent(in) :: values
    integer(c_intptr_t) :: down, across, bytes
    bytes = c_type_size(values%type)
    down = transfer(below, down) - transfer(first, down)
    across = transfer(beside, across) - transfer(first, across)
    stride = merge(across / bytes, values%extents(1), values%extents(2) > 1)
    if (values%extents(1) > 1 .and. down /= bytes) stride = 0
    if (across < 0 .or. mod(across, bytes) /= 0) stride = 0
  end function

  function local_extents(matrix)
    type(weft_matrix), intent(in) :: matrix
    integer(c_int64_t) :: local_extents(2)
    local_extents = [c_matrix_local_rows(matrix%handle), c_matrix_local_columns(matrix%handle)]
  end function

  subroutine wrap_array(grid, layout, values, matrix, status)
    type(weft_grid), intent(in) :: grid
    type(weft_layout), intent(in) :: layout
    type(array), intent(in) :: values
    type(weft_matrix), intent(out) :: matrix
    integer, intent(out), optional :: status
    integer(c_int64_t) :: needed(2)
    if (c_local_shape(grid%handle, layout, needed(1), needed(2)) /= WEFT_OK) needed = 0
    if (all(needed > 0) .and. any(values%extents < needed)) then
      call refuse('the array is ' // shape_text(values%extents) // ', but this rank holds ' // &
                  shape_text(needed), status)
    else if (all(needed > 0) .and. values%stride == 0) then
      call refuse(scattered, status)
    else
      call report(c_matrix_wrap(grid%handle, values%type, layout, values%address, values%stride, &
                                matrix%handle), status)
    end if
  end subroutine

  ! As for ScaLAPACK, an array without gaps is a sequence of elements, whatever its shape.
  logical function holds(values, matrix)
    type(array), intent(in) :: values
    type(weft_matrix), intent(in) :: matrix
    integer(c_int64_t) :: needed(2), stride
    needed = local_extents(matrix)
    stride = c_matrix_stride(matrix%handle)
    if (any(needed == 0)) then
      holds = .true.
    else if (values%stride == values%extents(1)) then
      holds = product(values%extents) >= stride * (needed(2) - 1) + needed(1)
    else
      holds = values%stride == stride .and. all(values%extents >= needed)
    end if
  end function

  subroutine wrap_described(grid, descriptor, values, matrix, status)
    type(weft_grid), intent(in) :: grid
    integer, intent(in) :: descriptor(:)
    type(array), intent(in) :: values
    type(weft_matrix), intent(out) :: matrix
    integer, intent(out), optional :: status
    character(:), allocatable :: message
    if (size(descriptor) < merge(11, 9, any(descriptor(:min(1, size(descriptor))) == 2))) then
      call refuse('the descriptor has only ' // decimal(size(descriptor)) // ' entries', status)
      return
    end if
    call report(c_matrix_wrap_descriptor(grid%handle, values%type, descriptor, values%address, &
                                         matrix%handle), status)
    if (.not. c_associated(matrix%handle)) return
    if (holds(values, matrix)) return
    message = 'the array does not hold the ' // shape_text(local_extents(matrix)) // &
              ' elements, with a stride of ' // decimal(c_matrix_stride(matrix%handle)) // &
              ', that the descriptor gives this rank'
    call c_matrix_free(matrix%handle)
    matrix = weft_matrix()
    call refuse(message, status)
  end subroutine

  logical function types_agree(given, wanted, status)
    integer, intent(in) :: given, wanted
    integer, intent(out), optional :: status
    types_agree = given == wanted
    if (present(status)) status = WEFT_OK
    if (types_agree) return
    call refuse('the array is ' // text_of(c_type_name(given)) // ', but the matrix is ' // &
                text_of(c_type_name(wanted)), status)
  end function

  logical function exists(handle, status)
    type(c_ptr), intent(in) :: handle
    integer, intent(out), optional :: status
    exists = c_associated(handle)
    if (.not. exists) call refuse('the matrix was freed, or never made', status)
  end function

  logical function is_on_host_as(matrix, type, status) result(fits)
    type(weft_matrix), intent(in) :: matrix
    integer, intent(in) :: type
    integer, intent(out), optional :: status
    fits = exists(matrix%handle, status)
    if (fits) fits = types_agree(type, c_matrix_type(matrix%handle), status)
    if (.not. fits) return
    fits = c_matrix_is_on_device(matrix%handle) == 0
    if (.not. fits) call refuse('the matrix is on a device', status)
  end function

  logical function is_sparse_as(matrix, type, status) result(fits)
    type(weft_sparse), intent(in) :: matrix
    integer, intent(in) :: type
    integer, intent(out), optional :: status
    fits = exists(matrix%handle, status)
    if (fits) fits = types_agree(type, c_sparse_type(matrix%handle), status)
  end function

  ! Without its values. The lists must have no gaps, and outlast it.
  type(c_csr) function pattern_to_c(starts, columns) result(csr)
    integer(c_int), intent(in), target :: starts(:), columns(:)
    csr = c_csr(size(starts) - 1, size(columns, kind=c_int64_t), index_bytes=4, base=1)
    if (size(starts) > 0) csr%starts = c_loc(starts(1))
    if (size(columns) > 0) csr%columns = c_loc(columns(1))
    csr%values = csr%columns
  end function

  integer(c_int64_t) function block_size(blocking, index)
    type(c_blocking), intent(in) :: blocking
    integer, intent(in) :: index
    integer(c_int), pointer :: sizes(:)
    call c_f_pointer(blocking%sizes, sizes, [blocking%count])
    block_size = sizes(index)
  end function

  logical function finds_block(matrix, row, column, type, extents, status) result(fits)
    type(weft_sparse), intent(in) :: matrix
    integer, intent(in) :: row, column, type
    integer(c_int64_t), intent(out) :: extents(2)
    integer, intent(out), optional :: status
    extents = 0
    fits = is_sparse_as(matrix, type, status)
    if (.not. fits) return
    fits = c_sparse_owner(matrix%handle, row - 1, column - 1) >= 0
    if (fits) then
      extents(1) = block_size(c_sparse_row_blocking(matrix%handle), row)
      extents(2) = block_size(c_sparse_column_blocking(matrix%handle), column)
    else
      call refuse('block (' // decimal(row) // ', ' // decimal(column) // &
                  ') is outside the matrix', status)
    end if
  end function

  logical function fits_block(matrix, row, column, values, status) result(fits)
    type(weft_sparse), intent(in) :: matrix
    integer, intent(in) :: row, column
    type(array), intent(in) :: values
    integer, intent(out), optional :: status
    integer(c_int64_t) :: extents(2)
    fits = finds_block(matrix, row, column, values%type, extents, status)
    if (.not. fits) return
    if (any(values%extents /= extents)) then
      call refuse('the array is ' // shape_text(values%extents) // ', but block (' // &
                  decimal(row) // ', ' // decimal(column) // ') is ' // shape_text(extents), status)
    else if (all(extents > 0) .and. values%stride /= extents(1)) then
      call refuse('a block cannot be borrowed from a component, or a section with gaps', status)
    else
      return
    end if
    fits = .false.
  end function

  logical function has_length(values, needed, status) result(fits)
    type(array), intent(in) :: values
    integer(c_int64_t), intent(in) :: needed
    integer, intent(out), optional :: status
    fits = values%extents(1) == needed
    if (.not. fits) call refuse('the vector has ' // decimal(values%extents(1)) // &
                                ' elements, not ' // decimal(needed), status)
  end function

  ! In these two, the vector is as long as the shorter of the sides that it runs `along`.
  logical function fits_dense_vector(matrix, values, along, status) result(fits)
    type(weft_matrix), intent(in) :: matrix
    type(array), intent(in) :: values
    logical, intent(in) :: along(2)
    integer, intent(out), optional :: status
    type(weft_layout) :: layout
    fits = is_on_host_as(matrix, values%type, status)
    if (.not. fits) return
    layout = c_matrix_layout(matrix%handle)
    fits = has_length(values, minval([layout%rows, layout%columns], along), status)
  end function

  logical function fits_vector(matrix, values, along, status) result(fits)
    type(weft_sparse), intent(in) :: matrix
    type(array), intent(in) :: values
    logical, intent(in) :: along(2)
    integer, intent(out), optional :: status
    fits = is_sparse_as(matrix, values%type, status)
    if (fits) fits = has_length(values, minval([c_sparse_rows(matrix%handle), &
                                                c_sparse_columns(matrix%handle)], along), status)
  end function

  ! Rows that do not fit join the collective call with a count that C refuses on all ranks.
  subroutine move_rows(matrix, values, sets, status)
    type(weft_matrix), intent(in) :: matrix
    type(array), intent(in) :: values
    logical, intent(in) :: sets
    integer, intent(out), optional :: status
    type(weft_layout) :: layout
    integer(c_int64_t) :: count
    integer(c_int) :: code
    count = -1
    if (is_on_host_as(matrix, values%type, status)) then
      layout = c_matrix_layout(matrix%handle)
      if (values%extents(1) == 0 .or. values%extents(2) == layout%columns) then
        count = values%extents(1)
      else
        call refuse('the rows have ' // decimal(values%extents(2)) // ' elements, not ' // &
                    decimal(layout%columns), status)
      end if
    end if
    if (sets) then
      code = c_matrix_set_rows(matrix%handle, count, WEFT_COLUMN_MAJOR, values%address, values%stride)
    else
      code = c_matrix_get_rows(matrix%handle, count, WEFT_COLUMN_MAJOR, values%address, values%stride)
    end if
    if (count >= 0) call report(code, status)
  end subroutine

  ! Joins a collective call on the diagonal with no values, which C then refuses on all ranks.
  subroutine refuse_on_all_ranks(matrix)
    type(weft_sparse), intent(in) :: matrix
    integer(c_int) :: unread
    if (c_associated(matrix%handle)) unread = c_sparse_get_diagonal(matrix%handle, c_null_ptr)
  end subroutine

  subroutine refuse_dense_on_all_ranks(matrix)
    type(weft_matrix), intent(in) :: matrix
    integer(c_int) :: unread
    unread = c_matrix_get_diagonal(matrix%handle, c_null_ptr)
  end subroutine

  subroutine multiply_arrays(op_a, op_b, alpha, a, b, beta, c, status)
    integer(c_int), intent(in) :: op_a, op_b
    type(c_scalar), intent(in) :: alpha, beta
    type(array), intent(in) :: a, b, c
    integer, intent(out), optional :: status
    integer(c_int64_t) :: left(2), right(2)
    left = merge(a%extents, a%extents(2:1:-1), op_a == iachar(WEFT_OP_N))
    right = merge(b%extents, b%extents(2:1:-1), op_b == iachar(WEFT_OP_N))
    if (left(2) /= right(1) .or. any(c%extents /= [left(1), right(2)])) then
      call refuse('op(A) of ' // shape_text(left) // ' times op(B) of ' // shape_text(right) // &
                  ' is no C of ' // shape_text(c%extents), status)
    else if (any([a%stride, b%stride, c%stride] == 0)) then
      call refuse(scattered, status)
    else
      call report(c_blas_gemm(c%type, op_a, op_b, left(1), right(2), left(2), alpha, a%address, &
                              a%stride, b%address, b%stride, beta, c%address, c%stride), status)
    end if
  end subroutine
end module
