module dense
  use checks
  implicit none
  integer(int64) :: observed_flops = 0

contains

  ! On a BLACS grid in no plain order, against ScaLAPACK's own product.
  subroutine test_descriptors()
    integer, parameter :: n = 23
    integer, external :: numroc
    integer :: blacs, row, column, descriptor(9), info, stride, status
    integer :: map(grid_shape(1), grid_shape(2))
    real(real64), allocatable, target :: a(:, :), c(:), expected(:, :)
    type(weft_grid) :: same, mapped
    type(weft_matrix) :: x, z
    map = reshape(mod(counting(ranks), ranks), grid_shape)
    call blacs_get(-1, 0, blacs)
    call blacs_gridmap(blacs, map, grid_shape(1), grid_shape(1), grid_shape(2))
    call blacs_gridinfo(blacs, grid_shape(1), grid_shape(2), row, column)
    call weft_grid_create_from_positions(context, row, column, same)
    call weft_grid_create_mapped(context, map, mapped)
    call weft_grid_position(mapped, stride, info)
    call expect(stride == row .and. info == column, 'a mapped grid')
    stride = numroc(n, 4, row, grid_shape(1) - 1, grid_shape(1)) + 2
    call descinit(descriptor, n, n, 4, 3, grid_shape(1) - 1, 0, blacs, stride, info)
    allocate (a(stride, numroc(n, 3, column, 0, grid_shape(2))))
    allocate (c(size(a)), expected(stride, size(a, 2)), source=0d0)
    a(:, :) = sin(reshape(1d0 * counting(size(a)) + 1000 * rank, shape(a)))
    call pdgemm('N', 'T', n, n, n, 1d0, a, 1, 1, descriptor, a, 1, 1, descriptor, 0d0, expected, &
                1, 1, descriptor)
    call weft_matrix_wrap_descriptor(same, descriptor, a, x)
    call weft_matrix_wrap_descriptor(same, [2, blacs, n, n, 4, 3, descriptor(5:)], c, z)
    call weft_multiply(context, 'N', 'T', 1d0, x, x, 0.0, z)
    call expect_close(reshape(c, shape(a)), expected, 'pdgemm')
    call weft_matrix_free(z)

    call weft_matrix_wrap_descriptor(same, descriptor, c(:size(c) - 3), z, status)
    call expect_refusal(status, 'does not hold')
    call weft_matrix_wrap_descriptor(same, descriptor, a(4:, :), z, status)
    call expect_refusal(status, 'does not hold')
    call weft_matrix_wrap_descriptor(same, descriptor(:8), a, z, status)
    call expect_refusal(status, 'only 8 entries')
    call weft_matrix_wrap_descriptor(same, [501, descriptor(2:)], a, z, status)
    call expect_refusal(status, 'type is not 1 or 2')
    call weft_matrix_free(x)
    call weft_grid_free(same)
    call weft_grid_free(mapped)
    call weft_grid_create_from_positions(context, -1, 0, same, status)
    call expect_refusal(status, "rank 0's position (-1, 0)")
    if (ranks == 1) return
    call weft_grid_create_from_positions(context, 0, merge(ranks - 1, 0, rank == 0), same, status)
    if (ranks > 2) call expect_refusal(status, 'ranks 1 and 2 are both at (0, 0)')
    call weft_grid_free(same)
    call weft_grid_create_from_positions(context, 0, 0, same, status)
    call expect_refusal(status, 'do not fill a 1 x 1 grid')
  end subroutine

  subroutine test_structures()
    integer, parameter :: n = 17
    real(real64) :: whole(n, n), right(n, 5), other(n, 5)
    type(weft_matrix) :: a, b, c, corner, symmetric, factor
    integer :: i, failed_at, status
    whole = random(n, n)
    whole = matmul(whole, transpose(whole))
    do i = 1, n
      whole(i, i) = whole(i, i) + 1
    end do
    right = random(n, 5)
    other = random(n, 5)
    a = scattered(whole)
    b = scattered(right)
    c = scattered(other)
    call weft_matrix_view(a, 2, 5_int64, 4, 6, corner)
    call expect_close(gathered(corner), whole(2:5, 5:10), 'a view')
    call weft_matrix_view_as(a, WEFT_SYMMETRIC, WEFT_LOWER, symmetric)
    call weft_matrix_view_as(a, WEFT_TRIANGULAR, 'lower', factor)
    call weft_apply_solver(context, WEFT_CHOLESKY, symmetric, failed_at=failed_at)
    call expect(failed_at == 0, 'no bad pivot')
    call weft_apply_solver(context, WEFT_CHOLESKY_SOLVE, b, factor)
    call expect_close(matmul(whole, gathered(b)), right, 'potrs')
    call weft_multiply_in_place(context, WEFT_LEFT, 'T', 2, factor, b)
    call weft_multiply_in_place(context, 'L', 'N', 0.5, factor, b)
    call expect_close(gathered(b), right, 'trmm')
    call weft_solve(context, 'L', 'N', 3, factor, b)
    call expect_close(matmul(gathered(factor), gathered(b)), 3 * right, 'trsm')
    right = gathered(b)
    call weft_update_rank_2k(context, 'N', 'T', 1, b, c, 0, symmetric)
    call weft_fill_other_triangle(context, symmetric)
    call expect_close(gathered(a), matmul(right, transpose(other)) + &
                      matmul(other, transpose(right)), 'syr2k')

    whole(6, 6) = -1
    call weft_copy(context, 'N', 1, scattered(whole), 0, a)
    call weft_apply_solver(context, WEFT_CHOLESKY, symmetric, failed_at=failed_at, status=status)
    call expect(status == WEFT_ERROR_PIVOT .and. failed_at == 6, 'a bad pivot')
    whole(3, 3) = 0
    call weft_copy(context, 'N', 1, scattered(whole), 0, a)
    call weft_apply_solver(context, WEFT_INVERT_TRIANGLE, factor, failed_at=failed_at)
    call expect(failed_at == 3, 'a zero on the diagonal')
    call expect(index(weft_error_message(), 'element 3 of') > 0, 'its message')
  end subroutine

  subroutine test_refusals()
    real(real64), target :: values(8, 8)
    real(real32), pointer :: single(:, :)
    type(weft_matrix) :: a, b
    integer :: status
    call weft_matrix_wrap(grid, everywhere([8, 9]), values, a, status)
    call expect_refusal(status, 'the array is 8 x 8, but this rank holds 8 x 9')
    call weft_matrix_wrap(grid, everywhere([4, 8]), values(::2, :), a, status)
    call expect_refusal(status, 'gaps')
    call weft_matrix_wrap(grid, everywhere([8, 8]), values(:, 8:1:-1), a, status)
    call expect_refusal(status, 'negative step')
    call weft_matrix_data(a, single, status)
    call expect_refusal(status, 'never made')
    a = scattered(random(3, 4))
    call weft_matrix_data(a, single, status)
    call expect_refusal(status, 'the array is float32, but the matrix is float64')
    call weft_matrix_view(a, 0, 1, 1, 1, b, status)
    call expect_refusal(status, 'counts from 0')
    b = scattered(random(3, 4))
    call weft_multiply(context, 'N', 'N', 1, a, a, 0, b, status)
    call expect_refusal(status, '3 x 4')
    call weft_blas_gemm('N', 'N', 1, values(:2, :3), values(:2, :3), 0, values(3:, :), status)
    call expect_refusal(status, 'is no C of 6 x 8')
    call expect(weft_matrix_global_row(a, 4) == 0, 'no such row')
  end subroutine

  ! A compiler may pass a temporary copy of a component, and gfortran a wrong address.
  subroutine test_components()
    type :: cell
      real(real64) :: u = 1, v = 2
    end type
    type(cell), target :: cells(3, 3), row(1, 3), list(9)
    complex(real64), target :: z(3, 3), one(1, 1)
    real(real64), target :: shifted(-1:1, 0:2)
    real(real64), allocatable, target :: never_allocated(:, :)
    type(weft_matrix) :: a
    type(weft_sparse) :: s
    integer :: status
    z = (1, 2)
    one = (1, 2)
    call weft_matrix_wrap(grid, everywhere([3, 3]), cells%v, a, status)
    call expect_refusal(status, 'component')
    call weft_matrix_wrap(grid, everywhere([3, 3]), z%re, a, status)
    call expect_refusal(status, 'component')
    call weft_matrix_wrap_descriptor(grid, [1, 0, 3, 3, 3, 3, -1, -1, 3], list%v, a, status)
    call expect_refusal(status, 'does not hold')
    call weft_sparse_create(grid, WEFT_FLOAT64, weft_blocking([3]), weft_blocking([3]), s)
    call weft_sparse_borrow(s, 1, 1, z%im, status)
    call expect_refusal(status, 'component')
    ! One row has no gaps, so a compiler that describes it rightly may have it wrapped.
    call weft_matrix_wrap(grid, everywhere([1, 3]), row%v, a, status)
    if (status == WEFT_OK) call expect_close(gathered(a), row%v, 'a row of components')
    call weft_matrix_wrap(grid, everywhere([1, 1]), one%im, a, status)
    if (status == WEFT_OK) call expect_close(gathered(a), aimag(one), 'one component')

    call weft_sparse_set_diagonal(s, z(:, 1)%im)
    call weft_sparse_get_diagonal(s, cells(2, :)%u)
    call expect(nint(sum(cells%u)) == 12, 'components that are copied')
    call weft_sparse_free(s)
    shifted = random(3, 3)
    call weft_matrix_wrap(grid, everywhere([3, 3]), shifted, a)
    call expect_close(gathered(a), shifted, 'other lower bounds')
    call weft_matrix_wrap(grid, everywhere([0, 3]), never_allocated, a)
    call weft_matrix_free(a)
  end subroutine

  subroutine test_files()
    character(40) :: path
    real(real64) :: whole(5, 7)
    type(weft_matrix) :: a
    integer :: type, rows, digits, status
    integer(int64) :: columns
    path = 'a.npy'
    whole = random(5, 7)
    call weft_file_check_name(path)
    call weft_matrix_save(scattered(whole), path)
    call weft_file_inspect(context, path, type, rows, columns)
    call weft_file_digits(context, path, digits)
    call expect(type == WEFT_FLOAT64 .and. rows == 5 .and. columns == 7 .and. digits == 17, 'facts')
    a = scattered(0 * whole)
    call weft_matrix_load(a, path)
    call expect_close(gathered(a), whole, 'a file')
    call weft_matrix_load(a, 'absent.npy', status)
    call expect(status == WEFT_ERROR_READ, 'an absent file')
  end subroutine

  subroutine add_flops(event)
    type(weft_event), intent(in) :: event
    observed_flops = observed_flops + event%flops
  end subroutine

  subroutine test_counters()
    type(weft_matrix) :: a, c
    type(weft_plan) :: plan
    integer(int64) :: bytes, flops
    integer :: operand, split(3)
    a = scattered(random(30, 30))
    c = scattered(random(30, 30))
    call weft_parse_bytes('32MiB', bytes)
    call weft_context_set(context, WEFT_OPTION_MEMORY_LIMIT, bytes)
    call expect(weft_context_get(context, WEFT_OPTION_MEMORY_LIMIT) == 2**25, 'an option')
    call weft_context_set(context, WEFT_OPTION_ALGORITHM, WEFT_ALGORITHM_STATIONARY_C)
    call weft_counters_reset(context)
    call weft_context_observe(context, add_flops)
    call weft_multiply(context, 'N', 'N', 1, a, a, 0, c)
    flops = weft_counter_read(context, WEFT_COUNTER_FLOPS)
    call weft_context_observe(context)
    call weft_multiply(context, 'N', 'N', 1, a, a, 0, c)
    call expect(flops == 60 * weft_matrix_local_rows(c) * weft_matrix_local_columns(c), 'flops')
    call expect(observed_flops == flops, 'the observer')

    call weft_plan_create(ranks, ranks, plan)
    call weft_plan_set(plan, WEFT_OPTION_ALGORITHM, WEFT_ALGORITHM_STATIONARY_C)
    do operand = WEFT_OPERAND_A, WEFT_OPERAND_C
      call weft_plan_operand(plan, operand, grid_shape(1), grid_shape(2), WEFT_ROW_MAJOR, &
                             WEFT_FLOAT64, weft_layout(31, 31, 3, 2))
      call weft_plan_view(plan, operand, 1, 1, 30, 30)
    end do
    call weft_plan_multiply(plan, 'N', 'N', 1)
    call weft_plan_split(plan, split(1), split(2), split(3))
    call expect(weft_plan_read(plan, rank, WEFT_COUNTER_FLOPS) == flops, 'planned flops')
    call expect(all(split == [grid_shape, 1]), 'the split')
    call weft_plan_free(plan)
    call weft_context_set(context, WEFT_OPTION_ALGORITHM, WEFT_ALGORITHM_AUTO)
    call expect(weft_algorithm_name(WEFT_ALGORITHM_LAYERED) == 'layered', 'a name')
    call expect(len(weft_type_name(9)) == 0, 'no name')
  end subroutine

  subroutine test_device()
    type(weft_device) :: device
    type(weft_matrix) :: resident
    real(real64) :: whole(6, 5)
    real(real64), pointer :: part(:, :)
    integer :: status
    device = weft_context_device(context)
    call expect(device%backend == WEFT_BACKEND_CPU, 'no device')
    call weft_context_use(context, WEFT_BACKEND_OPENCL, WEFT_DEFAULT_DEVICE, status)
    if (status == WEFT_ERROR_UNAVAILABLE) stop 77
    device = weft_context_device(context)
    call expect(device%backend == WEFT_BACKEND_OPENCL .and. len(device%name) > 0, 'a device')
    whole = random(6, 5)
    call weft_matrix_create_on_device(grid, WEFT_FLOAT64, weft_layout(6, 5, 2, 2), resident)
    call weft_copy(context, 'N', 1, scattered(whole), 0, resident)
    call expect_close(gathered(resident), whole, 'a matrix on the device')
    call weft_matrix_data(resident, part, status)
    call expect_refusal(status, 'on a device')
    call weft_matrix_free(resident)
  end subroutine
end module
