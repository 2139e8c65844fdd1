! Contexts with their options and counters, and grids.
module weft_contexts
  use mpi_f08, only: MPI_Comm
  use weft_c_interface
  use weft_failures
  use weft_handles
  use weft_values
  implicit none
  private :: create_f08, pass_event

  interface weft_context_create
    module procedure create_f08, weft_context_create_fortran
  end interface

contains

  subroutine create_f08(communicator, context, status)
    type(MPI_Comm), intent(in) :: communicator
    type(weft_context), intent(out) :: context
    integer, intent(out), optional :: status
    call weft_context_create_fortran(communicator%MPI_VAL, context, status)
  end subroutine

  subroutine weft_context_create_fortran(communicator, context, status)
    integer, intent(in) :: communicator
    type(weft_context), intent(out) :: context
    integer, intent(out), optional :: status
    call report(c_context_create_fortran(communicator, context%handle), status)
  end subroutine

  subroutine weft_context_free(context)
    type(weft_context), intent(inout) :: context
    call c_context_free(context%handle)
    if (associated(context%holder)) deallocate (context%holder)
    context = weft_context()
  end subroutine

  subroutine weft_context_trim(context)
    type(weft_context), intent(in) :: context
    call c_context_trim(context%handle)
  end subroutine

  subroutine weft_context_set(context, option, value, status)
    type(weft_context), intent(in) :: context
    integer, intent(in) :: option
    class(*), intent(in) :: value
    integer, intent(out), optional :: status
    call report(c_context_set(context%handle, option, wide(value)), status)
  end subroutine

  integer(c_int64_t) function weft_context_get(context, option)
    type(weft_context), intent(in) :: context
    integer, intent(in) :: option
    weft_context_get = c_context_get(context%handle, option)
  end function

  integer(c_int64_t) function weft_default_memory_limit(operand_bytes)
    class(*), intent(in) :: operand_bytes
    weft_default_memory_limit = c_default_memory_limit(wide(operand_bytes))
  end function

  subroutine weft_parse_bytes(text, bytes, status)
    character(*), intent(in) :: text
    integer(c_int64_t), intent(out) :: bytes
    integer, intent(out), optional :: status
    call report(c_parse_bytes(c_text(text), bytes), status)
  end subroutine

  integer(c_int64_t) function weft_node(context, fact)
    type(weft_context), intent(in) :: context
    integer, intent(in) :: fact
    weft_node = c_node(context%handle, fact)
  end function

  integer(c_int64_t) function weft_counter_read(context, counter)
    type(weft_context), intent(in) :: context
    integer, intent(in) :: counter
    weft_counter_read = c_counter_read(context%handle, counter)
  end function

  subroutine weft_counters_reset(context)
    type(weft_context), intent(in) :: context
    call c_counters_reset(context%handle)
  end subroutine

  pure integer function weft_shape_count(context)
    type(weft_context), intent(in) :: context
    weft_shape_count = c_shape_count(context%handle)
  end function

  integer(c_int64_t) function weft_shape_read(context, shape, counter)
    type(weft_context), intent(in) :: context
    integer, intent(in) :: shape, counter
    weft_shape_read = c_shape_read(context%handle, shape - 1, counter)
  end function

  subroutine pass_event(event, user) bind(c, name="")
    type(weft_event), intent(in) :: event
    type(c_ptr), value :: user
    type(observer_holder), pointer :: holder
    call c_f_pointer(user, holder)
    call holder%observer(event)
  end subroutine

  ! Without an observer, it ends the calls.
  subroutine weft_context_observe(context, observer)
    type(weft_context), intent(inout) :: context
    procedure(weft_observer), optional :: observer
    if (present(observer)) then
      if (.not. associated(context%holder)) allocate (context%holder)
      context%holder%observer => observer
      call c_context_observe(context%handle, c_funloc(pass_event), c_loc(context%holder))
    else
      call c_context_observe(context%handle, c_null_funptr, c_null_ptr)
    end if
  end subroutine

  subroutine weft_grid_create(context, rows, columns, order, grid, status)
    type(weft_context), intent(in) :: context
    integer, intent(in) :: rows, columns, order
    type(weft_grid), intent(out) :: grid
    integer, intent(out), optional :: status
    call report(c_grid_create(context%handle, rows, columns, order, grid%handle), status)
  end subroutine

  ! `ranks` has the grid's shape, as for blacs_gridmap.
  subroutine weft_grid_create_mapped(context, ranks, grid, status)
    type(weft_context), intent(in) :: context
    integer, intent(in) :: ranks(:, :)
    type(weft_grid), intent(out) :: grid
    integer, intent(out), optional :: status
    call report(c_grid_create_mapped(context%handle, size(ranks, 1), size(ranks, 2), &
                                     [transpose(ranks)], grid%handle), status)
  end subroutine

  subroutine weft_grid_create_from_positions(context, row, column, grid, status)
    type(weft_context), intent(in) :: context
    integer, intent(in) :: row, column
    type(weft_grid), intent(out) :: grid
    integer, intent(out), optional :: status
    call report(c_grid_create_from_positions(context%handle, row, column, grid%handle), status)
  end subroutine

  subroutine weft_grid_free(grid)
    type(weft_grid), intent(inout) :: grid
    call c_grid_free(grid%handle)
    grid = weft_grid()
  end subroutine

  subroutine weft_grid_position(grid, row, column)
    type(weft_grid), intent(in) :: grid
    integer, intent(out) :: row, column
    call c_grid_position(grid%handle, row, column)
  end subroutine

  subroutine weft_grid_choose(ranks, op_a, op_b, m, n, k, rows, columns, status)
    integer, intent(in) :: ranks
    character(*), intent(in) :: op_a, op_b
    class(*), intent(in) :: m, n, k
    integer, intent(out) :: rows, columns
    integer, intent(out), optional :: status
    call report(c_grid_choose(ranks, letter(op_a), letter(op_b), wide(m), wide(n), wide(k), rows, &
                              columns), status)
  end subroutine
end module
