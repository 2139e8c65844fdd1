! Devices, and matrices in their memory.
module weft_devices
  use weft_c_interface
  use weft_constants
  use weft_failures
  use weft_handles
  use weft_values
  implicit none
  private :: device_at

  ! As it starts, it stands for no device.
  type :: weft_device
    integer :: backend = WEFT_BACKEND_CPU, number = -1
    character(:), allocatable :: name, pci_address
    integer(c_int64_t) :: memory_bytes = 0
    logical :: has_float64 = .false., is_processor = .false.
  end type

contains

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

  subroutine weft_device_count(backend, count, status)
    integer, intent(in) :: backend
    integer, intent(out) :: count
    integer, intent(out), optional :: status
    call report(c_device_count(backend, count), status)
  end subroutine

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

  subroutine weft_context_use(context, backend, device, status)
    type(weft_context), intent(in) :: context
    integer, intent(in) :: backend, device
    integer, intent(out), optional :: status
    call report(c_context_use(context%handle, backend, device), status)
  end subroutine

  integer function weft_context_backend(context)
    type(weft_context), intent(in) :: context
    weft_context_backend = c_context_backend(context%handle)
  end function

  type(weft_device) function weft_context_device(context)
    type(weft_context), intent(in) :: context
    weft_context_device = device_at(c_context_device(context%handle))
  end function

  subroutine weft_context_native(context, native, status)
    type(weft_context), intent(in) :: context
    type(c_ptr), intent(out) :: native
    integer, intent(out), optional :: status
    call report(c_context_native(context%handle, native), status)
  end subroutine

  subroutine weft_matrix_create_on_device(grid, type, layout, matrix, status)
    type(weft_grid), intent(in) :: grid
    integer, intent(in) :: type
    type(weft_layout), intent(in) :: layout
    type(weft_matrix), intent(out) :: matrix
    integer, intent(out), optional :: status
    call report(c_matrix_create_on_device(grid%handle, type, layout, matrix%handle), status)
  end subroutine

  subroutine weft_matrix_wrap_on_device(grid, type, layout, buffer, offset, stride, matrix, status)
    type(weft_grid), intent(in) :: grid
    integer, intent(in) :: type
    type(weft_layout), intent(in) :: layout
    type(c_ptr), intent(in) :: buffer
    class(*), intent(in) :: offset, stride
    type(weft_matrix), intent(out) :: matrix
    integer, intent(out), optional :: status
    call report(c_matrix_wrap_on_device(grid%handle, type, layout, buffer, wide(offset), &
                                        wide(stride), matrix%handle), status)
  end subroutine

  pure logical function weft_matrix_is_on_device(matrix)
    type(weft_matrix), intent(in) :: matrix
    weft_matrix_is_on_device = c_matrix_is_on_device(matrix%handle) /= 0
  end function

  subroutine weft_matrix_buffer(matrix, buffer, offset)
    type(weft_matrix), intent(in) :: matrix
    type(c_ptr), intent(out) :: buffer
    integer(c_int64_t), intent(out) :: offset
    buffer = c_matrix_buffer(matrix%handle, offset)
  end subroutine
end module
