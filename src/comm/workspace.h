/* The one buffer from which a call carves its messages and panels. It is kept between calls. When
 * shared, every rank of the node can read it, so a message is handed over by naming its offset. */
#pragma once

#include "comm/team.h"

#include <stdbool.h>

typedef struct {
    char *memory;
    int64_t bytes;
    bool shared;
    char **neighbours; /* if shared, each one's memory as mapped here, by node rank */
} Workspace;

/* Collective, with the same arguments everywhere. Makes the workspace at least `bytes` and at most
 * `limit` large; its contents are lost. WEFT_ERROR_UNAVAILABLE if it cannot be shared. */
weft_status workspace_reserve(Workspace *workspace, const Team *team, int64_t bytes, int64_t limit,
                              bool shared);

void workspace_release(Workspace *workspace, const Team *team);
