! Contexts, grids and devices.
module weft_contexts
  use mpi_f08, only: MPI_Comm
  use weft_c_interface
  use weft_failures
  use weft_handles
  use weft_values
  implicit none

  interface weft_context_create
    module procedure create_f08, weft_context_create_fortran
  end interface

  ! As it starts, it stands for no device.
  type :: weft_device
    integer :: backend = WEFT_BACKEND_CPU, number = -1
    character(:), allocatable :: name, pci_address
    integer(c_int64_t) :: memory_bytes = 0
    logical :: has_float64 = .false., is_processor = .false.
  end type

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

  ! `ranks` has the grid's shape, as for blacs_gridmap.
  subroutine weft_grid_create_mapped(context, ranks, grid, status)
    type(weft_context), intent(in) :: context
    integer, intent(in) :: ranks(:, :)
    type(weft_grid), intent(out) :: grid
    integer, intent(out), optional :: status
    call report(c_grid_create_mapped(context%handle, size(ranks, 1), size(ranks, 2), &
                                     [transpose(ranks)], grid%handle), status)
  end subroutine

  type(weft_device) function device_at(address) result(device)
    type(c_ptr), intent(in) :: address
    type(c_device), pointer :: found
    device%name = ''
    device%pci_address = ''
    if (.not. c_associated(address)) return
    call c_f_pointer(address, found)
    device%backend = found%backend
    device%number = found%number
    device%name = text_of(found%name)
    device%pci_address = text_of(found%pci_address)
    device%memory_bytes = found%memory_bytes
    device%has_float64 = found%has_float64 /= 0
    device%is_processor = found%is_processor /= 0
  end function

  subroutine weft_device_describe(backend, number, device, status)
    integer, intent(in) :: backend, number
    type(weft_device), intent(out) :: device
    integer, intent(out), optional :: status
    type(c_ptr) :: address
    integer(c_int) :: code
    code = c_device_describe(backend, number, address)
    device = device_at(merge(address, c_null_ptr, code == WEFT_OK))
    call report(code, status)
  end subroutine

  type(weft_device) function weft_context_device(context)
    type(weft_context), intent(in) :: context
    weft_context_device = device_at(c_context_device(context%handle))
  end function
end module
