/* A block-cyclic matrix: its distribution, and this rank's part of it. */
#pragma once

#include "context/context.h"

struct weft_matrix {
    const weft_grid *grid;
    weft_type type;
    weft_layout layout; /* as the caller gave it */
    Distribution distribution;
    int parts[2];     /* this rank's; -1 outside the grid */
    int64_t local[2]; /* its rows and columns */
    char *data;
    int64_t stride;
    int64_t owned_bytes; /* 0 if the memory is someone else's */
    bool is_on_device;   /* the same on every rank */
    void *buffer;        /* in which the data then lies, as for address_of */
    weft_structure structure;
    Band band; /* what is stored */
};

static inline int64_t matrix_extent(const weft_matrix *matrix, int dimension) {
    return matrix->distribution.dimensions[dimension].axis.extent;
}

static inline bool matrix_is_empty_here(const weft_matrix *matrix) {
    return matrix->local[ROWS] == 0 || matrix->local[COLUMNS] == 0;
}

/* Both exist, and the structure is not `lacking`, which only the other kind of matrix has. */
weft_status structure_check_choice(weft_structure structure, weft_triangle triangle,
                                   weft_structure lacking, const char *kind);

static inline bool structure_has_mirror(weft_structure structure) {
    return structure == WEFT_SYMMETRIC || structure == WEFT_HERMITIAN ||
           structure == WEFT_ANTISYMMETRIC;
}

/* Whether only the rows, or only the columns, of a matrix can be scaled. */
weft_status structure_check_scaling(weft_structure structure, int dimension, bool has_factors);

Band structure_band(weft_structure structure, weft_type type, bool is_lower);

/* Describes a general matrix with any dimensions. Its stride is the same on every rank. */
void matrix_lay_out(const weft_grid *grid, weft_type type, const Dimension dimensions[2],
                    weft_matrix *matrix);

/* The bytes that its largest part needs. */
int64_t matrix_largest_bytes(weft_type type, const Dimension dimensions[2]);

/* Cuts it down to a rectangle inside it. Of the layout, only the extents follow. */
void matrix_narrow(weft_matrix *matrix, const Range ranges[2]);

/* A view, held by value. It must lie inside the parent, and is general. */
weft_matrix matrix_part(const weft_matrix *parent, int64_t row, int64_t column, int64_t rows,
                        int64_t columns);

/* Equal on all ranks for the same matrix. */
uint64_t matrix_signature(const weft_matrix *matrix);

/* The bytes on the rank of the grid that holds the fewest. */
int64_t matrix_smallest_bytes(const weft_matrix *matrix);
