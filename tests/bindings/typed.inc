! The body of a subroutine that tests the generic procedures on one ELEMENT, against matmul.
! VALUE makes an element of a real and an imaginary part.
    ELEMENT, allocatable, target :: a(:, :), b(:, :), c(:, :), padded(:, :), vector(:)
    ELEMENT, pointer :: part(:, :)
    ELEMENT :: alpha
    type(weft_matrix) :: x, y, z
    type(weft_sparse) :: s
    integer :: m, n, k, rows, columns, trial, first, last, i, status
    integer, allocatable :: starts(:), indices(:)
    real(real64) :: number
    complex(real64) :: total
    logical :: holds

    do trial = 1, 12
      m = up_to(40)
      n = up_to(40)
      k = up_to(40)
      allocate (a(k, m), b(k, n), c(m, n))
      a(:, :) = VALUE(random(k, m), random(k, m))
      b(:, :) = VALUE(random(k, n), random(k, n))
      alpha = VALUE(0.5d0, 2d0)
      call weft_matrix_wrap(grid, everywhere(shape(a)), a, x)
      call weft_matrix_create(grid, ELEMENT_TYPE, weft_layout(k, n, up_to(9), up_to(9)), y)
      call weft_matrix_data(y, part)
      part = b(weft_matrix_global_row(y, counting(size(part, 1))), &
               weft_matrix_global_column(y, counting(size(part, 2))))
      call weft_local_shape(grid, weft_layout(m, n, 4, 3), rows, columns)
      allocate (padded(rows + 5, 2 * columns))
      padded = 7
      call weft_matrix_wrap(grid, weft_layout(m, n, 4, 3), padded(3:rows + 2, ::2), z)
      call weft_multiply(context, 'transpose', WEFT_OP_N, alpha, x, y, 2, z)
      c(:, :) = alpha * matmul(transpose(a), b) + 14
      call expect(all(abs(padded(3:rows + 2, ::2) - &
                          c(weft_matrix_global_row(z, counting(rows)), &
                            weft_matrix_global_column(z, counting(columns)))) < tolerance), &
                  'product')
      call expect(count(abs(padded - 7) > 0) == rows * columns, 'the padding')
      call weft_blas_gemm('T', 'N', -alpha, a, b, 1, c)
      call expect(all(abs(c - 14) < tolerance), 'local product')

      call weft_matrix_norm(y, number)
      call weft_matrix_dot(y, y, total)
      call expect(abs(number**2 - sum(abs(b)**2)) + abs(total - number**2) < 40 * tolerance, 'norm')
      call weft_matrix_largest(y, number)
      call expect(abs(number - maxval(abs(b))) < tolerance, 'largest')
      call weft_matrix_set_identity(y)
      call weft_matrix_is_triangular(y, 'upper', holds)
      call weft_matrix_scale_rows(y, spread(alpha, 1, k))
      call weft_matrix_scale_columns(y, spread(alpha, 1, n))
      call weft_matrix_trace(y, total)
      call expect(holds .and. abs(total - alpha**2 * min(k, n)) < 40 * tolerance, 'trace')
      first = k * rank**2 / ranks**2 + 1
      last = k * (rank + 1)**2 / ranks**2
      call weft_matrix_set_rows(y, b(first:last, :))
      allocate (vector(min(k, n)))
      call weft_matrix_get_diagonal(y, vector)
      call expect(all(abs(vector - [(b(i, i), i = 1, min(k, n))]) <= 0), 'diagonal of rows')
      call weft_matrix_set_diagonal(y, vector)
      deallocate (vector, c)
      allocate (c(2 * merge(k, 0, rank == ranks - 1), n))
      call weft_matrix_get_rows(y, c(::2, :))
      if (size(c) > 0) call expect(all(abs(c(::2, :) - b) <= 0), 'rows')
      call weft_matrix_set_rows(y, a(first:last, :0), status)
      call expect(status == WEFT_ERROR_ARGUMENT, 'short rows')

      ! Each rank gives every entry of the first column of b, so the ranks' add up.
      call weft_sparse_create(grid, ELEMENT_TYPE, weft_blocking([1, k - 1]), weft_blocking([2, 1]), s)
      call weft_sparse_set_entries(s, counting(k), spread(3, 1, k), b(:, 1))
      do i = 1, 2
        call weft_sparse_get_rows(s, last - first + 1, starts, indices, vector)
        call expect(all(starts == counting(last - first + 2)) .and. all(indices == 3) .and. &
                    all(abs(vector - ranks * b(first:last, 1)) < tolerance), 'compressed rows')
        call weft_sparse_set_rows(s, starts, indices, vector)
      end do
      deallocate (vector)
      call weft_sparse_free(s)
      call weft_matrix_free(x)
      call weft_matrix_free(y)
      call weft_matrix_free(z)

      call weft_sparse_create(grid, ELEMENT_TYPE, weft_blocking([k]), weft_blocking([m, n]), s)
      if (weft_sparse_owner(s, 1, 1) == rank) call weft_sparse_put(s, 1, 1, a)
      if (weft_sparse_owner(s, 1, 2) == rank) call weft_sparse_borrow(s, 1, 2, b)
      allocate (vector(min(k, m + n)))
      call weft_sparse_get_diagonal(s, vector)
      call expect(abs(vector(1) - a(1, 1)) < tolerance, 'diagonal')
      call weft_sparse_set_diagonal(s, vector + 1)
      call weft_sparse_scale_rows(s, spread(alpha, 1, k))
      call weft_sparse_scale_columns(s, spread(alpha, 1, m + n))
      call weft_sparse_get(s, 1, 1, part)
      call expect(associated(part) .eqv. weft_sparse_owner(s, 1, 1) == rank, 'the owner')
      if (associated(part)) then
        call expect(abs(part(1, 1) - alpha**2 * (a(1, 1) + 1)) < tolerance, 'a diagonal element')
        call expect(all(abs(part(2:, 1) - alpha**2 * a(2:, 1)) < tolerance), 'a scaled block')
      end if
      call weft_sparse_get(s, 1, 2, part)
      if (associated(part)) call expect(associated(part, b), 'a borrowed block')
      call weft_sparse_free(s)
      deallocate (a, b, c, padded, vector)
    end do
