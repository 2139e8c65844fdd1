! Prints NAME;MATRIX;SECONDS for the calls that work on values, on the matrices of time_functions.py.
program time_functions
  use, intrinsic :: iso_fortran_env, only: real64
  use mpi_f08
  use weft
  implicit none
  character(20), parameter :: passes(*) = [character(20) :: 'norm', 'largest', 'dot', 'trace', &
    'scale_rows', 'scale_columns', 'get_diagonal', 'set_diagonal', 'add_to_diagonal', 'create', &
    'set_random', 'set_rows', 'get_rows', 'copy', 'fill_other_triangle']
  character(20), parameter :: products(*) = [character(20) :: 'multiply', 'cholesky', 'solve']
  character(20), parameter :: of_blocks(*) = [character(20) :: 'sparse_set_rows', &
    'sparse_get_rows', 'sparse_convert', 'sparse_add', 'sparse_norm', 'sparse_scale_rows']
  type(weft_context) :: context
  type(weft_grid) :: grid
  type(weft_matrix) :: a, b, hermitian, factor
  type(weft_sparse) :: s, t, single
  real(real64), allocatable :: rows(:, :), vector(:), values(:)
  integer, allocatable :: starts(:), columns(:)
  integer :: rank, ranks

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  call weft_context_create(MPI_COMM_WORLD, context)
  call weft_grid_create(context, 1, ranks, WEFT_ROW_MAJOR, grid)
  call time_dense('8 x 8', 8, [passes, products])
  call time_dense('100 MB', 3536, passes)
  call time_dense('1500 x 1500', 1500, products)
  call time_sparse('8 x 8, sparse', 2, 4, 1)
  call time_sparse('4 million nonzeros', 1250, 16, 100)
  call weft_grid_free(grid)
  call weft_context_free(context)
  call MPI_Finalize()

contains

  subroutine time_dense(label, n, names)
    character(*), intent(in) :: label, names(:)
    integer, intent(in) :: n
    type(weft_layout) :: layout
    layout = weft_layout(n, n, weft_block_choose(n, n, 1, ranks), weft_block_choose(n, n, 1, ranks))
    call weft_matrix_create(grid, WEFT_FLOAT64, layout, a)
    call weft_matrix_create(grid, WEFT_FLOAT64, layout, b)
    call weft_matrix_view_as(b, WEFT_HERMITIAN, 'L', hermitian)
    call weft_matrix_view_as(a, WEFT_TRIANGULAR, 'L', factor)
    call weft_matrix_set_random(a, 1)
    call weft_matrix_set_random(b, 2)
    call weft_matrix_add_to_diagonal(a, n)
    allocate (rows(n * (rank + 1) / ranks - n * rank / ranks, n), vector(n), source=1d0)
    call time_calls(label, names)
    deallocate (rows, vector)
    call weft_matrix_free(hermitian)
    call weft_matrix_free(factor)
    call weft_matrix_free(a)
    call weft_matrix_free(b)
  end subroutine

  ! One in so many `places` has a block.
  subroutine time_sparse(label, count, side, places)
    character(*), intent(in) :: label
    integer, intent(in) :: count, side, places
    type(weft_blocking) :: blocking
    integer :: i, j
    blocking = weft_blocking(spread(side, 1, count))
    call weft_sparse_create(grid, WEFT_FLOAT64, blocking, blocking, s)
    call weft_sparse_create(grid, WEFT_FLOAT32, blocking, blocking, single)
    call weft_sparse_create_like(s, t)
    allocate (vector(count * side), rows(side, side), source=1d0)
    do i = 1, count
      do j = 1 + mod(7 * i, places), count, places
        if (weft_sparse_owner(s, i, j) == rank) call weft_sparse_put(s, i, j, rows)
      end do
    end do
    call weft_sparse_get_rows(s, merge(count * side, 0, rank == 0), starts, columns, values)
    call time_calls(label, of_blocks)
    deallocate (rows, vector)
    call weft_sparse_free(s)
    call weft_sparse_free(t)
    call weft_sparse_free(single)
  end subroutine

  ! The median of three rounds, after one that finds how many calls take 2 ms.
  subroutine time_calls(label, names)
    character(*), intent(in) :: label, names(:)
    real(real64) :: seconds(0:3)
    integer :: i, round, calls, done
    do i = 1, size(names)
      calls = 1
      do round = 0, 3
        call MPI_Barrier(MPI_COMM_WORLD)
        seconds(round) = MPI_Wtime()
        do done = 1, calls
          call run(names(i))
        end do
        seconds(round) = (MPI_Wtime() - seconds(round)) / calls
        call MPI_Allreduce(MPI_IN_PLACE, seconds(round), 1, MPI_REAL8, MPI_MAX, MPI_COMM_WORLD)
        calls = int(2d-3 / seconds(0)) + 1
      end do
      if (rank == 0) print '(4a, es10.3)', trim(names(i)), ';', label, ';', &
        sum(seconds(1:)) - maxval(seconds(1:)) - minval(seconds(1:))
    end do
  end subroutine

  subroutine run(name)
    character(*), intent(in) :: name
    real(real64) :: number
    complex(real64) :: total
    type(weft_matrix) :: made
    integer :: order
    order = size(vector)
    select case (name)
    case ('norm'); call weft_matrix_norm(a, number)
    case ('largest'); call weft_matrix_largest(a, number)
    case ('dot'); call weft_matrix_dot(a, b, total)
    case ('trace'); call weft_matrix_trace(a, total)
    case ('scale_rows'); call weft_matrix_scale_rows(a, vector)
    case ('scale_columns'); call weft_matrix_scale_columns(a, vector)
    case ('get_diagonal'); call weft_matrix_get_diagonal(a, vector)
    case ('set_diagonal'); call weft_matrix_set_diagonal(b, vector)
    case ('add_to_diagonal'); call weft_matrix_add_to_diagonal(b, 1)
    case ('create')
      call weft_matrix_create(grid, WEFT_FLOAT64, weft_matrix_layout(a), made)
      call weft_matrix_free(made)
    case ('set_random'); call weft_matrix_set_random(b, 3)
    case ('set_rows'); call weft_matrix_set_rows(b, rows)
    case ('get_rows'); call weft_matrix_get_rows(a, rows)
    case ('copy'); call weft_copy(context, 'N', 1, a, 0, b)
    case ('fill_other_triangle'); call weft_fill_other_triangle(context, hermitian)
    case ('multiply'); call weft_multiply(context, 'N', 'N', 1, a, a, 0, b)
    case ('cholesky')
      call weft_copy(context, 'N', 1, a, 0, b)
      call weft_apply_solver(context, WEFT_CHOLESKY, hermitian)
    case ('solve')
      call weft_copy(context, 'N', 1, a, 0, b)
      call weft_solve(context, 'L', 'N', 1, factor, b)
    case ('sparse_set_rows'); call weft_sparse_set_rows(t, starts, columns, values)
    case ('sparse_get_rows')
      call weft_sparse_get_rows(s, order * (rank + 1) / ranks - order * rank / ranks, starts, &
                                columns, values)
    case ('sparse_convert'); call weft_sparse_convert(s, single)
    case ('sparse_add'); call weft_sparse_add(context, 'N', 1, s, 0, t)
    case ('sparse_norm'); number = weft_sparse_norm(s)
    case ('sparse_scale_rows'); call weft_sparse_scale_rows(s, vector)
    end select
  end subroutine
end program
