! The enumerators and limits of weft.h and weft_plan.h, which say what they mean.
module weft_constants
  use, intrinsic :: iso_c_binding, only: c_int64_t
  implicit none
  private :: c_int64_t

  integer, parameter :: WEFT_VERSION_MAJOR = 0, WEFT_VERSION_MINOR = 2, WEFT_VERSION_PATCH = 0
  integer, parameter :: WEFT_DEFAULT_DEVICE = -1
  integer, parameter :: WEFT_REPLICATED = -1
  integer(c_int64_t), parameter :: WEFT_MAX_EXTENT = 2_c_int64_t**40
  integer, parameter :: WEFT_MAX_BLOCK = 32768
  integer, parameter :: WEFT_RETAIN_SPARSITY = 1
  integer, parameter :: WEFT_PLAN_MAX_RANKS = 2**20

  ! weft_status
  integer, parameter :: WEFT_OK = 0, WEFT_ERROR_ARGUMENT = 1, WEFT_ERROR_MEMORY = 2, &
    WEFT_ERROR_READ = 3, WEFT_ERROR_WRITE = 4, WEFT_ERROR_UNAVAILABLE = 5, WEFT_ERROR_DEVICE = 6, &
    WEFT_ERROR_PIVOT = 7

  ! weft_type
  integer, parameter :: WEFT_FLOAT32 = 0, WEFT_FLOAT64 = 1, WEFT_COMPLEX64 = 2, &
    WEFT_COMPLEX128 = 3

  ! weft_op
  character, parameter :: WEFT_OP_N = 'N', WEFT_OP_T = 'T', WEFT_OP_C = 'C'

  ! weft_algorithm
  integer, parameter :: WEFT_ALGORITHM_AUTO = 0, WEFT_ALGORITHM_STATIONARY_A = 1, &
    WEFT_ALGORITHM_STATIONARY_B = 2, WEFT_ALGORITHM_STATIONARY_C = 3, WEFT_ALGORITHM_LAYERED = 4

  ! weft_option
  integer, parameter :: WEFT_OPTION_ALGORITHM = 0, WEFT_OPTION_MEMORY_LIMIT = 1, &
    WEFT_OPTION_THREADS = 2, WEFT_OPTION_SHARED_MEMORY = 3, WEFT_OPTION_CROSS_CHECK = 4, &
    WEFT_OPTION_LAYERS = 5, WEFT_OPTION_DEVICE_MEMORY = 6, WEFT_OPTION_OFFLOAD = 7, &
    WEFT_OPTION_DEVICE_VERBOSE = 8, WEFT_OPTION_COMPLEX_PRODUCTS = 9, WEFT_OPTION_TRANSPORT = 10

  ! weft_node_fact
  integer, parameter :: WEFT_NODE_LEADER = 0, WEFT_NODE_RANKS = 1, WEFT_NODE_CORES = 2, &
    WEFT_NODE_FREE_BYTES = 3

  ! weft_topic
  integer, parameter :: WEFT_ABOUT_VERSION = 0, WEFT_ABOUT_BLAS = 1, WEFT_ABOUT_BLAS_CORE = 2, &
    WEFT_ABOUT_SIMD = 3, WEFT_ABOUT_CPU = 4, WEFT_ABOUT_BLAS_FILE = 5

  ! weft_backend
  integer, parameter :: WEFT_BACKEND_CPU = 0, WEFT_BACKEND_CUDA = 1, WEFT_BACKEND_OPENCL = 2, &
    WEFT_BACKEND_AUTO = 3

  ! weft_offload
  integer, parameter :: WEFT_OFFLOAD_AUTO = 0, WEFT_OFFLOAD_ALL = 1

  ! weft_transport
  integer, parameter :: WEFT_TRANSPORT_HOST = 0, WEFT_TRANSPORT_MPI = 1, WEFT_TRANSPORT_NCCL = 2

  ! weft_order
  integer, parameter :: WEFT_ROW_MAJOR = 0, WEFT_COLUMN_MAJOR = 1

  ! weft_structure
  integer, parameter :: WEFT_GENERAL = 0, WEFT_SYMMETRIC = 1, WEFT_HERMITIAN = 2, &
    WEFT_TRIANGULAR = 3, WEFT_UNIT_TRIANGULAR = 4

  ! weft_triangle
  character, parameter :: WEFT_LOWER = 'L', WEFT_UPPER = 'U'

  ! weft_side
  character, parameter :: WEFT_LEFT = 'L', WEFT_RIGHT = 'R'

  ! weft_solver
  integer, parameter :: WEFT_CHOLESKY = 0, WEFT_CHOLESKY_SOLVE = 1, WEFT_CHOLESKY_INVERT = 2, &
    WEFT_INVERT_TRIANGLE = 3, WEFT_SQUARE_TRIANGLE = 4, WEFT_REDUCE_BY_INVERSE = 5, &
    WEFT_REDUCE_BY_FACTOR = 6, WEFT_INVERT_DEFINITE = 7

  ! weft_file_flag
  integer, parameter :: WEFT_FILE_HEADER = 1, WEFT_FILE_NO_HEADER = 2, WEFT_FILE_INDEX = 4, &
    WEFT_FILE_NO_INDEX = 8, WEFT_FILE_DECIMAL_POINT = 16, WEFT_FILE_DECIMAL_COMMA = 32, &
    WEFT_FILE_TABLE = 64, WEFT_FILE_BY_ROWS = 128, WEFT_FILE_LAWRITE = 256, &
    WEFT_FILE_COMPLEX = 512, WEFT_FILE_EMPTY_NAN = 1024, WEFT_FILE_EMPTY_SKIP = 2048, &
    WEFT_FILE_SKIP_ROW = 16384

  ! weft_counter
  integer, parameter :: WEFT_COUNTER_GEMM_CALLS = 0, WEFT_COUNTER_FLOPS = 1, &
    WEFT_COUNTER_EXECUTED_FLOPS = 2, WEFT_COUNTER_DEVICE_FLOPS = 3, &
    WEFT_COUNTER_GEMM_NANOSECONDS = 4, WEFT_COUNTER_COPY_NANOSECONDS = 5, &
    WEFT_COUNTER_WAIT_NANOSECONDS = 6, WEFT_COUNTER_MESSAGES_SENT = 7, &
    WEFT_COUNTER_BYTES_SENT = 8, WEFT_COUNTER_BYTES_RECEIVED = 9, &
    WEFT_COUNTER_WORKSPACE_BYTES = 10, WEFT_COUNTER_ALGORITHM = 11, WEFT_COUNTER_CLASSES = 12, &
    WEFT_COUNTER_STEPS = 13, WEFT_COUNTER_LAYERS = 14

  ! weft_shape_counter
  integer, parameter :: WEFT_SHAPE_M = 0, WEFT_SHAPE_N = 1, WEFT_SHAPE_K = 2, &
    WEFT_SHAPE_PRODUCTS = 3, WEFT_SHAPE_FLOPS = 4, WEFT_SHAPE_FILTERED = 5, &
    WEFT_SHAPE_UNIFORM = 6, WEFT_SHAPE_ON_KERNEL = 7, WEFT_SHAPE_ON_BLAS = 8, &
    WEFT_SHAPE_ON_DEVICE = 9

  ! weft_event_kind
  integer, parameter :: WEFT_EVENT_GEMM = 0, WEFT_EVENT_COPY = 1, WEFT_EVENT_WAIT = 2, &
    WEFT_EVENT_PACK = 3, WEFT_EVENT_UNPACK = 4, WEFT_EVENT_SEND = 5, WEFT_EVENT_RECEIVE = 6, &
    WEFT_EVENT_STACKS = 7

  ! weft_operand
  integer, parameter :: WEFT_OPERAND_A = 0, WEFT_OPERAND_B = 1, WEFT_OPERAND_C = 2
end module
