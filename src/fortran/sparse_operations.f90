! The block-sparse operations.
module weft_sparse_operations
  use weft_c_interface
  use weft_constants
  use weft_failures
  use weft_handles
  use weft_values
  implicit none
  private :: provider_holder, pass_blocks

  abstract interface
    subroutine weft_provider(c, rows, columns, status)
      import
      type(weft_sparse), intent(inout) :: c
      integer, intent(in) :: rows(:), columns(:)
      integer, intent(out) :: status
    end subroutine
  end interface

  type :: provider_holder
    procedure(weft_provider), pointer, nopass :: provider
  end type

contains

  subroutine weft_sparse_scale(matrix, alpha, status)
    type(weft_sparse), intent(inout) :: matrix
    class(*), intent(in) :: alpha
    integer, intent(out), optional :: status
    call report(c_sparse_scale(matrix%handle, scalar(alpha)), status)
  end subroutine

  subroutine weft_sparse_divide(matrix, divisor, status)
    type(weft_sparse), intent(inout) :: matrix
    class(*), intent(in) :: divisor
    integer, intent(out), optional :: status
    call report(c_sparse_divide(matrix%handle, scalar(divisor)), status)
  end subroutine

  subroutine weft_sparse_filter(matrix, eps)
    type(weft_sparse), intent(inout) :: matrix
    real(c_double), intent(in) :: eps
    call c_sparse_filter(matrix%handle, eps)
  end subroutine

  real(c_double) function weft_sparse_norm(matrix)
    type(weft_sparse), intent(in) :: matrix
    weft_sparse_norm = c_sparse_norm(matrix%handle)
  end function

  complex(c_double) function weft_sparse_trace(matrix)
    type(weft_sparse), intent(in) :: matrix
    weft_sparse_trace = complex_of(c_sparse_trace(matrix%handle))
  end function

  real(c_double) function weft_sparse_largest(matrix)
    type(weft_sparse), intent(in) :: matrix
    weft_sparse_largest = c_sparse_largest(matrix%handle)
  end function

  subroutine weft_sparse_gershgorin(matrix, bound, status)
    type(weft_sparse), intent(in) :: matrix
    real(c_double), intent(out) :: bound
    integer, intent(out), optional :: status
    call report(c_sparse_gershgorin(matrix%handle, bound), status)
  end subroutine

  subroutine weft_sparse_dot(a, b, dot, status)
    type(weft_sparse), intent(in) :: a, b
    complex(c_double), intent(out) :: dot
    integer, intent(out), optional :: status
    type(c_scalar) :: total
    call report(c_sparse_dot(a%handle, b%handle, total), status)
    dot = complex_of(total)
  end subroutine

  subroutine weft_sparse_add_to_diagonal(matrix, value, status)
    type(weft_sparse), intent(inout) :: matrix
    class(*), intent(in) :: value
    integer, intent(out), optional :: status
    call report(c_sparse_add_to_diagonal(matrix%handle, scalar(value)), status)
  end subroutine

  subroutine weft_sparse_add(context, op, alpha, a, beta, c, status)
    type(weft_context), intent(in) :: context
    character(*), intent(in) :: op
    class(*), intent(in) :: alpha, beta
    type(weft_sparse), intent(in) :: a
    type(weft_sparse), intent(inout) :: c
    integer, intent(out), optional :: status
    call report(c_sparse_add(context%handle, letter(op), scalar(alpha), a%handle, scalar(beta), &
                             c%handle), status)
  end subroutine

  subroutine weft_sparse_multiply(context, op_a, op_b, alpha, a, b, beta, c, filter_eps, flags, &
                                  status)
    type(weft_context), intent(in) :: context
    character(*), intent(in) :: op_a, op_b
    class(*), intent(in) :: alpha, beta
    type(weft_sparse), intent(in) :: a, b
    type(weft_sparse), intent(inout) :: c
    real(c_double), intent(in), optional :: filter_eps
    integer, intent(in), optional :: flags
    integer, intent(out), optional :: status
    real(c_double) :: eps
    integer(c_int) :: bits
    eps = 0
    bits = 0
    if (present(filter_eps)) eps = filter_eps
    if (present(flags)) bits = flags
    call report(c_sparse_multiply(context%handle, letter(op_a), letter(op_b), scalar(alpha), &
                                  a%handle, b%handle, scalar(beta), c%handle, eps, bits), status)
  end subroutine

  integer(c_int) function pass_blocks(handle, count, rows, columns, user) bind(c, name="")
    type(c_ptr), value :: handle, user
    integer(c_int64_t), value :: count
    integer(c_int), intent(in) :: rows(count), columns(count)
    type(provider_holder), pointer :: holder
    type(weft_sparse) :: c
    c%handle = handle
    call c_f_pointer(user, holder)
    call holder%provider(c, rows + 1, columns + 1, pass_blocks)
  end function

  subroutine weft_sparse_multiply_into(context, op_a, op_b, alpha, a, b, beta, c, filter_eps, &
                                       flags, provider, status)
    type(weft_context), intent(in) :: context
    character(*), intent(in) :: op_a, op_b
    class(*), intent(in) :: alpha, beta
    type(weft_sparse), intent(in) :: a, b
    type(weft_sparse), intent(inout) :: c
    real(c_double), intent(in) :: filter_eps
    integer, intent(in) :: flags
    procedure(weft_provider) :: provider
    integer, intent(out), optional :: status
    type(provider_holder), target :: holder
    holder%provider => provider
    call report(c_sparse_multiply_into(context%handle, letter(op_a), letter(op_b), scalar(alpha), &
                                       a%handle, b%handle, scalar(beta), c%handle, filter_eps, &
                                       flags, c_funloc(pass_blocks), c_loc(holder)), status)
  end subroutine

  subroutine weft_sparse_multiply_dense(context, op, alpha, a, x, beta, y, status)
    type(weft_context), intent(in) :: context
    character(*), intent(in) :: op
    class(*), intent(in) :: alpha, beta
    type(weft_sparse), intent(in) :: a
    type(weft_matrix), intent(in) :: x
    type(weft_matrix), intent(inout) :: y
    integer, intent(out), optional :: status
    call report(c_sparse_multiply_dense(context%handle, letter(op), scalar(alpha), a%handle, &
                                        x%handle, scalar(beta), y%handle), status)
  end subroutine

  subroutine weft_sparse_from_dense(sparse, dense, status)
    type(weft_sparse), intent(inout) :: sparse
    type(weft_matrix), intent(in) :: dense
    integer, intent(out), optional :: status
    call report(c_sparse_from_dense(sparse%handle, dense%handle), status)
  end subroutine

  subroutine weft_sparse_to_dense(sparse, dense, status)
    type(weft_sparse), intent(in) :: sparse
    type(weft_matrix), intent(inout) :: dense
    integer, intent(out), optional :: status
    call report(c_sparse_to_dense(sparse%handle, dense%handle), status)
  end subroutine
end module
