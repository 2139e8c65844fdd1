"""The enumerators and limits of weft.h and weft_plan.h, which say what they mean."""

from enum import IntEnum

VERSION_MAJOR = 0
VERSION_MINOR = 2
VERSION_PATCH = 0
DEFAULT_DEVICE = -1
REPLICATED = -1
MAX_EXTENT = 1 << 40
MAX_BLOCK = 32768
RETAIN_SPARSITY = 1
PLAN_MAX_RANKS = 1 << 20


class Status(IntEnum):
    OK = 0
    ERROR_ARGUMENT = 1
    ERROR_MEMORY = 2
    ERROR_READ = 3
    ERROR_WRITE = 4
    ERROR_UNAVAILABLE = 5
    ERROR_DEVICE = 6
    ERROR_PIVOT = 7


class Type(IntEnum):
    FLOAT32 = 0
    FLOAT64 = 1
    COMPLEX64 = 2
    COMPLEX128 = 3


class Op(IntEnum):
    N = ord("N")
    T = ord("T")
    C = ord("C")


class Algorithm(IntEnum):
    AUTO = 0
    STATIONARY_A = 1
    STATIONARY_B = 2
    STATIONARY_C = 3
    LAYERED = 4


class Option(IntEnum):
    ALGORITHM = 0
    MEMORY_LIMIT = 1
    THREADS = 2
    SHARED_MEMORY = 3
    CROSS_CHECK = 4
    LAYERS = 5
    DEVICE_MEMORY = 6
    OFFLOAD = 7
    DEVICE_VERBOSE = 8
    COMPLEX_PRODUCTS = 9
    TRANSPORT = 10


class NodeFact(IntEnum):
    LEADER = 0
    RANKS = 1
    CORES = 2
    FREE_BYTES = 3


class Topic(IntEnum):
    VERSION = 0
    BLAS = 1
    BLAS_CORE = 2
    SIMD = 3
    CPU = 4
    BLAS_FILE = 5


class Backend(IntEnum):
    CPU = 0
    CUDA = 1
    OPENCL = 2
    AUTO = 3


class Offload(IntEnum):
    AUTO = 0
    ALL = 1


class Transport(IntEnum):
    HOST = 0
    MPI = 1
    NCCL = 2


class Order(IntEnum):
    ROW_MAJOR = 0
    COLUMN_MAJOR = 1


class Structure(IntEnum):
    GENERAL = 0
    SYMMETRIC = 1
    HERMITIAN = 2
    TRIANGULAR = 3
    UNIT_TRIANGULAR = 4


class Triangle(IntEnum):
    LOWER = ord("L")
    UPPER = ord("U")


class Side(IntEnum):
    LEFT = ord("L")
    RIGHT = ord("R")


class Solver(IntEnum):
    CHOLESKY = 0
    CHOLESKY_SOLVE = 1
    CHOLESKY_INVERT = 2
    INVERT_TRIANGLE = 3
    SQUARE_TRIANGLE = 4
    REDUCE_BY_INVERSE = 5
    REDUCE_BY_FACTOR = 6
    INVERT_DEFINITE = 7


class FileFlag(IntEnum):
    HEADER = 1
    NO_HEADER = 2
    INDEX = 4
    NO_INDEX = 8
    DECIMAL_POINT = 16
    DECIMAL_COMMA = 32
    TABLE = 64
    BY_ROWS = 128
    LAWRITE = 256
    COMPLEX = 512
    EMPTY_NAN = 1024
    EMPTY_SKIP = 2048
    SKIP_ROW = 16384


class Counter(IntEnum):
    GEMM_CALLS = 0
    FLOPS = 1
    EXECUTED_FLOPS = 2
    DEVICE_FLOPS = 3
    GEMM_NANOSECONDS = 4
    COPY_NANOSECONDS = 5
    WAIT_NANOSECONDS = 6
    MESSAGES_SENT = 7
    BYTES_SENT = 8
    BYTES_RECEIVED = 9
    WORKSPACE_BYTES = 10
    ALGORITHM = 11
    CLASSES = 12
    STEPS = 13
    LAYERS = 14


class ShapeCounter(IntEnum):
    M = 0
    N = 1
    K = 2
    PRODUCTS = 3
    FLOPS = 4
    FILTERED = 5
    UNIFORM = 6
    ON_KERNEL = 7
    ON_BLAS = 8
    ON_DEVICE = 9


class EventKind(IntEnum):
    GEMM = 0
    COPY = 1
    WAIT = 2
    PACK = 3
    UNPACK = 4
    SEND = 5
    RECEIVE = 6
    STACKS = 7


class Operand(IntEnum):
    A = 0
    B = 1
    C = 2
