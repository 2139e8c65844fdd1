/* For a build without HDF5. */
#include "base/status.h"
#include "io/hdf5/hdf5.h"

static weft_status refuse(const char *path) {
    return FAIL(
        WEFT_ERROR_UNAVAILABLE,
        "%s: this Weft was built without HDF5; install it, and configure with -DWEFT_HDF5=ON",
        path);
}

weft_status hdf5_read_header(const char *path, Hdf5Matrix *matrix, ArrayFile *array) {
    (void)matrix, (void)array;
    return refuse(path);
}

weft_status hdf5_read(AnyMatrix target, const char *path, const Hdf5Matrix *matrix) {
    (void)target, (void)matrix;
    return refuse(path);
}

weft_status hdf5_save(AnyMatrix source, const char *path) {
    (void)source;
    return refuse(path);
}
