module sparse
  use checks
  implicit none
  integer, parameter :: sizes(*) = [3, 1, 4, 2, 5], n = sum(sizes)
  real(real64), target :: room(n * n)
  integer :: used

contains

  type(weft_sparse) function random_pattern(whole) result(matrix)
    real(real64), intent(out) :: whole(n, n)
    integer, allocatable :: owners(:)
    integer :: i, j
    call weft_sparse_balance(sizes, grid_shape(1), owners)
    call weft_sparse_create(grid, WEFT_FLOAT64, weft_blocking(sizes, owners), &
                            weft_blocking(sizes), matrix)
    whole = 0
    do j = 1, size(sizes)
      do i = 1, size(sizes)
        if (up_to(2) == 1) cycle
        associate (values => whole(sum(sizes(:i - 1)) + 1:sum(sizes(:i)), &
                                   sum(sizes(:j - 1)) + 1:sum(sizes(:j))))
          values = random(sizes(i), sizes(j))
          if (weft_sparse_owner(matrix, i, j) == rank) call weft_sparse_put(matrix, i, j, values)
        end associate
      end do
    end do
  end function

  subroutine expect_blocks(matrix, whole, what)
    type(weft_sparse), intent(in) :: matrix
    real(real64), intent(in) :: whole(n, n)
    character(*), intent(in) :: what
    type(weft_block) :: each
    type(weft_matrix) :: filled
    real(real64), pointer :: values(:, :)
    integer :: count
    count = 0
    do while (weft_sparse_next(matrix, each))
      call weft_sparse_get(matrix, each%row, each%column, values)
      call expect_close(values, whole(each%first_row:each%first_row + each%rows - 1, &
                                      each%first_column:each%first_column + each%columns - 1), what)
      count = count + 1
    end do
    call expect(count == weft_sparse_local_blocks(matrix), what // ', count')
    filled = scattered(whole + 1)
    call weft_sparse_to_dense(matrix, filled)
    call expect_close(gathered(filled), whole, what)
    call weft_matrix_free(filled)
  end subroutine

  subroutine lend_room(c, rows, columns, status)
    type(weft_sparse), intent(inout) :: c
    integer, intent(in) :: rows(:), columns(:)
    integer, intent(out) :: status
    real(real64), pointer :: values(:, :)
    integer :: i
    status = WEFT_OK
    do i = 1, size(rows)
      values(1:sizes(rows(i)), 1:sizes(columns(i))) => room(used + 1:)
      used = used + size(values)
      call weft_sparse_borrow(c, rows(i), columns(i), values)
    end do
  end subroutine

  subroutine test_sparse_products()
    real(real64) :: left(n, n), right(n, n), product(n, n), columns(n, 2), squares
    type(weft_sparse) :: a, b, c
    type(weft_matrix) :: y
    a = random_pattern(left)
    b = random_pattern(right)
    product = 2 * matmul(transpose(left), right)
    call weft_sparse_create_like(a, c)
    call weft_sparse_multiply(context, 'T', 'N', 2, a, b, 0, c)
    call expect_blocks(c, product, 'a product')
    call expect(weft_shape_count(context) > 0, 'shapes')
    call expect(weft_shape_read(context, weft_shape_count(context), WEFT_SHAPE_M) > 0, 'a shape')
    call weft_sparse_multiply(context, 'T', 'N', 2, a, b, 0, c, filter_eps=1d3)
    call expect_blocks(c, 0 * product, 'a filter')
    used = 0
    call weft_sparse_multiply_into(context, 'T', 'N', 2, a, b, 0, c, 0d0, 0, lend_room)
    call expect_blocks(c, product, 'a product in lent room')
    squares = sum(room(:used)**2)
    call MPI_Allreduce(MPI_IN_PLACE, squares, 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD)
    call expect(abs(squares - sum(product**2)) < 1d-11, 'the lent room')
    call weft_sparse_add(context, 'T', 3, a, -1, c)
    call weft_sparse_scale(c, 1.5)
    call weft_sparse_divide(c, 3)
    call expect_blocks(c, (3 * transpose(left) - product) / 2, 'a sum')
    columns = random(n, 2)
    y = scattered(columns)
    call weft_sparse_multiply_dense(context, 'N', 1, a, scattered(columns), 1, y)
    call expect_close(gathered(y), matmul(left, columns) + columns, 'a product with columns')
    call weft_sparse_save(a, 'a.mtx')
    call weft_sparse_load(c, 'a.mtx')
    call expect_blocks(c, left, 'a file')
    call weft_sparse_from_dense(c, scattered(right))
    call expect_blocks(c, right, 'from dense')
  end subroutine

  subroutine test_sparse_structures()
    real(real64) :: whole(n, n), skew(n, n)
    type(weft_sparse) :: general, a, c
    integer :: i, j, status
    general = random_pattern(whole)
    skew = reshape([((merge(whole(i, j), 0d0, i < j), i = 1, n), j = 1, n)], [n, n])
    skew = skew - transpose(skew)
    call weft_sparse_create_as(grid, WEFT_FLOAT64, weft_blocking(sizes), weft_blocking(sizes), &
                               WEFT_ANTISYMMETRIC, 'upper', a)
    call weft_sparse_create_as(grid, WEFT_FLOAT64, weft_blocking(sizes), weft_blocking(sizes), &
                               WEFT_SYMMETRIC, WEFT_LOWER, c)
    call expect(weft_sparse_structure(a) == WEFT_ANTISYMMETRIC, 'the structure')
    call expect(weft_sparse_triangle(a) == WEFT_UPPER, 'the triangle')
    call weft_sparse_add(context, 'N', 1, general, 0, a)
    call expect_blocks(a, skew, 'a triangle of a general matrix')
    call expect(abs(weft_sparse_norm(a) - norm2(skew)) < 1d-11, 'the norm of both triangles')
    call weft_sparse_multiply(context, 'N', 'N', 1, a, a, 0, c)
    call expect_blocks(c, matmul(skew, skew), 'a symmetric product')
    call weft_sparse_save(a, 'skew.mtx')
    call weft_sparse_load(general, 'skew.mtx')
    call expect_blocks(general, skew, 'a skew-symmetric file')
    call weft_sparse_put(a, 3, 1, whole(:4, :3), status)
    call expect_refusal(status, 'outside the upper triangle')
    call weft_sparse_free(general)
    call weft_sparse_free(a)
    call weft_sparse_free(c)
  end subroutine

  subroutine test_sparse_figures()
    real(real64), target :: whole(n, n)
    real(real64) :: bound
    complex(real64) :: dot
    type(weft_sparse) :: a
    type(weft_blocking) :: blocking
    integer :: i, status, table(2, 5)
    a = random_pattern(whole)
    call weft_sparse_add_to_diagonal(a, 2)
    do i = 1, n
      whole(i, i) = whole(i, i) + 2
    end do
    call weft_sparse_gershgorin(a, bound)
    call weft_sparse_dot(a, a, dot)
    call expect(abs(bound - maxval(sum(abs(whole), 2))) + abs(dot - sum(whole**2)) < 1d-11, 'sums')
    call expect(abs(weft_sparse_norm(a) - norm2(whole)) < 1d-11, 'the norm')
    call expect(abs(weft_sparse_largest(a) - maxval(abs(whole))) < 1d-11, 'the largest')
    call expect(abs(weft_sparse_trace(a) - sum([(whole(i, i), i = 1, n)])) < 1d-11, 'the trace')
    blocking = weft_sparse_column_blocking(a)
    call expect(all(blocking%sizes == sizes), 'sizes')
    call expect(all(blocking%owners == mod(counting(5) - 1, grid_shape(2))), 'owners')
    call weft_sparse_clear(a)
    if (weft_sparse_owner(a, 5, 1) == rank) call weft_sparse_reserve(a, [5], [1])
    call expect((weft_sparse_local_blocks(a) == 1) .eqv. weft_sparse_owner(a, 5, 1) == rank, &
                'reserve')

    call weft_sparse_put(a, 1, 3, whole(:4, :3), status)
    call expect_refusal(status, 'the array is 4 x 3, but block (1, 3) is 3 x 4')
    call weft_sparse_put(a, 0, 1, whole, status)
    call expect_refusal(status, 'block (0, 1) is outside')
    call weft_sparse_borrow(a, 1, 1, whole(:3, :3), status)
    call expect_refusal(status, 'gaps')
    call weft_sparse_set_diagonal(a, whole(merge(2, 1, rank == 0):, 1), status)
    if (rank == 0) call expect_refusal(status, '14 elements, not 15')
    call expect(status == WEFT_ERROR_ARGUMENT, 'a vector that one rank gets wrong')
    call weft_sparse_free(a)
    call weft_sparse_create(grid, WEFT_FLOAT64, weft_blocking(sizes, [0]), blocking, a, status)
    call expect_refusal(status, 'as many owners')
    table(1, :) = sizes
    table(2, :) = 0
    call weft_sparse_create(grid, WEFT_FLOAT64, weft_blocking(table(1, :), owners=table(2, :)), &
                            weft_blocking(table(1, 5:1:-1)), a)
    blocking = weft_sparse_row_blocking(a)
    call expect(all(blocking%sizes == sizes .and. blocking%owners == 0), 'sections')
    blocking = weft_sparse_column_blocking(a)
    call expect(all(blocking%sizes == sizes(5:1:-1)), 'a reversed section')
    call weft_sparse_free(a)
  end subroutine
end module
