#include "layout/band.h"

#include "base/integers.h"
#include "layout/arrangement.h"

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
static Range covered_lines(const Band *band, const Range ranges[2], int d) {
    const Band plain = band->diagonal == DIAGONAL_AS_STORED ? *band : band_without_diagonal(band);
    return range_intersection(ranges[d], (Range){band_across(&plain, d, ranges[!d].end - 1).begin,
                                                 band_across(&plain, d, ranges[!d].begin).end});
}

bool band_covers(const Band *band, const Range ranges[2]) {
    return range_length(covered_lines(band, ranges, ROWS)) == range_length(ranges[ROWS]);
}

/* What is covered comes off in one piece, unless it is a sliver. What then remains is a triangle,
 * whose halves leave a square between them. */
int64_t band_choose_cut(const Band *band, const Range ranges[2], int *dimension) {
    *dimension = range_length(ranges[ROWS]) > range_length(ranges[COLUMNS]) ? ROWS : COLUMNS;
    const Range longer = ranges[*dimension];
    const Range covered = covered_lines(band, ranges, *dimension);
    int64_t cut = longer.begin + range_length(longer) / 2;
    if (range_length(covered) >= 2L * CUT_MULTIPLE) {
        cut = covered.begin > longer.begin ? covered.begin + CUT_MULTIPLE - 1 : covered.end;
    }
    const int64_t aligned = cut / CUT_MULTIPLE * CUT_MULTIPLE;
    return aligned > longer.begin ? aligned : cut;
}

uint64_t band_signature(const Band *band, uint64_t hash) {
    if (!band->is_partial) {
        return hash;
    }
    return hash_add(hash_add(hash_add(hash, band->least), band->most), band->diagonal);
}
