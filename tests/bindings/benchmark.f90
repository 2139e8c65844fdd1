! Prints a line for each round: the seconds of a multiply from C, and from Fortran.
! usage: fortran_benchmark ORDER REPEATS ROUNDS
program benchmark
  use, intrinsic :: iso_c_binding
  use mpi_f08
  use weft
  implicit none
  interface
    real(c_double) function multiply_in_c(context, a, b, c, repeats) bind(c)
      import
      type(c_ptr), value :: context, a, b, c
      integer(c_int), value :: repeats
    end function
  end interface
  type(weft_context) :: context
  type(weft_grid) :: grid
  type(weft_matrix) :: x(3)
  real(c_double), pointer :: values(:, :)
  real(c_double) :: seconds(0:1)
  character(20) :: word
  integer :: given(3), rank, ranks, i, round, turn

  do i = 1, 3
    call get_command_argument(i, word)
    read (word, *) given(i)
  end do
  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  call weft_context_create(MPI_COMM_WORLD, context)
  call weft_grid_create(context, 1, ranks, WEFT_ROW_MAJOR, grid)
  do i = 1, 3
    call weft_matrix_create(grid, WEFT_FLOAT64, weft_layout(given(1), given(1), 64, 64), x(i))
    call weft_matrix_data(x(i), values)
    call random_number(values)
  end do
  do round = 1, given(3)
    do turn = round, round + 1
      call MPI_Barrier(MPI_COMM_WORLD)
      if (mod(turn, 2) == 0) then
        seconds(0) = multiply_in_c(context%handle, x(1)%handle, x(2)%handle, x(3)%handle, given(2))
      else
        seconds(1) = MPI_Wtime()
        do i = 1, given(2)
          call weft_multiply(context, 'N', 'N', 1, x(1), x(2), 0, x(3))
        end do
        seconds(1) = (MPI_Wtime() - seconds(1)) / given(2)
      end if
    end do
    if (rank == 0) print *, seconds
  end do
  call MPI_Finalize()
end program
