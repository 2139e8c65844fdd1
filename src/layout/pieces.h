/* A message of a band, as the rectangles that lie in it one after the other. The few that the
 * band's edge crosses keep room for all of their elements, but only those inside are read or
 * written. */
#pragma once

#include "layout/band.h"
#include "layout/overlap.h"

/* The most rows or columns of a piece that the edge crosses. */
enum { CROSSED_EXTENT = 32 };

typedef struct {
    Overlap overlaps[2];
    int64_t start; /* in the message */
    bool is_crossed;
} BandPiece;

typedef void PieceVisitor(const BandPiece *piece, void *user);

/* Gives the number of elements in the message. `axes` goes by dimension and Side, and the visitor
 * may be NULL. */
int64_t pieces_visit(const Band *band, const Axis axes[2][2], const Overlap overlaps[2],
                     PieceVisitor *visit, void *user);
