/* Matrices in HDF5. A dense one is a dataset, and a sparse one a group of three, as AnnData and
 * MATLAB write them. A path is a file's, perhaps followed by a colon and a dataset's. */
#pragma once

#include "io/array.h"

#include <string.h>

enum { HDF5_NAME_BYTES = 1024 };

typedef struct {
    char name[HDF5_NAME_BYTES];
    int block; /* that suits a sparse one; 0 if it is dense */
} Hdf5Matrix;

/* Of the part of a path that names the file. */
static inline size_t hdf5_file_name_length(const char *path) {
    static const char *const endings[] = {".h5:", ".hdf5:", ".mat:"};
    size_t length = strlen(path);
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++) {
        const char *found = strcasestr(path, endings[i]);
        length = found && found < path + length ? (size_t)(found - path) + strlen(endings[i]) - 1
                                                : length;
    }
    return length;
}

/* On one rank. */
weft_status hdf5_read_header(const char *path, Hdf5Matrix *matrix, ArrayFile *array);

/* Collective, after that. */
weft_status hdf5_read(AnyMatrix target, const char *path, const Hdf5Matrix *matrix);

/* Collective. */
weft_status hdf5_save(AnyMatrix source, const char *path);
