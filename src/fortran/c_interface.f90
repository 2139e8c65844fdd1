! The C functions as they are, with c_ in place of weft_. Only the binding uses this module.
module weft_c_interface
  use, intrinsic :: iso_c_binding
  implicit none

  type, bind(c) :: c_scalar
    real(c_double) :: real, imaginary
  end type

  type, bind(c) :: weft_layout
    integer(c_int64_t) :: rows, columns, block_rows, block_columns
    integer(c_int64_t) :: first_rows = 0, first_columns = 0
    integer(c_int) :: source_row = 0, source_column = 0
  end type

  type, bind(c) :: c_device
    integer(c_int) :: backend, number
    type(c_ptr) :: name, pci_address
    integer(c_int64_t) :: memory_bytes
    integer(c_int) :: has_float64, is_processor
  end type

  type, bind(c) :: c_blocking
    integer(c_int) :: count
    type(c_ptr) :: sizes, owners
  end type

  type, bind(c) :: c_block
    integer(c_int) :: row = 0, column = 0, rows = 0, columns = 0
    integer(c_int64_t) :: first_row = 0, first_column = 0
    type(c_ptr) :: values = c_null_ptr
    integer(c_int) :: cursor(2) = 0
  end type

  type, bind(c) :: weft_event
    integer(c_int) :: kind
    integer(c_int64_t) :: start, nanoseconds, m, n, k, flops, peer, bytes
  end type

  interface
    type(c_ptr) function c_error_message() bind(c, name="weft_error_message")
      import
    end function
    pure integer(c_int) function c_type_size(type) bind(c, name="weft_type_size")
      import
      integer(c_int), value :: type
    end function
    type(c_ptr) function c_type_name(type) bind(c, name="weft_type_name")
      import
      integer(c_int), value :: type
    end function
    integer(c_int) function c_context_create_fortran(communicator, context) &
        bind(c, name="weft_context_create_fortran")
      import
      integer(c_int), value :: communicator
      type(c_ptr), intent(out) :: context
    end function
    subroutine c_context_free(context) bind(c, name="weft_context_free")
      import
      type(c_ptr), value :: context
    end subroutine
    subroutine c_context_trim(context) bind(c, name="weft_context_trim")
      import
      type(c_ptr), value :: context
    end subroutine
    type(c_ptr) function c_algorithm_name(algorithm) bind(c, name="weft_algorithm_name")
      import
      integer(c_int), value :: algorithm
    end function
    integer(c_int) function c_context_set(context, option, value) bind(c, name="weft_context_set")
      import
      type(c_ptr), value :: context
      integer(c_int), value :: option
      integer(c_int64_t), value :: value
    end function
    integer(c_int64_t) function c_context_get(context, option) bind(c, name="weft_context_get")
      import
      type(c_ptr), value :: context
      integer(c_int), value :: option
    end function
    integer(c_int64_t) function c_default_memory_limit(operand_bytes) &
        bind(c, name="weft_default_memory_limit")
      import
      integer(c_int64_t), value :: operand_bytes
    end function
    integer(c_int) function c_parse_bytes(text, bytes) bind(c, name="weft_parse_bytes")
      import
      character(kind=c_char), intent(in) :: text(*)
      integer(c_int64_t), intent(out) :: bytes
    end function
    integer(c_int64_t) function c_node(context, fact) bind(c, name="weft_node")
      import
      type(c_ptr), value :: context
      integer(c_int), value :: fact
    end function
    type(c_ptr) function c_about(topic) bind(c, name="weft_about")
      import
      integer(c_int), value :: topic
    end function
    integer(c_int) function c_blas_gemm(type, op_a, op_b, m, n, k, alpha, a, a_stride, b, &
        b_stride, beta, c, c_stride) bind(c, name="weft_blas_gemm")
      import
      integer(c_int), value :: type, op_a, op_b
      integer(c_int64_t), value :: m, n, k, a_stride, b_stride, c_stride
      type(c_scalar), value :: alpha, beta
      type(c_ptr), value :: a, b, c
    end function
    integer(c_int) function c_blas_set_threads(count) bind(c, name="weft_blas_set_threads")
      import
      integer(c_int), value :: count
    end function
    integer(c_int) function c_blas_most_callers() bind(c, name="weft_blas_most_callers")
      import
    end function
    type(c_ptr) function c_backend_name(backend) bind(c, name="weft_backend_name")
      import
      integer(c_int), value :: backend
    end function
    type(c_ptr) function c_offload_name(offload) bind(c, name="weft_offload_name")
      import
      integer(c_int), value :: offload
    end function
    type(c_ptr) function c_transport_name(transport) bind(c, name="weft_transport_name")
      import
      integer(c_int), value :: transport
    end function
    integer(c_int) function c_device_count(backend, count) bind(c, name="weft_device_count")
      import
      integer(c_int), value :: backend
      integer(c_int), intent(out) :: count
    end function
    integer(c_int) function c_device_describe(backend, number, device) &
        bind(c, name="weft_device_describe")
      import
      integer(c_int), value :: backend, number
      type(c_ptr), intent(out) :: device
    end function
    integer(c_int) function c_context_use(context, backend, device) bind(c, name="weft_context_use")
      import
      type(c_ptr), value :: context
      integer(c_int), value :: backend, device
    end function
    integer(c_int) function c_context_backend(context) bind(c, name="weft_context_backend")
      import
      type(c_ptr), value :: context
    end function
    type(c_ptr) function c_context_device(context) bind(c, name="weft_context_device")
      import
      type(c_ptr), value :: context
    end function
    integer(c_int) function c_context_native(context, native) bind(c, name="weft_context_native")
      import
      type(c_ptr), value :: context
      type(c_ptr), intent(out) :: native
    end function
    integer(c_int) function c_grid_create(context, rows, columns, order, grid) &
        bind(c, name="weft_grid_create")
      import
      type(c_ptr), value :: context
      integer(c_int), value :: rows, columns, order
      type(c_ptr), intent(out) :: grid
    end function
    integer(c_int) function c_grid_create_mapped(context, rows, columns, ranks, grid) &
        bind(c, name="weft_grid_create_mapped")
      import
      type(c_ptr), value :: context
      integer(c_int), value :: rows, columns
      integer(c_int), intent(in) :: ranks(*)
      type(c_ptr), intent(out) :: grid
    end function
    integer(c_int) function c_grid_create_from_positions(context, row, column, grid) &
        bind(c, name="weft_grid_create_from_positions")
      import
      type(c_ptr), value :: context
      integer(c_int), value :: row, column
      type(c_ptr), intent(out) :: grid
    end function
    subroutine c_grid_free(grid) bind(c, name="weft_grid_free")
      import
      type(c_ptr), value :: grid
    end subroutine
    subroutine c_grid_position(grid, row, column) bind(c, name="weft_grid_position")
      import
      type(c_ptr), value :: grid
      integer(c_int), intent(out) :: row, column
    end subroutine
    integer(c_int) function c_grid_choose(ranks, op_a, op_b, m, n, k, rows, columns) &
        bind(c, name="weft_grid_choose")
      import
      integer(c_int), value :: ranks, op_a, op_b
      integer(c_int64_t), value :: m, n, k
      integer(c_int), intent(out) :: rows, columns
    end function
    integer(c_int) function c_local_shape(grid, layout, rows, columns) &
        bind(c, name="weft_local_shape")
      import
      type(c_ptr), value :: grid
      type(weft_layout), intent(in) :: layout
      integer(c_int64_t), intent(out) :: rows, columns
    end function
    integer(c_int) function c_matrix_create(grid, type, layout, matrix) &
        bind(c, name="weft_matrix_create")
      import
      type(c_ptr), value :: grid
      integer(c_int), value :: type
      type(weft_layout), intent(in) :: layout
      type(c_ptr), intent(out) :: matrix
    end function
    integer(c_int) function c_matrix_wrap(grid, type, layout, data, stride, matrix) &
        bind(c, name="weft_matrix_wrap")
      import
      type(c_ptr), value :: grid, data
      integer(c_int), value :: type
      type(weft_layout), intent(in) :: layout
      integer(c_int64_t), value :: stride
      type(c_ptr), intent(out) :: matrix
    end function
    integer(c_int) function c_matrix_wrap_descriptor(grid, type, descriptor, data, matrix) &
        bind(c, name="weft_matrix_wrap_descriptor")
      import
      type(c_ptr), value :: grid, data
      integer(c_int), value :: type
      integer(c_int), intent(in) :: descriptor(*)
      type(c_ptr), intent(out) :: matrix
    end function
    integer(c_int) function c_matrix_create_on_device(grid, type, layout, matrix) &
        bind(c, name="weft_matrix_create_on_device")
      import
      type(c_ptr), value :: grid
      integer(c_int), value :: type
      type(weft_layout), intent(in) :: layout
      type(c_ptr), intent(out) :: matrix
    end function
    integer(c_int) function c_matrix_wrap_on_device(grid, type, layout, buffer, offset, stride, &
        matrix) bind(c, name="weft_matrix_wrap_on_device")
      import
      type(c_ptr), value :: grid, buffer
      integer(c_int), value :: type
      type(weft_layout), intent(in) :: layout
      integer(c_int64_t), value :: offset, stride
      type(c_ptr), intent(out) :: matrix
    end function
    integer(c_int) function c_matrix_view(parent, row, column, rows, columns, view) &
        bind(c, name="weft_matrix_view")
      import
      type(c_ptr), value :: parent
      integer(c_int64_t), value :: row, column, rows, columns
      type(c_ptr), intent(out) :: view
    end function
    type(c_ptr) function c_structure_name(structure) bind(c, name="weft_structure_name")
      import
      integer(c_int), value :: structure
    end function
    integer(c_int) function c_matrix_view_as(parent, structure, triangle, view) &
        bind(c, name="weft_matrix_view_as")
      import
      type(c_ptr), value :: parent
      integer(c_int), value :: structure, triangle
      type(c_ptr), intent(out) :: view
    end function
    subroutine c_matrix_free(matrix) bind(c, name="weft_matrix_free")
      import
      type(c_ptr), value :: matrix
    end subroutine
    pure integer(c_int) function c_matrix_type(matrix) bind(c, name="weft_matrix_type")
      import
      type(c_ptr), value :: matrix
    end function
    pure type(weft_layout) function c_matrix_layout(matrix) bind(c, name="weft_matrix_layout")
      import
      type(c_ptr), value :: matrix
    end function
    pure integer(c_int) function c_matrix_is_on_device(matrix) &
        bind(c, name="weft_matrix_is_on_device")
      import
      type(c_ptr), value :: matrix
    end function
    type(c_ptr) function c_matrix_data(matrix) bind(c, name="weft_matrix_data")
      import
      type(c_ptr), value :: matrix
    end function
    type(c_ptr) function c_matrix_buffer(matrix, offset) bind(c, name="weft_matrix_buffer")
      import
      type(c_ptr), value :: matrix
      integer(c_int64_t), intent(out) :: offset
    end function
    pure integer(c_int64_t) function c_matrix_stride(matrix) bind(c, name="weft_matrix_stride")
      import
      type(c_ptr), value :: matrix
    end function
    pure integer(c_int64_t) function c_matrix_local_rows(matrix) &
        bind(c, name="weft_matrix_local_rows")
      import
      type(c_ptr), value :: matrix
    end function
    pure integer(c_int64_t) function c_matrix_local_columns(matrix) &
        bind(c, name="weft_matrix_local_columns")
      import
      type(c_ptr), value :: matrix
    end function
    integer(c_int) function c_matrix_overlaps(a, b) bind(c, name="weft_matrix_overlaps")
      import
      type(c_ptr), value :: a, b
    end function
    pure integer(c_int64_t) function c_matrix_global_row(matrix, local_row) &
        bind(c, name="weft_matrix_global_row")
      import
      type(c_ptr), value :: matrix
      integer(c_int64_t), value :: local_row
    end function
    pure integer(c_int64_t) function c_matrix_global_column(matrix, local_column) &
        bind(c, name="weft_matrix_global_column")
      import
      type(c_ptr), value :: matrix
      integer(c_int64_t), value :: local_column
    end function
    integer(c_int) function c_multiply(context, op_a, op_b, alpha, a, b, beta, c) &
        bind(c, name="weft_multiply")
      import
      type(c_ptr), value :: context, a, b, c
      integer(c_int), value :: op_a, op_b
      type(c_scalar), value :: alpha, beta
    end function
    integer(c_int) function c_copy(context, op, alpha, a, beta, c) bind(c, name="weft_copy")
      import
      type(c_ptr), value :: context, a, c
      integer(c_int), value :: op
      type(c_scalar), value :: alpha, beta
    end function
    integer(c_int) function c_update_rank_2k(context, op_a, op_b, alpha, a, b, beta, c) &
        bind(c, name="weft_update_rank_2k")
      import
      type(c_ptr), value :: context, a, b, c
      integer(c_int), value :: op_a, op_b
      type(c_scalar), value :: alpha, beta
    end function
    integer(c_int) function c_multiply_in_place(context, side, op, alpha, a, b) &
        bind(c, name="weft_multiply_in_place")
      import
      type(c_ptr), value :: context, a, b
      integer(c_int), value :: side, op
      type(c_scalar), value :: alpha
    end function
    integer(c_int) function c_solve(context, side, op, alpha, a, b) bind(c, name="weft_solve")
      import
      type(c_ptr), value :: context, a, b
      integer(c_int), value :: side, op
      type(c_scalar), value :: alpha
    end function
    integer(c_int) function c_fill_other_triangle(context, a) &
        bind(c, name="weft_fill_other_triangle")
      import
      type(c_ptr), value :: context, a
    end function
    integer(c_int) function c_apply_solver(context, solver, a, factor, failed_at) &
        bind(c, name="weft_apply_solver")
      import
      type(c_ptr), value :: context, a, factor
      integer(c_int), value :: solver
      integer(c_int64_t), intent(out) :: failed_at
    end function
    integer(c_int) function c_sparse_create(grid, type, rows, columns, matrix) &
        bind(c, name="weft_sparse_create")
      import
      type(c_ptr), value :: grid
      integer(c_int), value :: type
      type(c_blocking), intent(in) :: rows, columns
      type(c_ptr), intent(out) :: matrix
    end function
    integer(c_int) function c_sparse_create_like(model, matrix) &
        bind(c, name="weft_sparse_create_like")
      import
      type(c_ptr), value :: model
      type(c_ptr), intent(out) :: matrix
    end function
    subroutine c_sparse_free(matrix) bind(c, name="weft_sparse_free")
      import
      type(c_ptr), value :: matrix
    end subroutine
    integer(c_int) function c_sparse_balance(count, sizes, parts, owners) &
        bind(c, name="weft_sparse_balance")
      import
      integer(c_int), value :: count, parts
      integer(c_int), intent(in) :: sizes(*)
      integer(c_int), intent(out) :: owners(*)
    end function
    type(c_ptr) function c_sparse_grid(matrix) bind(c, name="weft_sparse_grid")
      import
      type(c_ptr), value :: matrix
    end function
    pure integer(c_int) function c_sparse_type(matrix) bind(c, name="weft_sparse_type")
      import
      type(c_ptr), value :: matrix
    end function
    pure integer(c_int64_t) function c_sparse_rows(matrix) bind(c, name="weft_sparse_rows")
      import
      type(c_ptr), value :: matrix
    end function
    pure integer(c_int64_t) function c_sparse_columns(matrix) bind(c, name="weft_sparse_columns")
      import
      type(c_ptr), value :: matrix
    end function
    type(c_blocking) function c_sparse_row_blocking(matrix) bind(c, name="weft_sparse_row_blocking")
      import
      type(c_ptr), value :: matrix
    end function
    type(c_blocking) function c_sparse_column_blocking(matrix) &
        bind(c, name="weft_sparse_column_blocking")
      import
      type(c_ptr), value :: matrix
    end function
    pure integer(c_int) function c_sparse_owner(matrix, row, column) &
        bind(c, name="weft_sparse_owner")
      import
      type(c_ptr), value :: matrix
      integer(c_int), value :: row, column
    end function
    integer(c_int) function c_sparse_put(matrix, row, column, values) &
        bind(c, name="weft_sparse_put")
      import
      type(c_ptr), value :: matrix, values
      integer(c_int), value :: row, column
    end function
    integer(c_int) function c_sparse_reserve(matrix, count, rows, columns) &
        bind(c, name="weft_sparse_reserve")
      import
      type(c_ptr), value :: matrix
      integer(c_int64_t), value :: count
      integer(c_int), intent(in) :: rows(*), columns(*)
    end function
    integer(c_int) function c_sparse_borrow(matrix, row, column, values) &
        bind(c, name="weft_sparse_borrow")
      import
      type(c_ptr), value :: matrix, values
      integer(c_int), value :: row, column
    end function
    type(c_ptr) function c_sparse_get(matrix, row, column) bind(c, name="weft_sparse_get")
      import
      type(c_ptr), value :: matrix
      integer(c_int), value :: row, column
    end function
    integer(c_int) function c_sparse_next(matrix, block) bind(c, name="weft_sparse_next")
      import
      type(c_ptr), value :: matrix
      type(c_block), intent(inout) :: block
    end function
    pure integer(c_int64_t) function c_sparse_local_blocks(matrix) &
        bind(c, name="weft_sparse_local_blocks")
      import
      type(c_ptr), value :: matrix
    end function
    subroutine c_sparse_clear(matrix) bind(c, name="weft_sparse_clear")
      import
      type(c_ptr), value :: matrix
    end subroutine
    integer(c_int) function c_sparse_scale(matrix, alpha) bind(c, name="weft_sparse_scale")
      import
      type(c_ptr), value :: matrix
      type(c_scalar), value :: alpha
    end function
    integer(c_int) function c_sparse_divide(matrix, divisor) bind(c, name="weft_sparse_divide")
      import
      type(c_ptr), value :: matrix
      type(c_scalar), value :: divisor
    end function
    subroutine c_sparse_filter(matrix, eps) bind(c, name="weft_sparse_filter")
      import
      type(c_ptr), value :: matrix
      real(c_double), value :: eps
    end subroutine
    real(c_double) function c_sparse_norm(matrix) bind(c, name="weft_sparse_norm")
      import
      type(c_ptr), value :: matrix
    end function
    type(c_scalar) function c_sparse_trace(matrix) bind(c, name="weft_sparse_trace")
      import
      type(c_ptr), value :: matrix
    end function
    real(c_double) function c_sparse_largest(matrix) bind(c, name="weft_sparse_largest")
      import
      type(c_ptr), value :: matrix
    end function
    integer(c_int) function c_sparse_gershgorin(matrix, bound) &
        bind(c, name="weft_sparse_gershgorin")
      import
      type(c_ptr), value :: matrix
      real(c_double), intent(out) :: bound
    end function
    integer(c_int) function c_sparse_dot(a, b, dot) bind(c, name="weft_sparse_dot")
      import
      type(c_ptr), value :: a, b
      type(c_scalar), intent(out) :: dot
    end function
    integer(c_int) function c_sparse_get_diagonal(matrix, values) &
        bind(c, name="weft_sparse_get_diagonal")
      import
      type(c_ptr), value :: matrix, values
    end function
    integer(c_int) function c_sparse_set_diagonal(matrix, values) &
        bind(c, name="weft_sparse_set_diagonal")
      import
      type(c_ptr), value :: matrix, values
    end function
    integer(c_int) function c_sparse_add_to_diagonal(matrix, value) &
        bind(c, name="weft_sparse_add_to_diagonal")
      import
      type(c_ptr), value :: matrix
      type(c_scalar), value :: value
    end function
    integer(c_int) function c_sparse_scale_rows(matrix, factors) &
        bind(c, name="weft_sparse_scale_rows")
      import
      type(c_ptr), value :: matrix, factors
    end function
    integer(c_int) function c_sparse_scale_columns(matrix, factors) &
        bind(c, name="weft_sparse_scale_columns")
      import
      type(c_ptr), value :: matrix, factors
    end function
    integer(c_int) function c_sparse_add(context, op, alpha, a, beta, c) &
        bind(c, name="weft_sparse_add")
      import
      type(c_ptr), value :: context, a, c
      integer(c_int), value :: op
      type(c_scalar), value :: alpha, beta
    end function
    integer(c_int) function c_sparse_multiply(context, op_a, op_b, alpha, a, b, beta, c, &
        filter_eps, flags) bind(c, name="weft_sparse_multiply")
      import
      type(c_ptr), value :: context, a, b, c
      integer(c_int), value :: op_a, op_b, flags
      type(c_scalar), value :: alpha, beta
      real(c_double), value :: filter_eps
    end function
    integer(c_int) function c_sparse_multiply_into(context, op_a, op_b, alpha, a, b, beta, c, &
        filter_eps, flags, provider, user) bind(c, name="weft_sparse_multiply_into")
      import
      type(c_ptr), value :: context, a, b, c, user
      integer(c_int), value :: op_a, op_b, flags
      type(c_scalar), value :: alpha, beta
      real(c_double), value :: filter_eps
      type(c_funptr), value :: provider
    end function
    integer(c_int) function c_sparse_multiply_dense(context, op, alpha, a, x, beta, y) &
        bind(c, name="weft_sparse_multiply_dense")
      import
      type(c_ptr), value :: context, a, x, y
      integer(c_int), value :: op
      type(c_scalar), value :: alpha, beta
    end function
    integer(c_int) function c_sparse_from_dense(sparse, dense) &
        bind(c, name="weft_sparse_from_dense")
      import
      type(c_ptr), value :: sparse, dense
    end function
    integer(c_int) function c_sparse_to_dense(sparse, dense) bind(c, name="weft_sparse_to_dense")
      import
      type(c_ptr), value :: sparse, dense
    end function
    integer(c_int) function c_file_check_name(path) bind(c, name="weft_file_check_name")
      import
      character(kind=c_char), intent(in) :: path(*)
    end function
    integer(c_int) function c_file_inspect(context, path, type, rows, columns) &
        bind(c, name="weft_file_inspect")
      import
      type(c_ptr), value :: context
      character(kind=c_char), intent(in) :: path(*)
      integer(c_int), intent(inout) :: type
      integer(c_int64_t), intent(out) :: rows, columns
    end function
    integer(c_int) function c_file_digits(context, path, digits) bind(c, name="weft_file_digits")
      import
      type(c_ptr), value :: context
      character(kind=c_char), intent(in) :: path(*)
      integer(c_int), intent(out) :: digits
    end function
    integer(c_int) function c_matrix_load(matrix, path) bind(c, name="weft_matrix_load")
      import
      type(c_ptr), value :: matrix
      character(kind=c_char), intent(in) :: path(*)
    end function
    integer(c_int) function c_matrix_save(matrix, path) bind(c, name="weft_matrix_save")
      import
      type(c_ptr), value :: matrix
      character(kind=c_char), intent(in) :: path(*)
    end function
    integer(c_int) function c_sparse_load(matrix, path) bind(c, name="weft_sparse_load")
      import
      type(c_ptr), value :: matrix
      character(kind=c_char), intent(in) :: path(*)
    end function
    integer(c_int) function c_sparse_save(matrix, path) bind(c, name="weft_sparse_save")
      import
      type(c_ptr), value :: matrix
      character(kind=c_char), intent(in) :: path(*)
    end function
    type(c_ptr) function c_file_left_out() bind(c, name="weft_file_left_out")
      import
    end function
    integer(c_int) function c_file_inspect_as(context, path, flags, type, rows, columns) &
        bind(c, name="weft_file_inspect_as")
      import
      type(c_ptr), value :: context
      character(kind=c_char), intent(in) :: path(*)
      integer(c_int), value :: flags
      integer(c_int), intent(inout) :: type
      integer(c_int64_t), intent(out) :: rows, columns
    end function
    integer(c_int) function c_matrix_load_as(matrix, path, flags) &
        bind(c, name="weft_matrix_load_as")
      import
      type(c_ptr), value :: matrix
      character(kind=c_char), intent(in) :: path(*)
      integer(c_int), value :: flags
    end function
    integer(c_int) function c_matrix_save_as(matrix, path, flags) &
        bind(c, name="weft_matrix_save_as")
      import
      type(c_ptr), value :: matrix
      character(kind=c_char), intent(in) :: path(*)
      integer(c_int), value :: flags
    end function
    integer(c_int) function c_sparse_load_as(matrix, path, flags) &
        bind(c, name="weft_sparse_load_as")
      import
      type(c_ptr), value :: matrix
      character(kind=c_char), intent(in) :: path(*)
      integer(c_int), value :: flags
    end function
    integer(c_int) function c_sparse_save_as(matrix, path, flags) &
        bind(c, name="weft_sparse_save_as")
      import
      type(c_ptr), value :: matrix
      character(kind=c_char), intent(in) :: path(*)
      integer(c_int), value :: flags
    end function
    integer(c_int64_t) function c_counter_read(context, counter) bind(c, name="weft_counter_read")
      import
      type(c_ptr), value :: context
      integer(c_int), value :: counter
    end function
    subroutine c_counters_reset(context) bind(c, name="weft_counters_reset")
      import
      type(c_ptr), value :: context
    end subroutine
    pure integer(c_int) function c_shape_count(context) bind(c, name="weft_shape_count")
      import
      type(c_ptr), value :: context
    end function
    integer(c_int64_t) function c_shape_read(context, shape, counter) &
        bind(c, name="weft_shape_read")
      import
      type(c_ptr), value :: context
      integer(c_int), value :: shape, counter
    end function
    subroutine c_context_observe(context, observer, user) bind(c, name="weft_context_observe")
      import
      type(c_ptr), value :: context, user
      type(c_funptr), value :: observer
    end subroutine
    integer(c_int) function c_plan_create(ranks, ranks_per_node, plan) &
        bind(c, name="weft_plan_create")
      import
      integer(c_int), value :: ranks, ranks_per_node
      type(c_ptr), intent(out) :: plan
    end function
    subroutine c_plan_free(plan) bind(c, name="weft_plan_free")
      import
      type(c_ptr), value :: plan
    end subroutine
    integer(c_int) function c_plan_set(plan, option, value) bind(c, name="weft_plan_set")
      import
      type(c_ptr), value :: plan
      integer(c_int), value :: option
      integer(c_int64_t), value :: value
    end function
    integer(c_int) function c_plan_operand(plan, operand, grid_rows, grid_columns, order, type, &
        layout) bind(c, name="weft_plan_operand")
      import
      type(c_ptr), value :: plan
      integer(c_int), value :: operand, grid_rows, grid_columns, order, type
      type(weft_layout), intent(in) :: layout
    end function
    integer(c_int) function c_plan_view(plan, operand, row, column, rows, columns) &
        bind(c, name="weft_plan_view")
      import
      type(c_ptr), value :: plan
      integer(c_int), value :: operand
      integer(c_int64_t), value :: row, column, rows, columns
    end function
    integer(c_int) function c_plan_view_as(plan, operand, structure, triangle) &
        bind(c, name="weft_plan_view_as")
      import
      type(c_ptr), value :: plan
      integer(c_int), value :: operand, structure, triangle
    end function
    integer(c_int) function c_plan_multiply(plan, op_a, op_b, alpha) &
        bind(c, name="weft_plan_multiply")
      import
      type(c_ptr), value :: plan
      integer(c_int), value :: op_a, op_b
      type(c_scalar), value :: alpha
    end function
    integer(c_int) function c_plan_update_rank_2k(plan, op_a, op_b, alpha) &
        bind(c, name="weft_plan_update_rank_2k")
      import
      type(c_ptr), value :: plan
      integer(c_int), value :: op_a, op_b
      type(c_scalar), value :: alpha
    end function
    integer(c_int) function c_plan_copy(plan, op, alpha) bind(c, name="weft_plan_copy")
      import
      type(c_ptr), value :: plan
      integer(c_int), value :: op
      type(c_scalar), value :: alpha
    end function
    integer(c_int) function c_plan_multiply_in_place(plan, side, op, alpha, triangle) &
        bind(c, name="weft_plan_multiply_in_place")
      import
      type(c_ptr), value :: plan
      integer(c_int), value :: side, op, triangle
      type(c_scalar), value :: alpha
    end function
    integer(c_int) function c_plan_solve(plan, side, op, alpha, triangle) &
        bind(c, name="weft_plan_solve")
      import
      type(c_ptr), value :: plan
      integer(c_int), value :: side, op, triangle
      type(c_scalar), value :: alpha
    end function
    integer(c_int) function c_plan_apply_solver(plan, solver, factor) &
        bind(c, name="weft_plan_apply_solver")
      import
      type(c_ptr), value :: plan
      integer(c_int), value :: solver, factor
    end function
    integer(c_int64_t) function c_plan_read(plan, rank, counter) bind(c, name="weft_plan_read")
      import
      type(c_ptr), value :: plan
      integer(c_int), value :: rank, counter
    end function
    subroutine c_plan_split(plan, m, n, k) bind(c, name="weft_plan_split")
      import
      type(c_ptr), value :: plan
      integer(c_int), intent(out) :: m, n, k
    end subroutine
    real(c_double) function c_plan_seconds(plan) bind(c, name="weft_plan_seconds")
      import
      type(c_ptr), value :: plan
    end function
  end interface
end module
