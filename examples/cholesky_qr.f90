! CholeskyQR2: orthonormalises the columns of a tall matrix, of which each rank holds some rows.
!
! usage: mpirun cholesky_qr FILE.h5
!
! It reads the dataset "a", and adds "q" to the file.
program cholesky_qr
  use, intrinsic :: iso_fortran_env, only: real64
  use mpi_f08
  use weft
  implicit none
  type(weft_context) :: context
  type(weft_grid) :: grid
  type(weft_matrix) :: a, q, square, gram, factor
  real(real64), allocatable :: rows(:, :)
  real(real64) :: error
  character(4096) :: path
  integer :: rank, ranks, type, m, n, pass

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  call weft_context_create(MPI_COMM_WORLD, context)
  call weft_grid_create(context, ranks, 1, WEFT_ROW_MAJOR, grid)

  ! These rows stand for a program's own. Each rank has more than the one before it.
  call get_command_argument(1, path)
  type = WEFT_FLOAT64
  call weft_file_inspect(context, trim(path) // ':a', type, m, n)
  allocate (rows(m * (rank + 1)**2 / ranks**2 - m * rank**2 / ranks**2, n))
  call weft_matrix_create(grid, WEFT_FLOAT64, weft_layout(m, n, 64, 64), a)
  call weft_matrix_load(a, trim(path) // ':a')
  call weft_matrix_get_rows(a, rows)
  call weft_matrix_free(a)

  call weft_matrix_create(grid, WEFT_FLOAT64, weft_layout(m, n, 64, 64), q)
  call weft_matrix_create(grid, WEFT_FLOAT64, weft_layout(n, n, 64, 64), square)
  call weft_matrix_view_as(square, WEFT_SYMMETRIC, 'upper', gram)
  call weft_matrix_view_as(square, WEFT_TRIANGULAR, 'upper', factor)
  call weft_matrix_set_rows(q, rows)
  ! One pass loses orthogonality with the square of the condition number. The second mends it.
  do pass = 1, 2
    call weft_multiply(context, 'T', 'N', 1, q, q, 0, gram)
    call weft_apply_solver(context, WEFT_CHOLESKY, gram)
    call weft_solve(context, 'right', 'N', 1, factor, q)
  end do
  call weft_matrix_get_rows(q, rows)

  call weft_multiply(context, 'T', 'N', 1, q, q, 0, gram)
  call weft_matrix_add_to_diagonal(gram, -1)
  call weft_matrix_norm(gram, error)
  call weft_matrix_save(q, trim(path) // ':q')
  if (rank == 0) print '(a, es7.1, a, i0, a)', '|Q^T Q - I| = ', error, '; rank 0 has ', &
    size(rows, 1), ' rows'

  deallocate (rows)
  call weft_matrix_free(gram)
  call weft_matrix_free(factor)
  call weft_matrix_free(square)
  call weft_matrix_free(q)
  call weft_grid_free(grid)
  call weft_context_free(context)
  call MPI_Finalize()
end program
