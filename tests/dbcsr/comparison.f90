! Seeded random products through DBCSR's interface, be it the stand-in or the real one. Each rank
! prints its part of every result into the file result.RANK, to be compared with another run's.
! usage: comparison CASES [unusual]
!
! The unusual calls, which a drop-in must pass on, have a limit that cuts, a block that is stored
! transposed, or blocks of size 0.
program comparison
  use, intrinsic :: iso_fortran_env, only: int64, real64
  use dbcsr_api
  use mpi
  implicit none
  integer :: cases, number, rank, ranks, output, error
  integer(int64) :: state
  integer, pointer :: grid(:, :)
  character(len=20) :: word
  logical :: is_unusual

  call MPI_Init_thread(MPI_THREAD_FUNNELED, number, error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
  call get_command_argument(1, word)
  read (word, *) cases
  is_unusual = command_argument_count() > 1
  write (word, '(a, i0)') 'result.', rank
  open (newunit=output, file=word, action='write')
  call dbcsr_init_lib(MPI_COMM_WORLD)
  do number = 1, cases
    state = 1 + 7919_int64*number
    call compare()
  end do
  call dbcsr_finalize_lib()
  close (output)
  call MPI_Finalize(error)

contains

  real(real64) function uniform()
    state = mod(state*48271, 2147483647_int64)
    uniform = real(state, real64)/2147483647
  end function

  integer function below(count)
    integer, intent(in) :: count
    below = int(uniform()*count)
  end function

  character function one_of(letters)
    character(len=*), intent(in) :: letters
    integer :: place
    place = 1 + below(len(letters))
    one_of = letters(place:place)
  end function

  function random_list(count, least, most) result(list)
    integer, intent(in) :: count, least, most
    integer, pointer, contiguous :: list(:)
    integer :: i
    allocate (list(count))
    do i = 1, count
      list(i) = least + below(most - least + 1)
    end do
  end function

  ! The blocks' norms span six decades. Those on a diagonal have no symmetry of their own.
  subroutine create(matrix, symmetry, rows, columns, has_lower_block)
    type(dbcsr_type), intent(out) :: matrix
    character, intent(in) :: symmetry
    integer, pointer, contiguous, intent(in) :: rows(:), columns(:)
    logical, intent(in) :: has_lower_block
    type(dbcsr_distribution_type) :: distribution
    integer, pointer, contiguous :: row_owners(:), column_owners(:), row_sizes(:), column_sizes(:)
    real(real64), allocatable :: values(:, :)
    real(real64) :: occupancy, scale
    integer :: row, column, owner, i, j

    row_owners => random_list(size(rows), 0, size(grid, 1) - 1)
    column_owners => random_list(size(columns), 0, size(grid, 2) - 1)
    call dbcsr_distribution_new(distribution, group=MPI_COMM_WORLD, pgrid=grid, &
                                row_dist=row_owners, col_dist=column_owners)
    row_sizes => rows
    column_sizes => columns
    call dbcsr_create(matrix, 'test', distribution, symmetry, row_sizes, column_sizes)
    call dbcsr_distribution_release(distribution)
    deallocate (row_owners, column_owners)
    occupancy = min(1.3*uniform() - 0.1, 1.0_real64)
    do row = 1, size(rows)
      do column = merge(1, row, symmetry == 'N'), size(columns)
        if (uniform() > occupancy .and. .not. has_lower_block) cycle
        scale = 10**(-6*uniform())
        allocate (values(rows(row), columns(column)))
        do j = 1, columns(column)
          do i = 1, rows(row)
            values(i, j) = scale*(2*uniform() - 1)
          end do
        end do
        call dbcsr_get_stored_coordinates(matrix, row, column, owner)
        if (owner == rank .and. has_lower_block .and. row < column) then
          call dbcsr_put_block(matrix, column, row, transpose(values))
        else if (owner == rank) then
          call dbcsr_put_block(matrix, row, column, values)
        end if
        deallocate (values)
      end do
    end do
    call dbcsr_finalize(matrix)
  end subroutine

  subroutine print_matrix(matrix, rows, columns)
    type(dbcsr_type), intent(inout) :: matrix
    integer, intent(in) :: rows, columns
    real(real64), pointer :: values(:, :)
    logical :: is_transposed, is_found
    integer :: row, column, owner
    call dbcsr_verify_matrix(matrix)
    do row = 1, rows
      do column = merge(row, 1, dbcsr_has_symmetry(matrix)), columns
        call dbcsr_get_stored_coordinates(matrix, row, column, owner)
        if (owner /= rank) cycle
        call dbcsr_get_block_p(matrix, row, column, values, is_transposed, is_found)
        if (.not. is_found) cycle
        if (is_transposed) then
          write (output, '(3(i0, 1x), *(es24.16e3, 1x))') number, row, column, transpose(values)
        else
          write (output, '(3(i0, 1x), *(es24.16e3, 1x))') number, row, column, values
        end if
      end do
    end do
  end subroutine

  ! Two products go into each C, so that the second meets what the first has left.
  subroutine compare()
    type(dbcsr_type) :: a, b, c
    integer, pointer, contiguous :: m(:), n(:), k(:)
    real(real64), allocatable :: eps
    integer, allocatable :: last_k
    logical, allocatable :: retains
    character :: symmetries(3), op_a, op_b
    real(real64) :: alpha, beta
    integer(int64) :: flops
    integer :: rows, i, oddity

    rows = 1 + below(3)
    do while (mod(ranks, rows) /= 0)
      rows = rows - 1
    end do
    allocate (grid(0:rows - 1, 0:ranks/rows - 1))
    grid = reshape([(i, i=0, ranks - 1)], shape(grid), order=[2, 1])
    oddity = merge(1 + mod(number, 3), 0, is_unusual)
    do i = 1, 3
      symmetries(i) = one_of('NNSA')
    end do
    if (oddity == 2) symmetries(1) = 'S'
    m => random_list(2 + below(12), 1, merge(30, 6, mod(number, 7) == 0))
    if (oddity == 3) m(1) = 0
    n => m
    k => m
    if (all(symmetries(2:) == 'N')) n => random_list(1 + below(12), 1, 6)
    if (all(symmetries(:2) == 'N')) k => random_list(2 + below(12), 1, 9)
    if (symmetries(2) /= 'N') n => k
    op_a = one_of('NnTC')
    op_b = one_of('NNtC')
    if (scan(op_a, 'Nn') > 0) call create(a, symmetries(1), m, k, oddity == 2)
    if (scan(op_a, 'Nn') == 0) call create(a, symmetries(1), k, m, oddity == 2)
    if (op_b == 'N') call create(b, symmetries(2), k, n, .false.)
    if (op_b /= 'N') call create(b, symmetries(2), n, k, .false.)
    call create(c, symmetries(3), m, n, .false.)
    do i = 1, 2
      alpha = 2*uniform() - 1
      beta = below(3)*0.5_real64
      if (below(2) == 0) eps = 10.0_real64**(-2 - below(8))
      if (below(3) == 0) retains = below(2) == 0
      if (below(4) == 0 .or. oddity == 1) last_k = sum(k) - merge(1, 0, oddity == 1)
      call dbcsr_multiply(op_a, op_b, alpha, a, b, beta, c, last_k=last_k, &
                          retain_sparsity=retains, filter_eps=eps, flop=flops)
      write (output, '(i0, a, i0, *(1x, a))') number, ' flops ', flops, op_a, op_b, symmetries
      call print_matrix(c, size(m), size(n))
    end do
    call dbcsr_release(a)
    call dbcsr_release(b)
    call dbcsr_release(c)
    if (.not. associated(n, m) .and. .not. associated(n, k)) deallocate (n)
    if (.not. associated(k, m)) deallocate (k)
    deallocate (m, grid)
  end subroutine
end program
