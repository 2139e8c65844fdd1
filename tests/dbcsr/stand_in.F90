! A small DBCSR, with the real one's names and arguments. It moves its array whenever blocks are
! added, spoils one that it gives up, and multiplies by plain loops over whole copies.
!
! With STRANGE defined, it stands for a version that Weft does not know. With the variable
! STAND_IN_GPUS set, it claims to have a GPU.
module dbcsr_acc_device
  implicit none
contains
  integer function dbcsr_acc_get_ndevices()
    call get_environment_variable('STAND_IN_GPUS', length=dbcsr_acc_get_ndevices)
  end function
end module

module dbcsr_methods
  implicit none
contains
  character function dbcsr_get_replication_type(replication)
    character, intent(in) :: replication ! the first component of a matrix
    dbcsr_get_replication_type = replication
  end function
end module

module dbcsr_api
  use, intrinsic :: iso_fortran_env, only: int64, real64
  use mpi
  implicit none

  type dbcsr_distribution_type
    integer :: group = 0, grid_rows = 0, grid_columns = 0
    integer, pointer :: row_owners(:) => null(), column_owners(:) => null()
  end type

  type shared_array
    integer :: users = 1
    real(real64), pointer :: values(:) => null()
  end type

  type dbcsr_type
    character :: replication = 'N', symmetry = 'N'
    logical :: is_valid = .false.
    type(dbcsr_distribution_type) :: distribution
    integer, pointer :: rows(:) => null(), columns(:) => null()
    integer, pointer :: places(:, :) => null() ! 0 if absent, and negative if transposed
    type(shared_array), pointer :: array => null()
  end type

  type dbcsr_iterator_type
    integer, pointer :: places(:, :) => null()
    integer :: row = 1, column = 0, left = 0
  end type

  interface dbcsr_multiply
    module procedure dbcsr_multiply_d
  end interface

contains

  subroutine dbcsr_init_lib(group)
    integer, intent(in) :: group
    if (group /= MPI_COMM_WORLD) error stop 'another group'
  end subroutine

  subroutine dbcsr_finalize_lib()
  end subroutine

  subroutine dbcsr_distribution_new(new, group, pgrid, row_dist, col_dist)
    type(dbcsr_distribution_type), intent(out) :: new
    integer, intent(in) :: group, pgrid(:, :), row_dist(:), col_dist(:)
    new = dbcsr_distribution_type(group, size(pgrid, 1), size(pgrid, 2))
    allocate (new%row_owners, source=row_dist)
    allocate (new%column_owners, source=col_dist)
  end subroutine

  subroutine dbcsr_distribution_release(distribution)
    type(dbcsr_distribution_type), intent(inout) :: distribution
    deallocate (distribution%row_owners, distribution%column_owners)
  end subroutine

  subroutine dbcsr_distribution_get(distribution, p2, p3, p4, p5, p6, p7, p8, p9, nprows, npcols, &
                                    myprow, mypcol, p14, p15, p16, p17)
    type(dbcsr_distribution_type), intent(in) :: distribution
    integer, optional :: p2, p3, p4, p5, p6, p7, p8, p9, p14, p15, p16, p17
    integer, intent(out) :: nprows, npcols, myprow, mypcol
    integer :: rank, error
    if (any([present(p2), present(p3), present(p4), present(p5), present(p6), present(p7), &
             present(p8), present(p9), present(p14), present(p15), present(p16), present(p17)])) &
      error stop 'an argument is out of place'
    call MPI_Comm_rank(distribution%group, rank, error)
    nprows = distribution%grid_rows
    npcols = distribution%grid_columns
    myprow = rank/npcols
    mypcol = mod(rank, npcols)
  end subroutine

  subroutine dbcsr_create(matrix, name, distribution, symmetry, rows, columns)
    type(dbcsr_type), intent(out) :: matrix
    character(len=*), intent(in) :: name
    type(dbcsr_distribution_type), intent(in) :: distribution
    character, intent(in) :: symmetry
    integer, intent(in) :: rows(:), columns(:)
    if (name == '') error stop 'no name'
    matrix%symmetry = symmetry
    matrix%distribution = distribution
    allocate (matrix%distribution%row_owners, source=distribution%row_owners)
    allocate (matrix%distribution%column_owners, source=distribution%column_owners)
    allocate (matrix%rows, source=rows)
    allocate (matrix%columns, source=columns)
    allocate (matrix%places(size(rows), size(columns)), source=0)
    allocate (matrix%array)
    allocate (matrix%array%values(0))
  end subroutine

  subroutine give_up(array)
    type(shared_array), pointer, intent(inout) :: array
    array%users = array%users - 1
    if (array%users > 0) return
    array%values = huge(1.0_real64)
    deallocate (array%values)
    deallocate (array)
  end subroutine

  subroutine dbcsr_release(matrix)
    type(dbcsr_type), intent(inout) :: matrix
    call give_up(matrix%array)
    call dbcsr_distribution_release(matrix%distribution)
    deallocate (matrix%rows, matrix%columns, matrix%places)
  end subroutine

  subroutine dbcsr_copy(copy, matrix, name, keep_sparsity, shallow_data, keep_imaginary, symmetry)
    type(dbcsr_type), intent(inout) :: copy
    type(dbcsr_type), intent(in) :: matrix
    character(len=*), optional :: name, symmetry
    logical, optional :: keep_sparsity, keep_imaginary
    logical, intent(in) :: shallow_data
    if (any([present(name), present(keep_sparsity), present(keep_imaginary), present(symmetry), &
             associated(copy%array), .not. shallow_data])) error stop 'not a plain shallow copy'
    call dbcsr_create(copy, 'copy', matrix%distribution, matrix%symmetry, matrix%rows, matrix%columns)
    call give_up(copy%array)
    copy%array => matrix%array
    copy%array%users = copy%array%users + 1
    copy%places = matrix%places
  end subroutine

  subroutine dbcsr_clear(matrix)
    type(dbcsr_type), intent(inout) :: matrix
    call give_up(matrix%array)
    allocate (matrix%array)
    allocate (matrix%array%values(0))
    matrix%places = 0
    matrix%is_valid = .false.
  end subroutine

  subroutine dbcsr_finalize(matrix, reshuffle)
    type(dbcsr_type), intent(inout) :: matrix
    logical, optional :: reshuffle
    matrix%is_valid = .not. present(reshuffle)
  end subroutine

  subroutine dbcsr_verify_matrix(matrix)
    type(dbcsr_type), intent(in) :: matrix
    if (.not. matrix%is_valid) error stop 'the matrix has not been finalised'
  end subroutine

#ifndef STRANGE
  logical function dbcsr_valid_index(matrix)
    type(dbcsr_type), intent(in) :: matrix
    dbcsr_valid_index = matrix%is_valid
  end function
#endif

  logical function dbcsr_has_symmetry(matrix)
    type(dbcsr_type), intent(in) :: matrix
    dbcsr_has_symmetry = matrix%symmetry /= 'N'
  end function

  integer function dbcsr_get_num_blocks(matrix)
    type(dbcsr_type), intent(in) :: matrix
    dbcsr_get_num_blocks = count(matrix%places /= 0)
  end function

  function dbcsr_get_data_d(matrix, select_data_type, lb, ub) result(values)
    type(dbcsr_type), intent(in) :: matrix
    real(real64), intent(in) :: select_data_type
    integer, optional :: lb, ub
    real(real64), pointer :: values(:)
    if (present(lb) .or. present(ub) .or. kind(select_data_type) /= real64) error stop 'bounds'
    values => matrix%array%values
  end function

  subroutine dbcsr_get_info(matrix, block_rows, block_columns, rows, columns, p6, p7, p8, p9, p10, &
                            p11, p12, p13, row_owners, column_owners, row_sizes, column_sizes, &
                            p18, p19, distribution, name, symmetry, data_type, group)
    type(dbcsr_type), intent(in) :: matrix
    integer, intent(out) :: block_rows, block_columns, rows, columns, data_type, group
    integer, optional :: p6, p7, p8, p9, p10, p11, p12, p13, p18, p19
    integer, pointer :: row_owners(:), column_owners(:), row_sizes(:), column_sizes(:)
    type(dbcsr_distribution_type), intent(out) :: distribution
    character(len=*), optional :: name
    character, intent(out) :: symmetry
    if (any([present(p6), present(p7), present(p8), present(p9), present(p10), present(p11), &
             present(p12), present(p13), present(p18), present(p19), present(name)])) &
      error stop 'an argument is out of place'
    block_rows = size(matrix%rows)
    block_columns = size(matrix%columns)
    rows = sum(matrix%rows)
    columns = sum(matrix%columns)
    row_owners => matrix%distribution%row_owners
    column_owners => matrix%distribution%column_owners
    row_sizes => matrix%rows
    column_sizes => matrix%columns
    distribution = matrix%distribution
    symmetry = matrix%symmetry
    data_type = 3
    group = distribution%group
  end subroutine

  ! Whether a symmetric matrix has block (row, column) where (column, row) would lie.
  logical function is_mirrored(matrix, row, column)
    type(dbcsr_type), intent(in) :: matrix
    integer, intent(in) :: row, column
    is_mirrored = matrix%symmetry /= 'N' .and. (btest(row + column, 0) .eqv. column >= row)
  end function

  subroutine dbcsr_get_stored_coordinates(matrix, row, column, owner)
    type(dbcsr_type), intent(in) :: matrix
    integer, intent(in) :: row, column
    integer, intent(out) :: owner
    associate (grid => matrix%distribution, swaps => is_mirrored(matrix, row, column))
      owner = grid%row_owners(merge(column, row, swaps))*grid%grid_columns + &
              grid%column_owners(merge(row, column, swaps))
    end associate
  end subroutine

  logical function is_own(matrix, row, column)
    type(dbcsr_type), intent(in) :: matrix
    integer, intent(in) :: row, column
    integer :: owner, rank, error
    call dbcsr_get_stored_coordinates(matrix, row, column, owner)
    call MPI_Comm_rank(matrix%distribution%group, rank, error)
    is_own = owner == rank .and. (matrix%symmetry == 'N' .or. row <= column)
  end function

  ! A block below the diagonal of a symmetric matrix is stored as it comes, and marked.
  subroutine dbcsr_put_block(matrix, row, column, values)
    type(dbcsr_type), intent(inout) :: matrix
    integer, intent(in) :: row, column
    real(real64), intent(in) :: values(:, :)
    type(shared_array), pointer :: longer
    integer :: place
    place = size(matrix%array%values) + 1
    allocate (longer)
    allocate (longer%values, source=[matrix%array%values, values])
    call give_up(matrix%array)
    matrix%array => longer
    if (matrix%symmetry /= 'N' .and. row > column) then
      matrix%places(column, row) = -place
    else
      matrix%places(row, column) = place
    end if
  end subroutine

  subroutine dbcsr_reserve_blocks(matrix, rows, columns, places)
    type(dbcsr_type), intent(inout) :: matrix
    integer, intent(in) :: rows(:), columns(:)
    integer, optional :: places(:)
    integer :: i
    do i = 1, size(rows)
      if (present(places)) error stop 'places are given'
      if (.not. is_own(matrix, rows(i), columns(i))) error stop 'the block lives elsewhere'
      call dbcsr_put_block(matrix, rows(i), columns(i), &
                           spread(spread(0d0, 1, matrix%rows(rows(i))), 2, matrix%columns(columns(i))))
    end do
  end subroutine

  subroutine dbcsr_get_block_p(matrix, row, column, values, is_transposed, is_found)
    type(dbcsr_type), intent(in) :: matrix
    integer, intent(in) :: row, column
    real(real64), pointer, intent(out) :: values(:, :)
    logical, intent(out) :: is_transposed, is_found
    associate (place => matrix%places(row, column), m => matrix%rows(row), n => matrix%columns(column))
      is_found = place /= 0
      is_transposed = place < 0
      if (is_found) values(1:merge(n, m, place < 0), 1:merge(m, n, place < 0)) => &
        matrix%array%values(abs(place):abs(place) + m*n - 1)
    end associate
  end subroutine

  subroutine dbcsr_iterator_start(iterator, matrix, shared, p4, p5, p6, p7)
    type(dbcsr_iterator_type), intent(out) :: iterator
    type(dbcsr_type), intent(in) :: matrix
    logical, intent(in) :: shared
    logical, optional :: p4, p5, p6, p7
    if (any([shared, present(p4), present(p5), present(p6), present(p7)])) error stop 'shared'
    allocate (iterator%places, source=matrix%places)
    iterator%left = dbcsr_get_num_blocks(matrix)
  end subroutine

  subroutine dbcsr_iterator_stop(iterator)
    type(dbcsr_iterator_type), intent(inout) :: iterator
    deallocate (iterator%places)
  end subroutine

  logical function dbcsr_iterator_blocks_left(iterator)
    type(dbcsr_iterator_type), intent(in) :: iterator
    dbcsr_iterator_blocks_left = iterator%left > 0
  end function

  subroutine dbcsr_iterator_next_block_index(iterator, row, column, number, place)
    type(dbcsr_iterator_type), intent(inout) :: iterator
    integer, intent(out) :: row, column, number, place
    place = 0
    do while (place == 0)
      if (iterator%column == size(iterator%places, 2)) iterator%row = iterator%row + 1
      iterator%column = 1 + mod(iterator%column, size(iterator%places, 2))
      place = iterator%places(iterator%row, iterator%column)
    end do
    row = iterator%row
    column = iterator%column
    number = iterator%left
    iterator%left = iterator%left - 1
  end subroutine

  ! The elements of a block row or column.
  function span(sizes, block)
    integer, intent(in) :: sizes(:), block
    integer :: span(sizes(block)), i
    span = [(sum(sizes(:block - 1)) + i, i=1, sizes(block))]
  end function

  ! All of op(matrix) on every rank, and 1 for each block that exists.
  subroutine gather(matrix, op, whole, exists)
    type(dbcsr_type), intent(in) :: matrix
    character, intent(in) :: op
    real(real64), allocatable, intent(out) :: whole(:, :), exists(:, :)
    real(real64), pointer :: values(:, :)
    logical :: is_transposed, is_found
    integer :: i, j, error
    allocate (whole(sum(matrix%rows), sum(matrix%columns)), source=0d0)
    exists = merge(1, 0, matrix%places /= 0)
    do j = 1, size(matrix%columns)
      do i = 1, size(matrix%rows)
        call dbcsr_get_block_p(matrix, i, j, values, is_transposed, is_found)
        if (.not. is_found) cycle
        associate (rows => span(matrix%rows, i), columns => span(matrix%columns, j))
          if (is_transposed) whole(rows, columns) = transpose(values)
          if (.not. is_transposed) whole(rows, columns) = values
          if (matrix%symmetry == 'N' .or. i == j) cycle
          whole(columns, rows) = merge(-1, 1, matrix%symmetry == 'A')*transpose(whole(rows, columns))
          exists(j, i) = 1
        end associate
      end do
    end do
    call MPI_Allreduce(MPI_IN_PLACE, whole, size(whole), MPI_REAL8, MPI_SUM, MPI_COMM_WORLD, error)
    call MPI_Allreduce(MPI_IN_PLACE, exists, size(exists), MPI_REAL8, MPI_SUM, MPI_COMM_WORLD, error)
    if (scan(op, 'Nn') == 0) whole = transpose(whole)
    if (scan(op, 'Nn') == 0) exists = transpose(exists)
  end subroutine

  subroutine dbcsr_multiply_d(op_a, op_b, alpha, a, b, beta, c, first_row, last_row, first_column, &
                              last_column, first_k, last_k, retain_sparsity, filter_eps, flop)
    character, intent(in) :: op_a, op_b
    real(real64), intent(in) :: alpha, beta
    type(dbcsr_type), intent(in) :: a, b
    type(dbcsr_type), intent(inout) :: c
    integer, optional :: first_row, last_row, first_column, last_column, first_k, last_k
    logical, optional :: retain_sparsity
    real(real64), optional :: filter_eps
    integer(int64), intent(out) :: flop
    real(real64), allocatable, dimension(:, :) :: x, y, z, in_x, in_y, in_z, sums
    integer, allocatable :: depths(:)
    real(real64) :: eps
    logical :: retains, exists
    integer :: i, j, k, ranks, error

    if (any([present(first_row), present(last_row), present(first_column), present(last_column), &
             present(first_k)])) error stop 'only k can be limited'
    retains = .false.
    if (present(retain_sparsity)) retains = retain_sparsity
    eps = 0
    if (present(filter_eps)) eps = filter_eps
    call gather(a, op_a, x, in_x)
    call gather(b, op_b, y, in_y)
    call gather(c, 'N', z, in_z)
    if (present(last_k)) x(:, last_k + 1:) = 0
    if (scan(op_a, 'Nn') > 0) allocate (depths, source=a%columns)
    if (scan(op_a, 'Nn') == 0) allocate (depths, source=a%rows)
    call dbcsr_clear(c)
    flop = 0
    do j = 1, size(c%columns)
      do i = 1, size(c%rows)
        if (is_mirrored(c, i, j) .or. (retains .and. in_z(i, j) < 1)) cycle
        associate (rows => span(c%rows, i), columns => span(c%columns, j))
          sums = beta*z(rows, columns)
          exists = in_z(i, j) > 0 .and. (retains .or. abs(beta) > 0)
          do k = 1, size(depths)
            associate (left => x(rows, span(depths, k)), right => alpha*y(span(depths, k), columns))
              if (in_x(i, k)*in_y(k, j) < 1) cycle
              if (norm2(left)*norm2(right) < eps/sum(in_x(i, :))) cycle
              sums = sums + matmul(left, right)
            end associate
            flop = flop + 2*size(sums)*depths(k)
            exists = .true.
          end do
        end associate
        if (.not. exists .or. (norm2(sums) < eps .and. .not. retains)) cycle
        if (is_own(c, i, j)) then
          call dbcsr_put_block(c, i, j, sums)
        else if (c%symmetry /= 'N' .and. i > j) then
          if (is_own(c, j, i)) &
            call dbcsr_put_block(c, j, i, merge(-1, 1, c%symmetry == 'A')*transpose(sums))
        end if
      end do
    end do
    call dbcsr_finalize(c)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
    flop = (flop + ranks - 1)/ranks
  end subroutine
end module
