/* The one buffer from which a call carves its messages and panels. It is kept between calls. When
 * shared, every rank of the node can read it, so a message is handed over by naming its offset. */
#pragma once

#include "comm/communicator.h"

#include <stdbool.h>

/* Linux maps this much around a page that is read. */
enum { GRANULE = 64 << 10 };

/* Which granules of the neighbours' workspaces are mapped into this process. */
typedef struct {
    int64_t allowed, count;
    uint64_t lot;     /* which neighbour's go next */
    bool *is_visited; /* by node rank, then granule */
    int readers[];    /* by node rank, the visits that have not ended */
} Visits;

typedef struct {
    char *memory;
    int64_t bytes;
    bool shared;
    char **neighbours; /* if shared, each one's memory as mapped here, by node rank */
    Visits *visits;
} Workspace;

/* Collective, with the same arguments everywhere. Makes the workspace at least `bytes` and at most
 * `limit` large; its contents are lost. WEFT_ERROR_UNAVAILABLE if it cannot be shared. */
weft_status workspace_reserve(Workspace *workspace, const Communicator *comm, int64_t bytes,
                              int64_t limit, bool shared);

/* How large it is after its first workspace_reserve. */
int64_t workspace_first_bytes(int64_t bytes, int64_t limit);

/* Call before and after reading a neighbour's memory. The kernel counts what a process has read
 * there as resident in it, so earlier pages are let go when they would take it past the limit. */
void workspace_visit(const Workspace *workspace, const Communicator *comm, int peer, int64_t offset,
                     int64_t bytes);
void workspace_leave(const Workspace *workspace, const Communicator *comm, int peer);

void workspace_release(Workspace *workspace, const Communicator *comm);
