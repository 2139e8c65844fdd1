#include "dense/algorithms/view.h"

Dimension view_dimension(View view, int d) {
    const int stored = view_stored(&view, d);
    const Dimension *whole = &view.dimensions[stored];
    const Range range = view.ranges[stored];
    return (Dimension){axis_slice(&whole->axis, range.begin, range_length(range)), whole->mapping};
}

View view_part(View view, Range rows, Range columns) {
    Range inner[2];
    for (int d = ROWS; d <= COLUMNS; d++) {
        const Range seen = view_stored(&view, d) == ROWS ? rows : columns;
        Range *range = &view.ranges[d];
        const int64_t extent = range_length(*range);
        inner[d] = view.is_reversed ? (Range){extent - seen.end, extent - seen.begin} : seen;
        *range = (Range){range->begin + inner[d].begin, range->begin + inner[d].end};
    }
    if (view.band.is_partial && band_covers(&view.band, inner)) {
        view.structure = WEFT_GENERAL;
        return view_with_band(view, (Band){0});
    }
    return view_with_band(view, band_from(&view.band, inner[ROWS].begin, inner[COLUMNS].begin));
}

View view_as_triangle(View view) {
    view.structure = view.band.is_partial ? WEFT_TRIANGULAR : WEFT_GENERAL;
    return view_with_band(view, band_as_stored(&view.band));
}

static bool have_one_matrix(const View *first, const View *second) {
    return first->matrix == second->matrix && first->offset == second->offset &&
           first->matrix != NO_MATRIX;
}

bool views_overlap(const View *first, const View *second) {
    return have_one_matrix(first, second) &&
           range_length(range_intersection(first->ranges[ROWS], second->ranges[ROWS])) > 0 &&
           range_length(range_intersection(first->ranges[COLUMNS], second->ranges[COLUMNS])) > 0;
}

bool views_are_same(const View *first, const View *second) {
    const Range *a = first->ranges;
    const Range *b = second->ranges;
    return have_one_matrix(first, second) && a[ROWS].begin == b[ROWS].begin &&
           a[ROWS].end == b[ROWS].end && a[COLUMNS].begin == b[COLUMNS].begin &&
           a[COLUMNS].end == b[COLUMNS].end;
}

Blocks view_split(View x, int64_t cut) {
    const Range first = {0, cut};
    const Range second = {cut, view_extent(x, ROWS)};
    return (Blocks){first,
                    second,
                    view_part(x, first, first),
                    view_part(x, first, second),
                    view_part(x, second, first),
                    view_part(x, second, second)};
}

Dimension dimension_replicated(int64_t extent) {
    return (Dimension){axis_make(extent, extent, extent, 0, 1), REPLICATED};
}

Dimension dimension_on_source(const Dimension *other, int64_t extent) {
    return (Dimension){axis_make(extent, extent, extent, other->axis.source, other->axis.parts),
                       other->mapping};
}
