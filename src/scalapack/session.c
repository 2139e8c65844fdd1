#include "scalapack/session.h"

#include "scalapack/blacs.h"
#include "scalapack/record.h"

#include <stdio.h>
#include <stdlib.h>

static int session_key = MPI_KEYVAL_INVALID;
static Session *sessions; /* the newest first */

void session_abort(const Call *call, const Session *session, const char *cause) {
    if (!session || session->rank == 0) {
        fprintf(stderr, "weft: %s: %s\n", call->name, cause);
    }
    if (session) {
        MPI_Barrier(session->communicator); /* or another rank's abort could cut the line off */
    }
    Cblacs_abort(call->context, 1);
    abort();
}

void *call_allocate(const Call *call, int64_t count, int64_t size) {
    void *memory = calloc((size_t)count, (size_t)size);
    if (!memory) {
        session_abort(call, NULL, "out of memory");
    }
    return memory;
}

static int end_session(MPI_Comm communicator, int key, void *value, void *extra) {
    (void)communicator, (void)key, (void)extra;
    Session *session = value;
    Session **link = &sessions;
    while (*link != session) {
        link = &(*link)->next;
    }
    *link = session->next;
    weft_grid_free(session->grid);
    weft_context_free(session->context);
    free(session);
    return MPI_SUCCESS;
}

static int end_all(MPI_Comm communicator, int key, void *value, void *extra) {
    (void)communicator, (void)key, (void)value, (void)extra;
    while (sessions) {
        MPI_Comm_delete_attr(sessions->communicator, session_key);
    }
    MPI_Comm_free_keyval(&session_key);
    record_save();
    return MPI_SUCCESS;
}

/* MPI_Finalize starts by deleting the attributes of MPI_COMM_SELF, while MPI still works. */
static void register_with_mpi(void) {
    int end_key = MPI_KEYVAL_INVALID;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, end_session, &session_key, NULL);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, end_all, &end_key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, end_key, NULL);
    MPI_Comm_free_keyval(&end_key);
}

static int64_t positive_variable(const char *name) {
    const char *text = getenv(name);
    const int64_t value = text ? strtol(text, NULL, 10) : 0;
    return value > 0 ? value : 0;
}

/* Ranks outside the grid cannot be asked where they are. If the launcher does not say how many
 * share this node, all of them might. */
static int64_t ranks_on_node(const Session *session) {
    static const char *const variables[] = {"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS"};
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++) {
        if (positive_variable(variables[i]) > 0) {
            return positive_variable(variables[i]);
        }
    }
    int world = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &world);
    const int outside = world > session->ranks ? world - session->ranks : 0;
    return weft_node(session->context, WEFT_NODE_RANKS) + outside;
}

/* A context divides the node's cores among its own ranks, but the program's others need theirs. */
static void leave_cores_to_others(const Session *session) {
    weft_context *context = session->context;
    const int64_t members = weft_node(context, WEFT_NODE_RANKS);
    const int64_t all = ranks_on_node(session);
    if (positive_variable("OMP_NUM_THREADS") > 0 || all <= members || all <= 1) {
        return;
    }
    const int64_t threads = weft_context_get(context, WEFT_OPTION_THREADS);
    const int64_t share = weft_node(context, WEFT_NODE_CORES) / all;
    if (share < threads) {
        weft_context_set(context, WEFT_OPTION_THREADS, share > 1 ? share : 1);
    }
}

/* Asking each rank for its place assumes nothing about how a BLACS orders its communicator. */
static void map_grid(Session *session, const Call *call, const Placement *placement) {
    const int *shape = placement->shape;
    enum { RECORDS, THREADS, FACTS }; /* they travel behind the map */
    int *ranks = call_allocate(call, session->ranks + FACTS, sizeof(int));
    int *facts = &ranks[session->ranks];
    ranks[placement->position[ROW] * shape[COLUMN] + placement->position[COLUMN]] = session->rank;
    facts[RECORDS] = session->rank == 0 && record_is_wanted();
    facts[THREADS] = (int)weft_context_get(session->context, WEFT_OPTION_THREADS);
    MPI_Allreduce(MPI_IN_PLACE, ranks, session->ranks + FACTS, MPI_INT, MPI_MAX,
                  session->communicator);
    session->records = facts[RECORDS];
    session->has_threads = facts[THREADS] > 1;
    if (weft_grid_create_mapped(session->context, shape[ROW], shape[COLUMN], ranks,
                                &session->grid) != WEFT_OK) {
        session_abort(call, NULL, weft_error_message());
    }
    free(ranks);
}

static Session *start_session(const Call *call, const Placement *placement, MPI_Comm communicator) {
    Session *session = call_allocate(call, 1, sizeof *session);
    session->communicator = communicator;
    MPI_Comm_rank(communicator, &session->rank);
    MPI_Comm_size(communicator, &session->ranks);
    if (session->ranks != placement->shape[ROW] * placement->shape[COLUMN]) {
        session_abort(call, NULL, "this BLACS does not give the communicator of a grid");
    }
    if (weft_context_create(communicator, &session->context) != WEFT_OK) {
        session_abort(call, session, weft_error_message());
    }
    weft_context_set(session->context, WEFT_OPTION_CROSS_CHECK, 0);
    session->offloads_all =
        weft_context_backend(session->context) != WEFT_BACKEND_CPU &&
        weft_context_get(session->context, WEFT_OPTION_OFFLOAD) == WEFT_OFFLOAD_ALL;
    leave_cores_to_others(session);
    map_grid(session, call, placement);
    session->next = sessions;
    sessions = session;
    MPI_Comm_set_attr(communicator, session_key, session);
    return session;
}

Session *session_find(const Call *call, const Placement *placement) {
    if (session_key == MPI_KEYVAL_INVALID) {
        register_with_mpi();
    }
    int handle = 0;
    blacs_get_(&call->context, &(int){BLACS_GRID_COMMUNICATOR}, &handle);
    MPI_Comm communicator = MPI_Comm_f2c(handle);
    if (sessions && sessions->communicator == communicator) {
        return sessions;
    }
    Session *session = NULL;
    int found = 0;
    MPI_Comm_get_attr(communicator, session_key, &session, &found);
    return found ? session : start_session(call, placement, communicator);
}
