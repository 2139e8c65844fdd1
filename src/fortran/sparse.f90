! Block-sparse matrices.
module weft_sparse_matrices
  use weft_arrays
  use weft_c_interface
  use weft_failures
  use weft_handles
  use weft_values
  implicit none

  ! Without owners, the blocks are distributed cyclically.
  type :: weft_blocking
    integer, allocatable :: sizes(:), owners(:)
  end type

  ! gfortran's own constructor takes the wrong elements of a section such as table(1, :).
  interface weft_blocking
    module procedure new_blocking
  end interface

  type :: weft_block
    integer :: row = 0, column = 0, rows = 0, columns = 0
    integer(c_int64_t) :: first_row = 0, first_column = 0
    type(c_block), private :: cursor
  end type

  abstract interface
    subroutine weft_provider(c, rows, columns, status)
      import
      type(weft_sparse), intent(inout) :: c
      integer, intent(in) :: rows(:), columns(:)
      integer, intent(out) :: status
    end subroutine
  end interface

  type :: provider_holder
    procedure(weft_provider), pointer, nopass :: provider
  end type

contains

  type(weft_blocking) function new_blocking(sizes, owners) result(blocking)
    integer, intent(in) :: sizes(:)
    integer, intent(in), optional :: owners(:)
    allocate (blocking%sizes, source=sizes)
    if (present(owners)) allocate (blocking%owners, source=owners)
  end function

  logical function is_complete(blocking)
    type(weft_blocking), intent(in) :: blocking
    is_complete = allocated(blocking%sizes)
    if (is_complete .and. allocated(blocking%owners)) then
      is_complete = size(blocking%owners) == size(blocking%sizes)
    end if
  end function

  ! C refuses a negative count on all ranks, so none is left waiting.
  type(c_blocking) function blocking_to_c(blocking) result(lists)
    type(weft_blocking), intent(in), target :: blocking
    lists = c_blocking(-1, c_null_ptr, c_null_ptr)
    if (is_complete(blocking)) lists%count = size(blocking%sizes)
    if (lists%count <= 0) return
    lists%sizes = c_loc(blocking%sizes)
    if (allocated(blocking%owners)) lists%owners = c_loc(blocking%owners)
  end function

  type(weft_blocking) function blocking_from_c(lists) result(blocking)
    type(c_blocking), intent(in) :: lists
    integer(c_int), pointer :: list(:)
    allocate (blocking%sizes(lists%count), blocking%owners(lists%count))
    if (lists%count == 0) return
    call c_f_pointer(lists%sizes, list, [lists%count])
    blocking%sizes(:) = list
    call c_f_pointer(lists%owners, list, [lists%count])
    blocking%owners(:) = list
  end function

  subroutine weft_sparse_create(grid, type, rows, columns, matrix, status)
    type(weft_grid), intent(in) :: grid
    integer, intent(in) :: type
    type(weft_blocking), intent(in) :: rows, columns
    type(weft_sparse), intent(out) :: matrix
    integer, intent(out), optional :: status
    call weft_sparse_create_as(grid, type, rows, columns, WEFT_GENERAL, WEFT_LOWER, matrix, status)
  end subroutine

  subroutine weft_sparse_create_as(grid, type, rows, columns, structure, triangle, matrix, status)
    type(weft_grid), intent(in) :: grid
    integer, intent(in) :: type, structure
    type(weft_blocking), intent(in), target :: rows, columns
    character(*), intent(in) :: triangle
    type(weft_sparse), intent(out) :: matrix
    integer, intent(out), optional :: status
    integer(c_int) :: code
    code = c_sparse_create_as(grid%handle, type, blocking_to_c(rows), blocking_to_c(columns), &
                              structure, letter(triangle), matrix%handle)
    if (all([is_complete(rows), is_complete(columns)])) then
      call report_indexed(code, status)
    else
      call refuse('a blocking needs sizes, and as many owners or none', status)
    end if
  end subroutine

  subroutine weft_sparse_balance(sizes, parts, owners, status)
    integer, intent(in) :: sizes(:), parts
    integer, allocatable, intent(out) :: owners(:)
    integer, intent(out), optional :: status
    allocate (owners(size(sizes)))
    call report(c_sparse_balance(size(sizes), sizes, parts, owners), status)
  end subroutine

  type(weft_grid) function weft_sparse_grid(matrix)
    type(weft_sparse), intent(in) :: matrix
    weft_sparse_grid%handle = c_sparse_grid(matrix%handle)
  end function

  type(weft_blocking) function weft_sparse_row_blocking(matrix)
    type(weft_sparse), intent(in) :: matrix
    weft_sparse_row_blocking = blocking_from_c(c_sparse_row_blocking(matrix%handle))
  end function

  type(weft_blocking) function weft_sparse_column_blocking(matrix)
    type(weft_sparse), intent(in) :: matrix
    weft_sparse_column_blocking = blocking_from_c(c_sparse_column_blocking(matrix%handle))
  end function

  elemental integer function weft_sparse_owner(matrix, row, column)
    type(weft_sparse), intent(in) :: matrix
    integer, intent(in) :: row, column
    weft_sparse_owner = c_sparse_owner(matrix%handle, row - 1, column - 1)
  end function

  subroutine weft_sparse_reserve(matrix, rows, columns, status)
    type(weft_sparse), intent(inout) :: matrix
    integer, intent(in) :: rows(:), columns(:)
    integer, intent(out), optional :: status
    if (size(rows) /= size(columns)) then
      call refuse('there are ' // decimal(size(rows)) // ' rows of blocks to reserve, but ' // &
                  decimal(size(columns)) // ' columns', status)
    else
      call report_indexed(c_sparse_reserve(matrix%handle, size(rows, kind=c_int64_t), rows - 1, &
                                           columns - 1), status)
    end if
  end subroutine

  ! After the last block, `block` is ready for another walk.
  logical function weft_sparse_next(matrix, block)
    type(weft_sparse), intent(in) :: matrix
    type(weft_block), intent(inout) :: block
    type(c_block) :: next
    next = block%cursor
    weft_sparse_next = c_sparse_next(matrix%handle, next) /= 0
    block = weft_block(next%row + 1, next%column + 1, next%rows, next%columns, next%first_row + 1, &
                       next%first_column + 1, merge(next, c_block(), weft_sparse_next))
  end function

  subroutine weft_csr_choose_block(starts, columns, first_row, size, status)
    integer(c_int), intent(in) :: starts(:), columns(:)
    class(*), intent(in) :: first_row
    integer(c_int), intent(out) :: size
    integer, intent(out), optional :: status
    integer(c_int), allocatable, target :: packed_starts(:), packed_columns(:)
    allocate (packed_starts, source=starts)
    allocate (packed_columns, source=columns)
    call report(c_csr_choose_block(pattern_to_c(packed_starts, packed_columns), &
                                   wide(first_row) - 1, size), status)
  end subroutine

  subroutine weft_sparse_dot(a, b, dot, status)
    type(weft_sparse), intent(in) :: a, b
    complex(c_double), intent(out) :: dot
    integer, intent(out), optional :: status
    type(c_scalar) :: total
    call report(c_sparse_dot(a%handle, b%handle, total), status)
    dot = complex_of(total)
  end subroutine

  subroutine weft_sparse_multiply(context, op_a, op_b, alpha, a, b, beta, c, filter_eps, flags, &
                                  status)
    type(weft_context), intent(in) :: context
    character(*), intent(in) :: op_a, op_b
    class(*), intent(in) :: alpha, beta
    type(weft_sparse), intent(in) :: a, b
    type(weft_sparse), intent(inout) :: c
    real(c_double), intent(in), optional :: filter_eps
    integer, intent(in), optional :: flags
    integer, intent(out), optional :: status
    real(c_double) :: eps
    integer(c_int) :: bits
    eps = 0
    bits = 0
    if (present(filter_eps)) eps = filter_eps
    if (present(flags)) bits = flags
    call report(c_sparse_multiply(context%handle, letter(op_a), letter(op_b), scalar(alpha), &
                                  a%handle, b%handle, scalar(beta), c%handle, eps, bits), status)
  end subroutine

  integer(c_int) function pass_blocks(handle, count, rows, columns, user) bind(c, name="")
    type(c_ptr), value :: handle, user
    integer(c_int64_t), value :: count
    integer(c_int), intent(in) :: rows(count), columns(count)
    type(provider_holder), pointer :: holder
    type(weft_sparse) :: c
    c%handle = handle
    call c_f_pointer(user, holder)
    call holder%provider(c, rows + 1, columns + 1, pass_blocks)
  end function

  subroutine weft_sparse_multiply_into(context, op_a, op_b, alpha, a, b, beta, c, filter_eps, &
                                       flags, provider, status)
    type(weft_context), intent(in) :: context
    character(*), intent(in) :: op_a, op_b
    class(*), intent(in) :: alpha, beta
    type(weft_sparse), intent(in) :: a, b
    type(weft_sparse), intent(inout) :: c
    real(c_double), intent(in) :: filter_eps
    integer, intent(in) :: flags
    procedure(weft_provider) :: provider
    integer, intent(out), optional :: status
    type(provider_holder), target :: holder
    holder%provider => provider
    call report(c_sparse_multiply_into(context%handle, letter(op_a), letter(op_b), scalar(alpha), &
                                       a%handle, b%handle, scalar(beta), c%handle, filter_eps, &
                                       flags, c_funloc(pass_blocks), c_loc(holder)), status)
  end subroutine
end module
