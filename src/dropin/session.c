#include "dropin/session.h"

#include "base/operations.h"
#include "dropin/failure.h"
#include "dropin/record.h"

#include <stdlib.h>

static int session_key = MPI_KEYVAL_INVALID;
static Session *sessions; /* the newest first */
static atomic_bool has_orphans;

/* If a message is pending when the program frees a communicator, MPICH calls this later: on any
 * thread, and from inside the call that completes the message, where MPI must not be entered again.
 */
static int mark_orphan(MPI_Comm communicator, int key, void *value, void *extra) {
    (void)communicator, (void)key, (void)extra;
    ((Session *)value)->is_orphan = true;
    has_orphans = true;
    return MPI_SUCCESS;
}

static void release(Session *session) {
    if (session->engine) {
        weft_grid_free(session->grid);
        engine_release(session->engine);
        session->engine = NULL;
    }
}

static void free_orphans(void) {
    has_orphans = false;
    for (Session **link = &sessions; *link;) {
        Session *session = *link;
        if (session->is_orphan) {
            *link = session->next;
            release(session);
            free(session);
        } else {
            link = &session->next;
        }
    }
}

/* The session of a communicator that MPI still holds is emptied and stays, as mark_orphan may yet
 * be called with it. */
static int end_all(MPI_Comm communicator, int key, void *value, void *extra) {
    (void)communicator, (void)key, (void)value, (void)extra;
    for (Session *session = sessions; session; session = session->next) {
        release(session);
    }
    free_orphans();
    MPI_Comm_free_keyval(&session_key);
    record_save();
    return MPI_SUCCESS;
}

/* MPI_Finalize starts by deleting the attributes of MPI_COMM_SELF, while MPI still works. */
static void register_with_mpi(void) {
    int end_key = MPI_KEYVAL_INVALID;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, mark_orphan, &session_key, NULL);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, end_all, &end_key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, end_key, NULL);
    MPI_Comm_free_keyval(&end_key);
}

static void agree_on_facts(Session *session, const Call *call) {
    int rank = 0;
    MPI_Comm_rank(session->communicator, &rank);
    int facts[] = {rank == 0 && record_is_wanted(),
                   call_would_use_gpu(call) && !weft_context_device(session->engine->context)};
    MPI_Allreduce(MPI_IN_PLACE, facts, 2, MPI_INT, MPI_LOR, session->communicator);
    session->records = facts[0];
    session->would_leave_gpu = facts[1];
}

static Session *start_session(const Call *call, const Placement *placement, MPI_Comm communicator) {
    Session *session = call_allocate(call, 1, sizeof *session);
    session->communicator = communicator;
    MPI_Comm_size(communicator, &session->ranks);
    if (session->ranks != placement->shape[ROW] * placement->shape[COLUMN]) {
        call_abort(call, "the communicator of its grid has another size than the grid");
    }
    /* In this order, a grid inherits the engine of one that was freed just before it. */
    Engine *shared = engine_share(communicator);
    free_orphans();
    session->engine = shared ? shared : engine_start(call, communicator);
    session->grid = engine_map_grid(session->engine, call, communicator, placement);
    agree_on_facts(session, call);
    session->next = sessions;
    sessions = session;
    MPI_Comm_set_attr(communicator, session_key, session);
    return session;
}

static Session *attached_to(MPI_Comm communicator) {
    if (sessions && sessions->communicator == communicator && !sessions->is_orphan &&
        sessions->engine) {
        return sessions;
    }
    Session *session = NULL;
    int found = 0;
    MPI_Comm_get_attr(communicator, session_key, &session, &found);
    return found ? session : NULL;
}

Session *session_find(const Call *call, MPI_Comm communicator, const Placement *placement) {
    if (session_key == MPI_KEYVAL_INVALID) {
        register_with_mpi();
    }
    if (has_orphans && attached_to(communicator)) { /* a new session chooses its own moment */
        free_orphans();
    }
    Session *session = attached_to(communicator);
    return session ? session : start_session(call, placement, communicator);
}
