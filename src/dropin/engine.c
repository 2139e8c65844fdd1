#include "dropin/engine.h"

#include "base/operations.h"
#include "dropin/failure.h"
#include "dropin/launcher.h"

#include <stdlib.h>

/* More sets of ranks than a program has in use together: the world, and a few kinds of group.
 * Further engines allocate their buffers in each call, as ScaLAPACK and DBM do. */
enum { MOST_WITH_BUFFERS = 8 };

static Engine *engines; /* the newest first */
static int latest_serial;

/* Ranks outside the grid cannot be asked where they are. If the launcher does not say how many
 * share this node, all of them might. */
static int64_t ranks_on_node(const Engine *engine) {
    const int told = launcher_node_ranks();
    if (told > 0) {
        return told;
    }
    int world = 0;
    int members = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &world);
    MPI_Group_size(engine->ranks, &members);
    return weft_node(engine->context, WEFT_NODE_RANKS) + (world > members ? world - members : 0);
}

/* A context divides the node's cores among its own ranks, but the program's others need theirs. */
static void leave_cores_to_others(const Engine *engine) {
    weft_context *context = engine->context;
    const int64_t members = weft_node(context, WEFT_NODE_RANKS);
    const int64_t all = ranks_on_node(engine);
    const char *asked = getenv("OMP_NUM_THREADS");
    if ((asked && strtol(asked, NULL, 10) > 0) || all <= members || all <= 1) {
        return;
    }
    const int64_t threads = weft_context_get(context, WEFT_OPTION_THREADS);
    const int64_t share = weft_node(context, WEFT_NODE_CORES) / all;
    if (share < threads) {
        weft_context_set(context, WEFT_OPTION_THREADS, share > 1 ? share : 1);
    }
}

static void agree_on_facts(Engine *engine, MPI_Comm communicator) {
    enum { SERIAL, WITH_BUFFERS, FACTS };
    int most[FACTS] = {[SERIAL] = latest_serial + 1};
    for (const Engine *other = engines; other; other = other->next) {
        most[WITH_BUFFERS] += other->keeps_buffers;
    }
    MPI_Allreduce(MPI_IN_PLACE, most, FACTS, MPI_INT, MPI_MAX, communicator);
    engine->serial = latest_serial = most[SERIAL];
    engine->keeps_buffers = most[WITH_BUFFERS] < MOST_WITH_BUFFERS;
}

/* A grid's communicator numbers its ranks by rows, however they were laid out. The planner takes
 * consecutive ranks to share a node, which holds in the launcher's order. */
static void create_context(Engine *engine, const Call *call, MPI_Comm communicator) {
    int world_rank = 0;
    MPI_Comm ordered = MPI_COMM_NULL;
    MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
    MPI_Comm_split(communicator, 0, world_rank, &ordered);
    MPI_Comm_rank(ordered, &engine->rank);
    MPI_Comm_group(ordered, &engine->ranks);
    if (weft_context_create(ordered, &engine->context) != WEFT_OK) {
        call_abort_together(call, communicator, weft_error_message());
    }
    MPI_Comm_free(&ordered);
}

Engine *engine_start(const Call *call, MPI_Comm communicator) {
    Engine *engine = call_allocate(call, 1, sizeof *engine);
    create_context(engine, call, communicator);
    weft_context_set(engine->context, WEFT_OPTION_CROSS_CHECK, 0);
    leave_cores_to_others(engine);
    agree_on_facts(engine, communicator);
    if (!engine->keeps_buffers) { /* a segment costs more to set up than it saves in one call */
        weft_context_set(engine->context, WEFT_OPTION_SHARED_MEMORY, 0);
    }
    engine->users = 1;
    engine->next = engines;
    return engines = engine;
}

static Engine *newest_for(MPI_Comm communicator) {
    MPI_Group ranks = MPI_GROUP_NULL;
    MPI_Comm_group(communicator, &ranks);
    Engine *engine = engines;
    for (int likeness = MPI_UNEQUAL; engine; engine = engine->next) {
        MPI_Group_compare(ranks, engine->ranks, &likeness);
        if (likeness != MPI_UNEQUAL) {
            break;
        }
    }
    MPI_Group_free(&ranks);
    return engine;
}

/* Ranks notice at different times that a grid is gone, so some may have freed its engine. */
Engine *engine_share(MPI_Comm communicator) {
    Engine *engine = newest_for(communicator);
    const int serial = engine ? engine->serial : 0;
    int extremes[] = {serial, -serial};
    MPI_Allreduce(MPI_IN_PLACE, extremes, 2, MPI_INT, MPI_MAX, communicator);
    if (!engine || extremes[0] != -extremes[1]) {
        return NULL;
    }
    engine->users++;
    return engine;
}

weft_grid *engine_map_grid(const Engine *engine, const Call *call, MPI_Comm communicator,
                           const Placement *placement) {
    const int *shape = placement->shape;
    int count = 0;
    MPI_Comm_size(communicator, &count);
    int *ranks = call_allocate(call, count, sizeof(int));
    for (int cell = 0; cell < count; cell++) {
        ranks[cell] = -1;
    }
    const int own = placement->position[ROW] * shape[COLUMN] + placement->position[COLUMN];
    if (placement->position[ROW] >= 0 && own < count) {
        ranks[own] = engine->rank;
    }
    MPI_Allreduce(MPI_IN_PLACE, ranks, count, MPI_INT, MPI_MAX, communicator);
    weft_grid *grid = NULL;
    if (weft_grid_create_mapped(engine->context, shape[ROW], shape[COLUMN], ranks, &grid) ==
        WEFT_ERROR_MEMORY) {
        call_abort(call, weft_error_message());
    }
    free(ranks);
    return grid;
}

void engine_release(Engine *engine) {
    if (--engine->users > 0) {
        return;
    }
    Engine **link = &engines;
    while (*link != engine) {
        link = &(*link)->next;
    }
    *link = engine->next;
    for (int slot = 0; slot < KNOWN_GRIDS; slot++) {
        weft_grid_free(engine->known[slot].grid);
    }
    weft_context_free(engine->context);
    MPI_Group_free(&engine->ranks);
    free(engine);
}
