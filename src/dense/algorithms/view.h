/* A rectangle of a matrix, as an algorithm sees it.
 *
 * A view may be transposed, and it may count its rows and columns from the end. The first turns a
 * product on the right into one on the left, and either turns an upper triangle into a lower one.
 * So each algorithm is written for one case, and nothing moves for the others. */
#pragma once

#include "dense/matrix.h"
#include "dense/plan/schedule.h"

typedef enum { NO_MATRIX, FIRST_OPERAND, TEMPORARY = FIRST_OPERAND + OPERANDS } MatrixName;

/* The grids are those of the operands, and one that has all of C's ranks in a row. */
enum { FLAT_GRID = OPERANDS };

/* The fields describe what is stored. The functions count rows and columns as they are seen. */
typedef struct {
    MatrixName matrix;
    int grid;
    Dimension dimensions[2]; /* of the whole matrix */
    int64_t offset;          /* of a temporary, in the workspace */
    Range ranges[2];
    weft_structure structure;
    Band band; /* counted from the rectangle's first element */
    weft_op op;
    bool is_reversed;
} View;

/* The stored dimension that is seen as this one. */
static inline int view_stored(const View *view, int d) {
    return view->op == WEFT_OP_N ? d : !d;
}

static inline int64_t view_extent(View view, int d) {
    return range_length(view.ranges[view_stored(&view, d)]);
}

static inline Range view_all(View view, int d) {
    return (Range){0, view_extent(view, d)};
}

static inline bool view_is_empty(View view) {
    return view_extent(view, ROWS) == 0 || view_extent(view, COLUMNS) == 0;
}

/* Who owns its rows or columns, in their stored order. */
Dimension view_dimension(View view, int d);

/* It has its part of the band, and is general if that covers it. */
View view_part(View view, Range rows, Range columns);

/* X^T or X^H. A view that has one of these cannot be given the other. */
static inline View view_op(weft_op op, View view) {
    view.op = view.op == op ? WEFT_OP_N : op == WEFT_OP_N ? view.op : op;
    return view;
}

static inline View view_adjoint(View view) {
    return view_op(WEFT_OP_C, view);
}

static inline View view_reversed(View view) {
    view.is_reversed = !view.is_reversed;
    return view;
}

static inline bool view_is_lower(View view) {
    return (band_is_lower(&view.band) == (view.op == WEFT_OP_N)) != view.is_reversed;
}

/* Of a triangle and its adjoint, the one that is upper. */
static inline View view_upper(View view) {
    return view_is_lower(view) ? view_adjoint(view) : view;
}

static inline View view_with_band(View view, Band band) {
    view.band = band;
    return view;
}

/* The stored triangle alone, with its diagonal as it is stored. */
View view_as_triangle(View view);

bool views_overlap(const View *first, const View *second);
bool views_are_same(const View *first, const View *second);

/* The diagonal blocks of a triangle that is cut in two, and the block off its diagonal. */
typedef struct {
    Range first, second;
    View x11, x12, x21, x22;
} Blocks;

Blocks view_split(View x, int64_t cut);

/* A dimension that every rank has whole. */
Dimension dimension_replicated(int64_t extent);

/* One that lies whole where another has its first index. */
Dimension dimension_on_source(const Dimension *other, int64_t extent);

static inline bool dimension_has_one_owner(const Dimension *dimension) {
    return dimension->axis.first >= dimension->axis.extent;
}
