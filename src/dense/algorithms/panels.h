/* The loop that trsm, trmm and the Cholesky family share. It goes down a matrix in block rows, the
 * panels. Each is solved, travels once to the ranks that need it, and updates the rows below:
 *
 *     X1 = A11^-1 B1;  B2 -= A21 X1
 *
 * A panel that one row of the grid owns is solved there, and then sent. Any other is sent first,
 * and all who get it solve it. That takes more flops, but no more bytes, and all owners send at
 * once.
 *
 * Panels are narrow, so that those flops are few. Several make up a group, whose update of all rows
 * below it is one deep product. Only the next group's rows are updated at once. The rest is
 * deferred, and hides that group's transfers. */
#pragma once

#include "dense/algorithms/sequence.h"

/* Room for a group's panels of some matrix, lying right for the update. Two groups take turns. */
typedef struct {
    View source;
    int across; /* the dimension along which the panels follow each other */
    Dimension along;
    bool is_source; /* which lies right already */
    View turns[2];
} PanelRoom;

enum { MOST_PANEL_ROOMS = 5 };

typedef struct {
    Sequence *sequence;
    Axis axis; /* of the rows, as they are stored */
    bool is_reversed;
    bool follows_blocks;
    int64_t width, group_width;
    int64_t mark, panel_mark; /* of the workspace, before and after the rooms */
    int64_t first_step;
    PanelRoom rooms[MOST_PANEL_ROOMS];
    int room_count;

    /* The present panel's rows, and all of those before and after it. */
    Range k, before, after;
    Range group;
    int turn;
    Dimension updated[2]; /* of what the panel updates, or replicated if that is not noted */
} Panels;

/* For a function that has Panels and is called by a recursive one, whose frames must stay small. */
#define NOT_INLINED __attribute__((noinline))

/* How panels wait for each other. */
typedef enum {
    PANELS_INDEPENDENT,
    PANELS_SOLVED,
    PANELS_SOLVED_BY_ONE, /* by a single rank, which sends no panel's owners at once */
} PanelKind;

/* The panels of a dimension of a view. */
Panels panels_of(Sequence *sequence, View view, int d, PanelKind kind);

/* Asks for a room, and gives its number. `along` is the other dimension as the update's C has it,
 * and `grid` is C's. Unless it `copies`, a source that lies right is its own room. */
int panels_add_room(Panels *panels, View source, int across, Dimension along, int grid,
                    bool copies);

/* Allocates the rooms. False if they would not fit, even for narrow panels. The smallest matrices
 * always get them. */
bool panels_open(Panels *panels, weft_algorithm algorithm, int layers);

/* Moves on to the next panel. After the last it releases the rooms, and gives false. */
bool panels_next(Panels *panels);

/* Whether the options allow panels, which multiply on the processor and in one way. If not, only a
 * small matrix gets them, and a larger one is cut up for the general multiply. */
bool panels_are_allowed(const Sequence *sequence, View c, int64_t order, weft_algorithm algorithm,
                        int layers);

/* Roughly the time of a rank that makes so many products, and meanwhile gets so many elements. */
double panels_seconds(const Sequence *sequence, double products, double fetched);

/* Where to cut a matrix that gets no panels: in half, or so that the first part is one panel. */
int64_t panels_middle(View triangle);
int64_t panels_first_cut(const Sequence *sequence, View triangle);

static inline bool panel_is_all(const Panels *panels) {
    return range_length(panels->k) == panels->axis.extent;
}

/* A room, with the indices of its source. It has only the present group. */
View panel_room(const Panels *panels, int room);

/* The present panel's part of a room, and of the room's source. */
View panel_kept(const Panels *panels, int room, Range along);
View panel_home(const Panels *panels, int room, Range along);

/* Copies the band of the source that the target takes, unless the two are the same. */
void panel_move(const Panels *panels, View source, View target);

/* Notes all of C that the present panel will update. If one row or column of the grid has that,
 * the panel is sent to no other. */
void panel_note_update(Panels *panels, View c);

/* Brings a panel into its room. */
void panel_fetch(const Panels *panels, int room, Range along);

/* The same, for a panel that is in another room already. */
void panel_fetch_again(const Panels *panels, int room, int other_room, Range along);

/* Gives the place where a block row is solved: its home, or its room. Unless it is sent there
 * first, that place has one row of the grid. Sharing then brings the result to the other place. */
View panel_workplace(const Panels *panels, int room, Range along);
void panel_gather(const Panels *panels, int room, Range along);
void panel_share(const Panels *panels, int room, Range along);

/* The same for a panel that only the noted update reads. If a few rows of the grid have that, each
 * gets its own message, and the others none. */
void panel_share_with_users(const Panels *panels, int room, Range along);

/* Room for a diagonal block on each rank that has some of X. It lasts until the next panel. */
View panel_allocate_block(const Panels *panels, View model, View x);

/* The block itself if it lies like that, and else a copy. */
View panel_fetch_block(const Panels *panels, View block, View x);

/* C += alpha U V, for the rows after the panel and its terms. U and V have the group's earlier
 * terms too. */
void panel_update(const Panels *panels, double alpha, View u, View v, View c, Range columns);

/* C += U V, likewise for the rows before the panel. */
void panel_update_before(const Panels *panels, View u, View v, View c, Range columns);
