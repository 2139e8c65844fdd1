! usage: test_fortran [stop | narrow | device]
program test_fortran
  use checks
  use dense
  use sparse
  use typed
  implicit none
  character(8) :: mode
  type(weft_matrix) :: wide
  integer :: seeds, status

  call get_command_argument(1, mode)
  call weft_context_create(MPI_COMM_WORLD, context, status)
  call expect_refusal(status, 'MPI to be running')
  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  call random_seed(size=seeds)
  call random_seed(put=counting(seeds))
  call weft_context_create(MPI_COMM_WORLD%MPI_VAL, context, status)
  call expect(status == WEFT_OK, 'an integer communicator')
  call weft_context_free(context)
  call weft_context_create(MPI_COMM_WORLD, context)
  grid_shape(1) = merge(2, 1, ranks == 6)
  grid_shape(2) = ranks / grid_shape(1)
  call weft_grid_create(context, grid_shape(1), grid_shape(2), WEFT_ROW_MAJOR, grid)

  select case (mode)
  case ('stop')
    call weft_grid_create(context, 2, 2, WEFT_ROW_MAJOR, grid)
    print *, 'It went on.'
  case ('narrow')
    call weft_matrix_create(grid, WEFT_FLOAT32, weft_layout(0, 2_int64**32, 1, 2_int64**31), wide)
    if (weft_matrix_global_column(wide, 1) /= 1) print *, 'It went on.'
  case ('device')
    call test_device()
  case default
    call test_float32(1e-4)
    call test_float64(1e-12)
    call test_complex64(1e-4)
    call test_complex128(1e-12)
    call test_descriptors()
    call test_structures()
    call test_refusals()
    call test_components()
    call test_files()
    call test_counters()
    call test_sparse_products()
    call test_sparse_figures()
    call test_sparse_structures()
  end select
  call weft_grid_free(grid)
  call weft_context_free(context)
  call MPI_Finalize()
end program
