"""The C interface in ctypes's terms."""

from ctypes import CFUNCTYPE, POINTER, Structure
from ctypes import c_char_p as Text
from ctypes import c_double as Double
from ctypes import c_int as Int
from ctypes import c_int64 as Long
from ctypes import c_void_p as Address
from typing import Any


class Scalar(Structure):
    _fields_ = [("real", Double), ("imaginary", Double)]


class Device(Structure):
    _fields_ = [("backend", Int), ("number", Int), ("name", Text), ("pci_address", Text),
                ("memory_bytes", Long), ("has_float64", Int), ("is_processor", Int)]


class Layout(Structure):
    _fields_ = [("rows", Long), ("columns", Long), ("block_rows", Long), ("block_columns", Long),
                ("first_rows", Long), ("first_columns", Long), ("source_row", Int),
                ("source_column", Int)]


class Blocking(Structure):
    _fields_ = [("count", Int), ("sizes", Address), ("owners", Address)]


class Block(Structure):
    _fields_ = [("row", Int), ("column", Int), ("rows", Int), ("columns", Int), ("first_row", Long),
                ("first_column", Long), ("values", Address), ("cursor", Int * 2)]


class Event(Structure):
    _fields_ = [("kind", Int), ("start", Long), ("nanoseconds", Long), ("m", Long), ("n", Long),
                ("k", Long), ("flops", Long), ("peer", Long), ("bytes", Long)]


Observer = CFUNCTYPE(None, POINTER(Event), Address)
Provider = CFUNCTYPE(Int, Address, Long, Address, Address, Address)

# The result, and then the parameters. An MPI_Comm has no one form, so that weft_context_create is
# reached as weft_context_create_fortran.
SIGNATURES: "dict[str, tuple[Any, ...]]" = {
    "weft_error_message": (Text,),
    "weft_type_size": (Int, Int),
    "weft_type_name": (Text, Int),
    "weft_context_create_fortran": (Int, Int, Address),
    "weft_context_free": (None, Address),
    "weft_context_trim": (None, Address),
    "weft_algorithm_name": (Text, Int),
    "weft_context_set": (Int, Address, Int, Long),
    "weft_context_get": (Long, Address, Int),
    "weft_default_memory_limit": (Long, Long),
    "weft_parse_bytes": (Int, Text, Address),
    "weft_node": (Long, Address, Int),
    "weft_about": (Text, Int),
    "weft_blas_gemm": (Int, Int, Int, Int, Long, Long, Long, Scalar, Address, Long, Address, Long,
                       Scalar, Address, Long),
    "weft_blas_set_threads": (Int, Int),
    "weft_blas_most_callers": (Int,),
    "weft_backend_name": (Text, Int),
    "weft_offload_name": (Text, Int),
    "weft_transport_name": (Text, Int),
    "weft_device_count": (Int, Int, Address),
    "weft_device_describe": (Int, Int, Int, Address),
    "weft_context_use": (Int, Address, Int, Int),
    "weft_context_backend": (Int, Address),
    "weft_context_device": (Address, Address),
    "weft_context_native": (Int, Address, Address),
    "weft_grid_create": (Int, Address, Int, Int, Int, Address),
    "weft_grid_create_mapped": (Int, Address, Int, Int, Address, Address),
    "weft_grid_create_from_positions": (Int, Address, Int, Int, Address),
    "weft_grid_free": (None, Address),
    "weft_grid_position": (None, Address, Address, Address),
    "weft_grid_choose": (Int, Int, Int, Int, Long, Long, Long, Address, Address),
    "weft_local_shape": (Int, Address, Address, Address, Address),
    "weft_matrix_create": (Int, Address, Int, Address, Address),
    "weft_matrix_wrap": (Int, Address, Int, Address, Address, Long, Address),
    "weft_matrix_wrap_descriptor": (Int, Address, Int, Address, Address, Address),
    "weft_matrix_create_on_device": (Int, Address, Int, Address, Address),
    "weft_matrix_wrap_on_device": (Int, Address, Int, Address, Address, Long, Long, Address),
    "weft_matrix_view": (Int, Address, Long, Long, Long, Long, Address),
    "weft_structure_name": (Text, Int),
    "weft_matrix_view_as": (Int, Address, Int, Int, Address),
    "weft_matrix_free": (None, Address),
    "weft_matrix_type": (Int, Address),
    "weft_matrix_layout": (Layout, Address),
    "weft_matrix_is_on_device": (Int, Address),
    "weft_matrix_data": (Address, Address),
    "weft_matrix_buffer": (Address, Address, Address),
    "weft_matrix_stride": (Long, Address),
    "weft_matrix_local_rows": (Long, Address),
    "weft_matrix_local_columns": (Long, Address),
    "weft_matrix_overlaps": (Int, Address, Address),
    "weft_matrix_global_row": (Long, Address, Long),
    "weft_matrix_global_column": (Long, Address, Long),
    "weft_multiply": (Int, Address, Int, Int, Scalar, Address, Address, Scalar, Address),
    "weft_copy": (Int, Address, Int, Scalar, Address, Scalar, Address),
    "weft_update_rank_2k": (Int, Address, Int, Int, Scalar, Address, Address, Scalar, Address),
    "weft_multiply_in_place": (Int, Address, Int, Int, Scalar, Address, Address),
    "weft_solve": (Int, Address, Int, Int, Scalar, Address, Address),
    "weft_fill_other_triangle": (Int, Address, Address),
    "weft_apply_solver": (Int, Address, Int, Address, Address, Address),
    "weft_sparse_create": (Int, Address, Int, Address, Address, Address),
    "weft_sparse_create_like": (Int, Address, Address),
    "weft_sparse_free": (None, Address),
    "weft_sparse_balance": (Int, Int, Address, Int, Address),
    "weft_sparse_grid": (Address, Address),
    "weft_sparse_type": (Int, Address),
    "weft_sparse_rows": (Long, Address),
    "weft_sparse_columns": (Long, Address),
    "weft_sparse_row_blocking": (Blocking, Address),
    "weft_sparse_column_blocking": (Blocking, Address),
    "weft_sparse_owner": (Int, Address, Int, Int),
    "weft_sparse_put": (Int, Address, Int, Int, Address),
    "weft_sparse_reserve": (Int, Address, Long, Address, Address),
    "weft_sparse_borrow": (Int, Address, Int, Int, Address),
    "weft_sparse_get": (Address, Address, Int, Int),
    "weft_sparse_next": (Int, Address, Address),
    "weft_sparse_local_blocks": (Long, Address),
    "weft_sparse_clear": (None, Address),
    "weft_sparse_scale": (Int, Address, Scalar),
    "weft_sparse_divide": (Int, Address, Scalar),
    "weft_sparse_filter": (None, Address, Double),
    "weft_sparse_norm": (Double, Address),
    "weft_sparse_trace": (Scalar, Address),
    "weft_sparse_largest": (Double, Address),
    "weft_sparse_gershgorin": (Int, Address, Address),
    "weft_sparse_dot": (Int, Address, Address, Address),
    "weft_sparse_get_diagonal": (Int, Address, Address),
    "weft_sparse_set_diagonal": (Int, Address, Address),
    "weft_sparse_add_to_diagonal": (Int, Address, Scalar),
    "weft_sparse_scale_rows": (Int, Address, Address),
    "weft_sparse_scale_columns": (Int, Address, Address),
    "weft_sparse_add": (Int, Address, Int, Scalar, Address, Scalar, Address),
    "weft_sparse_multiply": (Int, Address, Int, Int, Scalar, Address, Address, Scalar, Address,
                             Double, Int),
    "weft_sparse_multiply_into": (Int, Address, Int, Int, Scalar, Address, Address, Scalar, Address,
                                  Double, Int, Address, Address),
    "weft_sparse_multiply_dense": (Int, Address, Int, Scalar, Address, Address, Scalar, Address),
    "weft_sparse_from_dense": (Int, Address, Address),
    "weft_sparse_to_dense": (Int, Address, Address),
    "weft_file_check_name": (Int, Text),
    "weft_file_inspect": (Int, Address, Text, Address, Address, Address),
    "weft_file_digits": (Int, Address, Text, Address),
    "weft_matrix_load": (Int, Address, Text),
    "weft_matrix_save": (Int, Address, Text),
    "weft_sparse_load": (Int, Address, Text),
    "weft_sparse_save": (Int, Address, Text),
    "weft_file_inspect_as": (Int, Address, Text, Int, Address, Address, Address),
    "weft_matrix_load_as": (Int, Address, Text, Int),
    "weft_matrix_save_as": (Int, Address, Text, Int),
    "weft_sparse_load_as": (Int, Address, Text, Int),
    "weft_sparse_save_as": (Int, Address, Text, Int),
    "weft_file_left_out": (Text,),
    "weft_counter_read": (Long, Address, Int),
    "weft_counters_reset": (None, Address),
    "weft_shape_count": (Int, Address),
    "weft_shape_read": (Long, Address, Int, Int),
    "weft_context_observe": (None, Address, Address, Address),
    "weft_plan_create": (Int, Int, Int, Address),
    "weft_plan_free": (None, Address),
    "weft_plan_set": (Int, Address, Int, Long),
    "weft_plan_operand": (Int, Address, Int, Int, Int, Int, Int, Address),
    "weft_plan_view": (Int, Address, Int, Long, Long, Long, Long),
    "weft_plan_view_as": (Int, Address, Int, Int, Int),
    "weft_plan_multiply": (Int, Address, Int, Int, Scalar),
    "weft_plan_update_rank_2k": (Int, Address, Int, Int, Scalar),
    "weft_plan_copy": (Int, Address, Int, Scalar),
    "weft_plan_multiply_in_place": (Int, Address, Int, Int, Scalar, Int),
    "weft_plan_solve": (Int, Address, Int, Int, Scalar, Int),
    "weft_plan_apply_solver": (Int, Address, Int, Int),
    "weft_plan_read": (Long, Address, Int, Int),
    "weft_plan_split": (None, Address, Address, Address, Address),
    "weft_plan_seconds": (Double, Address),
}
