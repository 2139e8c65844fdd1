! What needs no context: names, facts about the library, and its BLAS.
module weft_facts
  use weft_c_interface
  use weft_failures
  use weft_values
  implicit none

contains

  pure integer function weft_type_size(type)
    integer, intent(in) :: type
    weft_type_size = c_type_size(type)
  end function

  function weft_type_name(type) result(text)
    integer, intent(in) :: type
    character(:), allocatable :: text
    text = text_of(c_type_name(type))
  end function

  function weft_algorithm_name(algorithm) result(text)
    integer, intent(in) :: algorithm
    character(:), allocatable :: text
    text = text_of(c_algorithm_name(algorithm))
  end function

  function weft_backend_name(backend) result(text)
    integer, intent(in) :: backend
    character(:), allocatable :: text
    text = text_of(c_backend_name(backend))
  end function

  function weft_transport_name(transport) result(text)
    integer, intent(in) :: transport
    character(:), allocatable :: text
    text = text_of(c_transport_name(transport))
  end function

  function weft_offload_name(offload) result(text)
    integer, intent(in) :: offload
    character(:), allocatable :: text
    text = text_of(c_offload_name(offload))
  end function

  function weft_structure_name(structure) result(text)
    integer, intent(in) :: structure
    character(:), allocatable :: text
    text = text_of(c_structure_name(structure))
  end function

  function weft_about(topic) result(text)
    integer, intent(in) :: topic
    character(:), allocatable :: text
    text = text_of(c_about(topic))
  end function

  subroutine weft_blas_set_threads(count, status)
    integer, intent(in) :: count
    integer, intent(out), optional :: status
    call report(c_blas_set_threads(count), status)
  end subroutine

  integer function weft_blas_most_callers()
    weft_blas_most_callers = c_blas_most_callers()
  end function
end module
