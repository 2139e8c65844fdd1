! The body of a module for one ELEMENT, whose weft_type is ELEMENT_TYPE.
  use weft_arrays
  use weft_c_interface
  use weft_failures
  use weft_handles
  use weft_values
  implicit none
  private
  public :: weft_matrix_wrap, weft_matrix_wrap_descriptor, weft_matrix_data, weft_blas_gemm, &
    weft_sparse_put, weft_sparse_borrow, weft_sparse_get, weft_sparse_get_diagonal, &
    weft_sparse_set_diagonal, weft_sparse_scale_rows, weft_sparse_scale_columns, &
    weft_matrix_get_diagonal, weft_matrix_set_diagonal, weft_matrix_scale_rows, &
    weft_matrix_scale_columns, weft_matrix_set_rows, weft_matrix_get_rows, weft_sparse_set_rows, &
    weft_sparse_get_rows, weft_sparse_set_entries

  interface weft_matrix_wrap
    module procedure wrap
  end interface
  interface weft_matrix_wrap_descriptor
    module procedure wrap_descriptor, wrap_descriptor_flat
  end interface
  interface weft_matrix_data
    module procedure point_to_part
  end interface
  interface weft_blas_gemm
    module procedure gemm
  end interface
  interface weft_sparse_put
    module procedure put
  end interface
  interface weft_sparse_borrow
    module procedure borrow
  end interface
  interface weft_sparse_get
    module procedure point_to_block
  end interface
  interface weft_sparse_get_diagonal
    module procedure get_diagonal
  end interface
  interface weft_sparse_set_diagonal
    module procedure set_diagonal
  end interface
  interface weft_sparse_scale_rows
    module procedure scale_rows
  end interface
  interface weft_sparse_scale_columns
    module procedure scale_columns
  end interface
  interface weft_matrix_get_diagonal
    module procedure get_dense_diagonal
  end interface
  interface weft_matrix_set_diagonal
    module procedure set_dense_diagonal
  end interface
  interface weft_matrix_scale_rows
    module procedure scale_dense_rows
  end interface
  interface weft_matrix_scale_columns
    module procedure scale_dense_columns
  end interface
  interface weft_matrix_set_rows
    module procedure set_dense_rows
  end interface
  interface weft_matrix_get_rows
    module procedure get_dense_rows
  end interface
  interface weft_sparse_set_rows
    module procedure set_compressed_rows
  end interface
  interface weft_sparse_get_rows
    module procedure get_compressed_rows
  end interface
  interface weft_sparse_set_entries
    module procedure set_entries
  end interface

  ! An array without elements has no address, and borrows this one.
  ELEMENT, target :: nothing

contains

  ! Whatever keeps an array takes it as a pointer, for which no compiler passes a temporary copy.
  type(array) function described(values)
    ELEMENT, pointer, intent(in) :: values(:, :)
    integer(c_int64_t) :: first(2), second(2)
    described = array(ELEMENT_TYPE, c_loc(nothing), 0, 1)
    if (.not. associated(values)) return
    described%extents = shape(values, c_int64_t)
    described%stride = max(1_c_int64_t, described%extents(1))
    if (any(described%extents == 0)) return
    first = lbound(values, kind=c_int64_t)
    second = min(first + 1, ubound(values, kind=c_int64_t))
    described%address = c_loc(values(first(1), first(2)))
    described%stride = stride_between(described%address, c_loc(values(second(1), first(2))), &
                                      c_loc(values(first(1), second(2))), described)
    ! For cells%v or z%im, gfortran passes the address and the size of the whole cells. With only
    ! one row no gap shows that, but the pointer then differs from its own section.
    if (.not. associated(values, values(:, :))) described%stride = 0
  end function

  type(array) function as_column(values) result(column)
    ELEMENT, pointer, intent(in) :: values(:)
    integer(c_int64_t) :: first, second
    column = array(ELEMENT_TYPE, c_loc(nothing), [0, 1], 0)
    if (associated(values)) column%extents(1) = size(values, kind=c_int64_t)
    if (column%extents(1) == 0) return
    first = lbound(values, 1, c_int64_t)
    second = min(first + 1, ubound(values, 1, c_int64_t))
    column%address = c_loc(values(first))
    column%stride = stride_between(column%address, c_loc(values(second)), column%address, column)
    if (.not. associated(values, values(:))) column%stride = 0
  end function

  subroutine point_to(address, stride, extents, values)
    type(c_ptr), intent(in) :: address
    integer(c_int64_t), intent(in) :: stride, extents(2)
    ELEMENT, pointer, intent(out) :: values(:, :)
    ELEMENT, pointer :: padded(:, :)
    call c_f_pointer(merge(address, c_loc(nothing), all(extents > 0)), padded, [stride, extents(2)])
    values => padded(:extents(1), :)
  end subroutine

  subroutine wrap(grid, layout, values, matrix, status)
    type(weft_grid), intent(in) :: grid
    type(weft_layout), intent(in) :: layout
    ELEMENT, pointer, intent(in) :: values(:, :)
    type(weft_matrix), intent(out) :: matrix
    integer, intent(out), optional :: status
    call wrap_array(grid, layout, described(values), matrix, status)
  end subroutine

  subroutine wrap_descriptor(grid, descriptor, values, matrix, status)
    type(weft_grid), intent(in) :: grid
    integer, intent(in) :: descriptor(:)
    ELEMENT, pointer, intent(in) :: values(:, :)
    type(weft_matrix), intent(out) :: matrix
    integer, intent(out), optional :: status
    call wrap_described(grid, descriptor, described(values), matrix, status)
  end subroutine

  subroutine wrap_descriptor_flat(grid, descriptor, values, matrix, status)
    type(weft_grid), intent(in) :: grid
    integer, intent(in) :: descriptor(:)
    ELEMENT, pointer, intent(in) :: values(:)
    type(weft_matrix), intent(out) :: matrix
    integer, intent(out), optional :: status
    call wrap_described(grid, descriptor, as_column(values), matrix, status)
  end subroutine

  subroutine point_to_part(matrix, values, status)
    type(weft_matrix), intent(in) :: matrix
    ELEMENT, pointer, intent(out) :: values(:, :)
    integer, intent(out), optional :: status
    values => null()
    if (.not. is_on_host_as(matrix, ELEMENT_TYPE, status)) return
    call point_to(c_matrix_data(matrix%handle), c_matrix_stride(matrix%handle), &
                  local_extents(matrix), values)
  end subroutine

  subroutine gemm(op_a, op_b, alpha, a, b, beta, c, status)
    character(*), intent(in) :: op_a, op_b
    class(*), intent(in) :: alpha, beta
    ELEMENT, intent(in), target :: a(:, :), b(:, :)
    ELEMENT, intent(inout), target :: c(:, :)
    integer, intent(out), optional :: status
    call multiply_arrays(letter(op_a), letter(op_b), scalar(alpha), described(a), described(b), &
                         scalar(beta), described(c), status)
  end subroutine

  ! Here and below, `contiguous` would spare the copy, but gfortran 12 does not always honour it.
  subroutine put(matrix, row, column, values, status)
    type(weft_sparse), intent(inout) :: matrix
    integer, intent(in) :: row, column
    ELEMENT, intent(in) :: values(:, :)
    integer, intent(out), optional :: status
    ELEMENT, allocatable, target :: packed(:, :)
    type(array) :: given
    allocate (packed, source=values)
    given = described(packed)
    if (.not. fits_block(matrix, row, column, given, status)) return
    call report_indexed(c_sparse_put(matrix%handle, row - 1, column - 1, given%address), status)
  end subroutine

  subroutine borrow(matrix, row, column, values, status)
    type(weft_sparse), intent(inout) :: matrix
    integer, intent(in) :: row, column
    ELEMENT, pointer, intent(in) :: values(:, :)
    integer, intent(out), optional :: status
    type(array) :: given
    given = described(values)
    if (.not. fits_block(matrix, row, column, given, status)) return
    call report_indexed(c_sparse_borrow(matrix%handle, row - 1, column - 1, given%address), status)
  end subroutine

  ! Not associated if the block does not exist on this rank.
  subroutine point_to_block(matrix, row, column, values, status)
    type(weft_sparse), intent(in) :: matrix
    integer, intent(in) :: row, column
    ELEMENT, pointer, intent(out) :: values(:, :)
    integer, intent(out), optional :: status
    integer(c_int64_t) :: extents(2)
    type(c_ptr) :: address
    values => null()
    if (.not. finds_block(matrix, row, column, ELEMENT_TYPE, extents, status)) return
    address = c_sparse_get(matrix%handle, row - 1, column - 1)
    if (c_associated(address)) call point_to(address, extents(1), extents, values)
  end subroutine

  subroutine get_diagonal(matrix, values, status)
    type(weft_sparse), intent(in) :: matrix
    ELEMENT, intent(inout) :: values(:)
    integer, intent(out), optional :: status
    ELEMENT, allocatable, target :: packed(:)
    type(array) :: given
    allocate (packed, source=values)
    given = as_column(packed)
    if (fits_vector(matrix, given, [.true., .true.], status)) then
      call report(c_sparse_get_diagonal(matrix%handle, given%address), status)
      values = packed
    else
      call refuse_on_all_ranks(matrix)
    end if
  end subroutine

  subroutine set_diagonal(matrix, values, status)
    type(weft_sparse), intent(inout) :: matrix
    ELEMENT, intent(in) :: values(:)
    integer, intent(out), optional :: status
    ELEMENT, allocatable, target :: packed(:)
    type(array) :: given
    allocate (packed, source=values)
    given = as_column(packed)
    if (fits_vector(matrix, given, [.true., .true.], status)) then
      call report(c_sparse_set_diagonal(matrix%handle, given%address), status)
    else
      call refuse_on_all_ranks(matrix)
    end if
  end subroutine

  subroutine scale_rows(matrix, factors, status)
    type(weft_sparse), intent(inout) :: matrix
    ELEMENT, intent(in) :: factors(:)
    integer, intent(out), optional :: status
    ELEMENT, allocatable, target :: packed(:)
    type(array) :: given
    allocate (packed, source=factors)
    given = as_column(packed)
    if (.not. fits_vector(matrix, given, [.true., .false.], status)) return
    call report(c_sparse_scale_rows(matrix%handle, given%address), status)
  end subroutine

  subroutine scale_columns(matrix, factors, status)
    type(weft_sparse), intent(inout) :: matrix
    ELEMENT, intent(in) :: factors(:)
    integer, intent(out), optional :: status
    ELEMENT, allocatable, target :: packed(:)
    type(array) :: given
    allocate (packed, source=factors)
    given = as_column(packed)
    if (.not. fits_vector(matrix, given, [.false., .true.], status)) return
    call report(c_sparse_scale_columns(matrix%handle, given%address), status)
  end subroutine

  subroutine get_dense_diagonal(matrix, values, status)
    type(weft_matrix), intent(in) :: matrix
    ELEMENT, intent(inout) :: values(:)
    integer, intent(out), optional :: status
    ELEMENT, allocatable, target :: packed(:)
    type(array) :: given
    allocate (packed, source=values)
    given = as_column(packed)
    if (fits_dense_vector(matrix, given, [.true., .true.], status)) then
      call report(c_matrix_get_diagonal(matrix%handle, given%address), status)
      values = packed
    else
      call refuse_dense_on_all_ranks(matrix)
    end if
  end subroutine

  subroutine set_dense_diagonal(matrix, values, status)
    type(weft_matrix), intent(in) :: matrix
    ELEMENT, intent(in) :: values(:)
    integer, intent(out), optional :: status
    ELEMENT, allocatable, target :: packed(:)
    type(array) :: given
    allocate (packed, source=values)
    given = as_column(packed)
    if (fits_dense_vector(matrix, given, [.true., .true.], status)) then
      call report(c_matrix_set_diagonal(matrix%handle, given%address), status)
    else
      call refuse_dense_on_all_ranks(matrix)
    end if
  end subroutine

  subroutine scale_dense_rows(matrix, factors, status)
    type(weft_matrix), intent(in) :: matrix
    ELEMENT, intent(in) :: factors(:)
    integer, intent(out), optional :: status
    ELEMENT, allocatable, target :: packed(:)
    type(array) :: given
    allocate (packed, source=factors)
    given = as_column(packed)
    if (.not. fits_dense_vector(matrix, given, [.true., .false.], status)) return
    call report(c_matrix_scale_rows(matrix%handle, given%address), status)
  end subroutine

  subroutine scale_dense_columns(matrix, factors, status)
    type(weft_matrix), intent(in) :: matrix
    ELEMENT, intent(in) :: factors(:)
    integer, intent(out), optional :: status
    ELEMENT, allocatable, target :: packed(:)
    type(array) :: given
    allocate (packed, source=factors)
    given = as_column(packed)
    if (.not. fits_dense_vector(matrix, given, [.false., .true.], status)) return
    call report(c_matrix_scale_columns(matrix%handle, given%address), status)
  end subroutine

  ! values(i, :) is the rank's row i. Only a section with gaps in its columns is copied.
  subroutine set_dense_rows(matrix, values, status)
    type(weft_matrix), intent(in) :: matrix
    ELEMENT, intent(in), target :: values(:, :)
    integer, intent(out), optional :: status
    ELEMENT, allocatable, target :: packed(:, :)
    type(array) :: given
    given = described(values)
    if (given%stride == 0) then
      allocate (packed, source=values)
      given = described(packed)
    end if
    call move_rows(matrix, given, .true., status)
  end subroutine

  subroutine get_dense_rows(matrix, values, status)
    type(weft_matrix), intent(in) :: matrix
    ELEMENT, intent(inout), target :: values(:, :)
    integer, intent(out), optional :: status
    ELEMENT, allocatable, target :: packed(:, :)
    type(array) :: given
    given = described(values)
    if (given%stride == 0) then
      allocate (packed, source=values)
      given = described(packed)
    end if
    call move_rows(matrix, given, .false., status)
    if (allocated(packed)) values = packed
  end subroutine

  ! Here and below, a call that does not fit joins the others with a count that C refuses.
  subroutine set_compressed_rows(matrix, starts, columns, values, status)
    type(weft_sparse), intent(inout) :: matrix
    integer(c_int), intent(in) :: starts(:), columns(:)
    ELEMENT, intent(in) :: values(:)
    integer, intent(out), optional :: status
    call set_packed(size(starts), starts, min(size(columns), size(values)), columns, values)
  contains
    ! The compiler packs what has gaps.
    subroutine set_packed(rows, own_starts, entries, own_columns, own_values)
      integer, intent(in) :: rows, entries
      integer(c_int), intent(in), target :: own_starts(rows), own_columns(entries)
      ELEMENT, intent(in), target :: own_values(entries)
      type(c_csr) :: csr
      integer(c_int) :: code
      logical :: fits
      csr = pattern_to_c(own_starts, own_columns)
      if (entries > 0) csr%values = c_loc(own_values)
      fits = is_sparse_as(matrix, ELEMENT_TYPE, status)
      if (.not. fits) csr%rows = -1
      code = c_sparse_set_rows(matrix%handle, csr)
      if (fits) call report_indexed(code, status)
    end subroutine
  end subroutine

  subroutine get_compressed_rows(matrix, count, starts, columns, values, status)
    type(weft_sparse), intent(in) :: matrix
    class(*), intent(in) :: count
    integer(c_int), allocatable, intent(out) :: starts(:), columns(:)
    ELEMENT, allocatable, intent(out) :: values(:)
    integer, intent(out), optional :: status
    integer(c_int), pointer :: indices(:)
    ELEMENT, pointer :: numbers(:)
    type(c_csr) :: csr
    integer(c_int) :: code
    logical :: fits
    fits = is_sparse_as(matrix, ELEMENT_TYPE, status)
    csr = c_csr(merge(wide(count), -1_c_int64_t, fits), index_bytes=4, base=1)
    code = c_sparse_get_rows(matrix%handle, csr)
    if (fits) call report(code, status)
    if (code /= WEFT_OK) return
    call c_f_pointer(csr%starts, indices, [csr%rows + 1])
    allocate (starts(csr%rows + 1), source=indices)
    call c_f_pointer(csr%columns, indices, [csr%entries])
    allocate (columns(csr%entries), source=indices)
    call c_f_pointer(csr%values, numbers, [csr%entries])
    allocate (values(csr%entries), source=numbers)
    call c_csr_free(csr)
  end subroutine

  subroutine set_entries(matrix, rows, columns, values, status)
    type(weft_sparse), intent(inout) :: matrix
    integer, intent(in) :: rows(:), columns(:)
    ELEMENT, intent(in) :: values(:)
    integer, intent(out), optional :: status
    ELEMENT, allocatable, target :: packed(:)
    type(array) :: given
    integer(c_int) :: code
    logical :: fits
    allocate (packed, source=values)
    given = as_column(packed)
    fits = is_sparse_as(matrix, ELEMENT_TYPE, status)
    if (fits) fits = has_length(given, size(rows, kind=c_int64_t), status)
    if (fits) fits = has_length(given, size(columns, kind=c_int64_t), status)
    code = c_sparse_set_entries(matrix%handle, merge(given%extents(1), -1_c_int64_t, fits), &
                                rows - 1_c_int64_t, columns - 1_c_int64_t, given%address)
    if (fits) call report_indexed(code, status)
  end subroutine
