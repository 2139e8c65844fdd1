#include "layout/pieces.h"

#include "layout/arrangement.h"

typedef struct {
    const Band *band;
    const Axis (*axes)[2];
    const Overlap *whole;
    PieceVisitor *visit;
    void *user;
    int64_t elements;
} Cutting;

static void cut(Cutting *cutting, Range rows, Range columns) {
    Range ranges[2] = {rows, columns};
    if (!band_trim(cutting->band, ranges)) {
        return;
    }
    BandPiece piece = {.start = cutting->elements,
                       .is_crossed = !band_covers(cutting->band, ranges)};
    bool is_small = true;
    for (int d = ROWS; d <= COLUMNS; d++) {
        const int *parts = cutting->whole[d].parts;
        piece.overlaps[d] = overlap_make(cutting->axes[d], parts[SOURCE], parts[TARGET], ranges[d]);
        if (piece.overlaps[d].count == 0) {
            return;
        }
        is_small = is_small && range_length(ranges[d]) <= CROSSED_EXTENT;
    }
    if (piece.is_crossed && !is_small) {
        int d = ROWS;
        const int64_t at = band_choose_cut(cutting->band, ranges, &d);
        Range later[2] = {ranges[ROWS], ranges[COLUMNS]};
        ranges[d].end = later[d].begin = at;
        cut(cutting, ranges[ROWS], ranges[COLUMNS]);
        cut(cutting, later[ROWS], later[COLUMNS]);
        return;
    }
    cutting->elements += piece.overlaps[ROWS].count * piece.overlaps[COLUMNS].count;
    if (cutting->visit) {
        cutting->visit(&piece, cutting->user);
    }
}

int64_t pieces_visit(const Band *band, const Axis axes[2][2], const Overlap overlaps[2],
                     PieceVisitor *visit, void *user) {
    Cutting cutting = {band, axes, overlaps, visit, user, 0};
    cut(&cutting, overlaps[ROWS].range, overlaps[COLUMNS].range);
    return cutting.elements;
}
