! Weft for Fortran. The names are those of weft.h and weft_plan.h, which are the reference;
! docs/fortran.md says what differs.
module weft
  use weft_constants
  use weft_c_interface, only: weft_layout, weft_event
  use weft_failures, only: weft_error_message
  use weft_handles, only: weft_context, weft_grid, weft_matrix, weft_sparse, weft_plan, &
    weft_observer
  use weft_facts, only: weft_type_size, weft_type_name, weft_algorithm_name, weft_backend_name, &
    weft_offload_name, weft_transport_name, &
    weft_structure_name, weft_about, weft_blas_set_threads, &
    weft_blas_most_callers
  use weft_contexts, only: weft_context_create, weft_context_create_fortran, weft_context_free, &
    weft_context_trim, weft_context_set, weft_context_get, weft_default_memory_limit, &
    weft_parse_bytes, weft_node, weft_counter_read, weft_counters_reset, weft_shape_count, &
    weft_shape_read, weft_context_observe, weft_grid_create, weft_grid_create_mapped, &
    weft_grid_create_from_positions, weft_grid_free, weft_grid_position, weft_grid_choose
  use weft_devices, only: weft_device, weft_device_count, weft_device_describe, weft_context_use, &
    weft_context_backend, weft_context_device, weft_context_native, weft_matrix_create_on_device, &
    weft_matrix_wrap_on_device, weft_matrix_is_on_device, weft_matrix_buffer
  use weft_matrices, only: weft_matrix_global_row, weft_matrix_global_column, weft_local_shape, &
    weft_matrix_create, weft_matrix_view, weft_matrix_view_as, weft_matrix_free, weft_matrix_type, &
    weft_matrix_layout, weft_matrix_stride, weft_matrix_local_rows, weft_matrix_local_columns, &
    weft_matrix_overlaps
  use weft_operations, only: weft_multiply, weft_copy, weft_update_rank_2k, &
    weft_multiply_in_place, weft_solve, weft_fill_other_triangle, weft_apply_solver
  use weft_sparse_matrices, only: weft_blocking, weft_block, weft_sparse_create, &
    weft_sparse_create_like, weft_sparse_free, weft_sparse_balance, weft_sparse_grid, &
    weft_sparse_type, weft_sparse_rows, weft_sparse_columns, weft_sparse_row_blocking, &
    weft_sparse_column_blocking, weft_sparse_owner, weft_sparse_reserve, weft_sparse_next, &
    weft_sparse_local_blocks, weft_sparse_clear
  use weft_sparse_operations, only: weft_provider, weft_sparse_scale, weft_sparse_filter, &
    weft_sparse_norm, weft_sparse_trace, weft_sparse_largest, weft_sparse_gershgorin, &
    weft_sparse_dot, weft_sparse_add_to_diagonal, weft_sparse_add, weft_sparse_multiply, &
    weft_sparse_multiply_into, weft_sparse_multiply_dense, weft_sparse_from_dense, &
    weft_sparse_to_dense, weft_sparse_divide
  use weft_files, only: weft_file_check_name, weft_file_inspect, weft_file_digits, &
    weft_matrix_load, weft_matrix_save, weft_sparse_load, weft_sparse_save, &
    weft_file_inspect_as, weft_matrix_load_as, weft_matrix_save_as, weft_sparse_load_as, &
    weft_sparse_save_as, weft_file_left_out
  use weft_plans, only: weft_plan_create, weft_plan_free, weft_plan_set, weft_plan_operand, &
    weft_plan_view, weft_plan_view_as, weft_plan_multiply, weft_plan_update_rank_2k, &
    weft_plan_copy, weft_plan_multiply_in_place, weft_plan_solve, weft_plan_apply_solver, &
    weft_plan_read, weft_plan_split, weft_plan_seconds
  use weft_typed_float32
  use weft_typed_float64
  use weft_typed_complex64
  use weft_typed_complex128
  implicit none
end module
