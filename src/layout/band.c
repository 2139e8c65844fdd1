#include "layout/band.h"

#include "base/integers.h"

/* Beyond any diagonal of any view. */
#define FAR ((int64_t)1 << 50)

/* Cuts at multiples of this keep vectors and BLAS's register tiles full. */
enum { CUT_MULTIPLE = 16 };

Band band_triangle(bool is_lower, Diagonal diagonal) {
    return (Band){true, diagonal, is_lower ? 0 : -FAR, is_lower ? FAR : 0, 0};
}

Band band_diagonal(const Band *triangle) {
    return (Band){true, triangle->diagonal, triangle->middle, triangle->middle, triangle->middle};
}

Band band_as_stored(const Band *triangle) {
    Band stored = *triangle;
    stored.diagonal = DIAGONAL_AS_STORED;
    return stored;
}

Band band_without_diagonal(const Band *triangle) {
    Band strict = band_as_stored(triangle);
    strict.least += strict.least == strict.middle;
    strict.most -= strict.most == strict.middle;
    return strict;
}

Band band_complement(const Band *triangle) {
    return band_is_lower(triangle)
               ? (Band){true, .least = -FAR, .most = triangle->least - 1, triangle->middle}
               : (Band){true, .least = triangle->most + 1, .most = FAR, triangle->middle};
}

Band band_transposed(const Band *band) {
    return (Band){band->is_partial, band->diagonal, -band->most, -band->least, -band->middle};
}

Band band_from(const Band *band, int64_t row, int64_t column) {
    const int64_t shift = band->is_partial ? row - column : 0;
    return (Band){band->is_partial, band->diagonal, band->least - shift, band->most - shift,
                  band->middle - shift};
}

Band band_intersection(const Band *first, const Band *second) {
    if (!first->is_partial || !second->is_partial) {
        return first->is_partial ? *first : band_as_stored(second);
    }
    return (Band){true, first->diagonal, larger(first->least, second->least),
                  smaller(first->most, second->most), first->middle};
}

Range band_across(const Band *band, int dimension, int64_t other_index) {
    if (!band->is_partial) {
        return (Range){0, FAR};
    }
    return dimension == ROWS ? (Range){other_index + band->least, other_index + band->most + 1}
                             : (Range){other_index - band->most, other_index - band->least + 1};
}

bool band_trim(const Band *band, Range ranges[2]) {
    for (int d = ROWS; d <= COLUMNS && band->is_partial; d++) {
        ranges[d] =
            range_intersection(ranges[d], (Range){band_across(band, d, ranges[!d].begin).begin,
                                                  band_across(band, d, ranges[!d].end - 1).end});
    }
    return band->least <= band->most && range_length(ranges[ROWS]) > 0 &&
           range_length(ranges[COLUMNS]) > 0;
}

/* The rows that are covered in all of a rectangle's columns, or the other way round. */
static Range covered_range(const Band *band, const Range ranges[2], int d) {
    const Band plain = band->diagonal == DIAGONAL_AS_STORED ? *band : band_without_diagonal(band);
    return range_intersection(ranges[d], (Range){band_across(&plain, d, ranges[!d].end - 1).begin,
                                                 band_across(&plain, d, ranges[!d].begin).end});
}

bool band_covers(const Band *band, const Range ranges[2]) {
    return range_length(covered_range(band, ranges, ROWS)) == range_length(ranges[ROWS]);
}

/* What is covered comes off in one piece, unless it is a sliver. What then remains is a triangle,
 * whose halves leave a square between them. */
int64_t band_choose_cut(const Band *band, const Range ranges[2], int *dimension) {
    *dimension = range_length(ranges[ROWS]) > range_length(ranges[COLUMNS]) ? ROWS : COLUMNS;
    const Range longer = ranges[*dimension];
    const Range covered = covered_range(band, ranges, *dimension);
    int64_t cut = longer.begin + range_length(longer) / 2;
    if (range_length(covered) >= 2L * CUT_MULTIPLE) {
        cut = covered.begin > longer.begin ? covered.begin + CUT_MULTIPLE - 1 : covered.end;
    }
    const int64_t aligned = cut / CUT_MULTIPLE * CUT_MULTIPLE;
    return aligned > longer.begin ? aligned : cut;
}

/* The elements above a diagonal: those with row < column + offset. */
typedef struct {
    const Axis (*axes)[2];
    const Overlap *overlaps;
    int64_t offset;
} Above;

static int64_t count_in(const Above *above, int d, int64_t begin, int64_t end) {
    return overlap_count_in(above->axes[d], &above->overlaps[d], (Range){begin, end});
}

/* Follows the diagonal through some columns, from one edge of a block to the next. */
static double count_by_blocks(const Above *above, Range columns) {
    const int64_t shifts[2] = {[ROWS] = above->offset};
    Range next[2] = {{0}};
    double height = range_length(columns) > 0
                        ? (double)count_in(above, ROWS, 0, columns.begin + above->offset)
                        : 0;
    double count = 0;
    for (int64_t j = columns.begin, end = 0; j < columns.end; j = end) {
        bool is_inside[2];
        end = columns.end;
        for (int d = ROWS; d <= COLUMNS; d++) {
            const int64_t index = j + shifts[d];
            if (next[d].end <= index) {
                next[d] = overlap_next(above->axes[d], &above->overlaps[d], index,
                                       columns.end + shifts[d]);
            }
            is_inside[d] = next[d].begin <= index;
            end = smaller(end, (is_inside[d] ? next[d].end : next[d].begin) - shifts[d]);
        }
        const double width = (double)(end - j);
        count += is_inside[COLUMNS] * width * (height + is_inside[ROWS] * (width - 1) / 2);
        height += is_inside[ROWS] * width;
    }
    return count;
}

static double count_above(const Above *above) {
    const Range rows = above->overlaps[ROWS].range;
    const int64_t offset = above->offset;
    /* Columns before these have no row above the diagonal, and those after them have all. */
    Range crossed = range_intersection(above->overlaps[COLUMNS].range,
                                       (Range){rows.begin - offset, rows.end - offset});
    double count =
        (double)above->overlaps[ROWS].count * (double)count_in(above, COLUMNS, crossed.end, FAR);
    int64_t period = 1;
    int64_t regular = crossed.begin;
    for (int d = ROWS; d <= COLUMNS; d++) {
        for (const Axis *axis = above->axes[d]; axis < above->axes[d] + 2; axis++) {
            if (axis->parts > 1 && period < range_length(crossed)) {
                period = period == axis_cycle(axis)
                             ? period
                             : least_common_multiple(axis_cycle(axis), period);
                regular = larger(regular, axis->first - (d == ROWS ? offset : 0));
            }
        }
    }
    /* Each period has the elements of the one before, and a rectangle of a period's rows more. */
    const int64_t periods = (crossed.end - regular) / period;
    if (periods > 1) {
        crossed.end -= periods * period;
        const Range first = {crossed.end, crossed.end + period};
        const double rectangle =
            (double)count_in(above, ROWS, first.begin + offset, first.end + offset) *
            (double)count_in(above, COLUMNS, first.begin, first.end);
        count += (double)periods *
                 (count_by_blocks(above, first) + rectangle * (double)(periods - 1) / 2);
    }
    return count + count_by_blocks(above, crossed);
}

double band_count(const Band *band, const Axis axes[2][2], const Overlap overlaps[2]) {
    const Range rows = overlaps[ROWS].range;
    const Range columns = overlaps[COLUMNS].range;
    /* Of row - column, in the rectangle and in the band's part of it. */
    const Range all = {rows.begin - columns.end + 1, rows.end - columns.begin};
    const Range inside =
        band->is_partial ? range_intersection(all, (Range){band->least, band->most + 1}) : all;
    if (range_length(inside) == 0) {
        return 0;
    }
    const double whole = (double)overlaps[ROWS].count * (double)overlaps[COLUMNS].count;
    return (inside.end == all.end ? whole : count_above(&(Above){axes, overlaps, inside.end})) -
           (inside.begin == all.begin ? 0 : count_above(&(Above){axes, overlaps, inside.begin}));
}

uint64_t band_signature(const Band *band, uint64_t hash) {
    if (!band->is_partial) {
        return hash;
    }
    return hash_add(hash_add(hash_add(hash, band->least), band->most), band->diagonal);
}
