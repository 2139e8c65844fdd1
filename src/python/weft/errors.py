"""An exception for each status. Each is also the built-in one that Python would raise."""

from numpy.linalg import LinAlgError

from .constants import Status


class Error(Exception):
    """A failure that the C library reports."""


class ArgumentError(Error, ValueError):
    """A wrong argument or WEFT_ environment variable."""


class OutOfMemoryError(Error, MemoryError):
    """An allocation failed, or the memory limit is too small."""


class ReadError(Error, OSError):
    """A file is missing, damaged, or does not fit the matrix."""


class WriteError(Error, OSError):
    """A file could not be written."""


class UnavailableError(Error, RuntimeError):
    """This machine or build lacks what was asked for."""


class DeviceError(Error, RuntimeError):
    """A device, its driver or its compiler reported an error."""


class PivotError(Error, LinAlgError):
    """A matrix is not positive definite, or is singular, from the row `index` on."""

    index = -1


BY_STATUS: "dict[int, type[Error]]" = {
    Status.ERROR_ARGUMENT: ArgumentError, Status.ERROR_MEMORY: OutOfMemoryError,
    Status.ERROR_READ: ReadError, Status.ERROR_WRITE: WriteError,
    Status.ERROR_UNAVAILABLE: UnavailableError, Status.ERROR_DEVICE: DeviceError,
    Status.ERROR_PIVOT: PivotError}
