! What the Fortran tests share. Every rank draws the same random numbers.
module checks
  use, intrinsic :: iso_fortran_env, only: real32, real64, int64
  use mpi_f08
  use weft
  implicit none
  type(weft_context) :: context
  type(weft_grid) :: grid
  integer :: rank, ranks, grid_shape(2)

contains

  subroutine expect(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (holds) return
    print '(a, i0, 2a)', 'rank ', rank, ' failed: ', what
    error stop 1
  end subroutine

  subroutine expect_refusal(status, words)
    integer, intent(in) :: status
    character(*), intent(in) :: words
    call expect(status == WEFT_ERROR_ARGUMENT, words)
    call expect(index(weft_error_message(), words) > 0, words // ', not ' // weft_error_message())
  end subroutine

  subroutine expect_close(got, wanted, what)
    real(real64), intent(in) :: got(:, :), wanted(:, :)
    character(*), intent(in) :: what
    call expect(all(shape(got) == shape(wanted)), what // ', shape')
    call expect(all(abs(got - wanted) < 1d-11), what)
  end subroutine

  function random(rows, columns)
    integer, intent(in) :: rows, columns
    real(real64) :: random(rows, columns)
    call random_number(random)
    random = random - 0.5d0
  end function

  integer function up_to(most)
    integer, intent(in) :: most
    real(real64) :: share
    call random_number(share)
    up_to = 1 + int(most * share)
  end function

  function counting(count)
    integer, intent(in) :: count
    integer :: counting(count), i
    counting = [(i, i = 1, count)]
  end function

  type(weft_layout) function everywhere(extents)
    integer, intent(in) :: extents(2)
    everywhere = weft_layout(extents(1), extents(2), 1, 1, 0, 0, WEFT_REPLICATED, WEFT_REPLICATED)
  end function

  type(weft_matrix) function scattered(whole) result(matrix)
    real(real64), intent(in) :: whole(:, :)
    real(real64), pointer :: part(:, :)
    call weft_matrix_create(grid, WEFT_FLOAT64, weft_layout(size(whole, 1), size(whole, 2), 3, 2), &
                            matrix)
    call weft_matrix_data(matrix, part)
    part = whole(weft_matrix_global_row(matrix, counting(size(part, 1))), &
                 weft_matrix_global_column(matrix, counting(size(part, 2))))
  end function

  function gathered(matrix) result(whole)
    type(weft_matrix), intent(in) :: matrix
    real(real64), allocatable, target :: whole(:, :)
    type(weft_layout) :: layout
    type(weft_matrix) :: replica
    layout = weft_matrix_layout(matrix)
    allocate (whole(layout%rows, layout%columns))
    call weft_matrix_wrap(grid, everywhere(shape(whole)), whole, replica)
    call weft_copy(context, 'N', 1, matrix, 0, replica)
    call weft_matrix_free(replica)
  end function
end module
