#include "context/context.h"

#include "backend/blas/blas.h"
#include "backend/device/device.h"
#include "base/integers.h"
#include "base/memory.h"
#include "base/mpi_handles.h"
#include "base/status.h"

#include <stdlib.h>
#include <string.h>

static void lay_out_lists(weft_context *context, Bump *bump) {
    const int ranks = context->comm.ranks;
    context->outgoing = bump_take(bump, ranks, sizeof(Message));
    context->contents = bump_take(bump, ranks, sizeof(char *));
    context->scratch = bump_take(bump, 3L * ranks, sizeof(Overlap));
    context->copied = bump_take(bump, ranks, sizeof(Packed));
    context->group.ranks = bump_take(bump, ranks + 1L, sizeof(int));
    context->group.starts = bump_take(bump, ranks + 1L, sizeof(int));
    context->children = bump_take(bump, ranks + 1L, sizeof(int));
    context->link.messages =
        bump_take(bump, (int64_t)MESSAGES_PER_RANK * ranks, sizeof(MessageEnd));
    for (int number = 0; number < CHANNELS; number++) {
        channel_lay_out(&context->channels[number], bump, ranks);
        for (int slot = 0; slot < MOST_SLOTS; slot++) {
            context->incoming[number][slot] = bump_take(bump, ranks, sizeof(Message));
        }
    }
}

static weft_status allocate_lists(weft_context *context) {
    Bump measure = {0};
    lay_out_lists(context, &measure);
    context->lists = malloc((size_t)measure.used);
    lay_out_lists(context, &(Bump){context->lists, 0});
    return context->lists ? WEFT_OK : FAIL(WEFT_ERROR_MEMORY, "out of memory for a context");
}

void context_settle(weft_context *context) {
    Meter unread = {0}; /* the messages belong to an earlier call */
    const Channel channel = {&context->comm, &context->workspace, .meter = &unread};
    for (ChannelState *state = context->channels; state < context->channels + CHANNELS; state++) {
        if (state->channel.comm) { /* draining idle ones too costs 4% of a call of 5 us */
            channel_drain(state, &channel);
            state->channel.comm = NULL;
        }
    }
}

void context_progress(weft_context *context) {
    context->unattended_flops = 0;
    for (ChannelState *state = context->channels; state < context->channels + CHANNELS; state++) {
        if (channel_bytes_in_flight(state) > 0) {
            channel_progress(state);
        }
    }
}

int64_t context_bytes_in_flight(const weft_context *context) {
    int64_t bytes = 0;
    for (int number = 0; number < CHANNELS; number++) {
        bytes += channel_bytes_in_flight(&context->channels[number]);
    }
    return bytes;
}

KeptList *context_find_list(weft_context *context, uint64_t signature) {
    for (KeptList *kept = context->kept_lists; kept < context->kept_lists + KEPT_LISTS; kept++) {
        if (kept->signature == signature) {
            return kept;
        }
    }
    context->oldest_list = (context->oldest_list + 1) % KEPT_LISTS;
    return &context->kept_lists[context->oldest_list];
}

static void release(weft_context *context) {
    context_settle(context);
    for (int i = 0; i < KEPT_LISTS; i++) {
        free(context->kept_lists[i].memory.items);
    }
    free(context->running_copies.items);
    devices_release(context);
    shape_table_free(&context->shapes);
    free(context->lists);
    workspace_release(&context->workspace, &context->comm);
    comm_close(&context->comm);
}

static weft_status set_up(weft_context *context) {
    const weft_status backend_status = backend_open(&context->backend);
    TRY(options_start(context));
    TRY(backend_status);
    TRY(blas_open());
    return allocate_lists(context);
}

static weft_status check_mpi(void) {
    int initialized = 0;
    int finalized = 0;
    MPI_Initialized(&initialized);
    MPI_Finalized(&finalized);
    return initialized && !finalized
               ? WEFT_OK
               : FAIL(WEFT_ERROR_ARGUMENT, "a context needs MPI to be running");
}

static weft_status check_communicator(MPI_Comm communicator) {
    TRY(check_mpi());
    int is_inter = 0;
    if (communicator != MPI_COMM_NULL) {
        MPI_Comm_test_inter(communicator, &is_inter);
    }
    if (communicator == MPI_COMM_NULL || is_inter) {
        return FAIL(WEFT_ERROR_ARGUMENT, "a context needs an intracommunicator");
    }
    return WEFT_OK;
}

weft_status weft_context_create(MPI_Comm communicator, weft_context **context) {
    *context = NULL;
    TRY(check_communicator(communicator));
    /* Built on the stack, so that a rank without memory can still tell the others. */
    weft_context draft = {0};
    weft_context *made = malloc(sizeof *made);
    weft_status status = comm_open(&draft.comm, communicator);
    if (status == WEFT_OK) {
        status = set_up(&draft);
        status = made ? status : FAIL(WEFT_ERROR_MEMORY, "out of memory");
        status = comm_agree_on(&draft.comm, status, hash_add(0, draft.devices.backend));
    }
    if (status != WEFT_OK) {
        release(&draft);
        free(made);
        return status;
    }
    *made = draft;
    grid_of_one_column(made, &made->column_of_ranks);
    status = devices_choose(made, made->devices.backend, WEFT_DEFAULT_DEVICE);
    if (status != WEFT_OK) {
        weft_context_free(made);
        return status;
    }
    *context = made;
    return WEFT_OK;
}

weft_status weft_context_create_fortran(int communicator, weft_context **context) {
    *context = NULL;
    TRY(check_mpi());
    return weft_context_create(COMM_FROM_FORTRAN(communicator), context);
}

void weft_context_free(weft_context *context) {
    if (context) {
        release(context);
        free(context);
    }
}

void weft_context_trim(weft_context *context) {
    context_settle(context);
    if (context->backend.device) {
        device_trim(context->backend.device);
    }
    workspace_release(&context->workspace, &context->comm);
}

static bool shares_memory(const weft_context *context) {
    return context->shared_memory && context->comm.most_node_ranks > 1;
}

bool context_is_neighbour(const weft_context *context, int rank) {
    return shares_memory(context) && comm_node_rank(&context->comm, rank) >= 0;
}

Nodes context_nodes(const weft_context *context) {
    return shares_memory(context) ? (Nodes){context->comm.nodes, context->comm.most_node_ranks}
                                  : (Nodes){NULL, 1};
}

Machine context_machine(const weft_context *context, int64_t operand_bytes) {
    const Communicator *comm = &context->comm;
    return (Machine){
        .ranks = comm->ranks,
        .node_ranks = shares_memory(context) ? comm->most_node_ranks : 1,
        .memory_limit = context->memory_limit > 0 ? context->memory_limit
                                                  : weft_default_memory_limit(operand_bytes),
        .hardware = context->hardware,
    };
}

uint64_t context_signature(const weft_context *context) {
    const uint64_t method = hash_add(context->algorithm, (int64_t)context->layers << 8);
    const DeviceSettings *settings = &context->devices.settings;
    const int64_t switches = context->shared_memory | context->uses_devices << 1 |
                             settings->takes_all << 2 | context->uses_3m << 3 |
                             context->link.transport << 4 | context->hardware.threads << 6;
    return hash_add(hash_add(hash_add(method, context->memory_limit), settings->memory_limit),
                    switches);
}

weft_status context_reserve(weft_context *context, const Machine *machine, int64_t bytes) {
    context_settle(context);
    Workspace *workspace = &context->workspace;
    const int64_t limit = machine_buffer_limit(machine);
    weft_status status =
        workspace_reserve(workspace, &context->comm, bytes, limit, shares_memory(context));
    if (status == WEFT_ERROR_UNAVAILABLE) {
        context->shared_memory = false;
        status = workspace_reserve(workspace, &context->comm, bytes, limit, false);
    }
    int64_t *peak = &context->meter.counters[WEFT_COUNTER_WORKSPACE_BYTES];
    *peak = larger(*peak, workspace->bytes + (int64_t)sizeof(PlanCache));
    return status;
}

void context_note_plan(weft_context *context, weft_algorithm algorithm, int classes,
                       int64_t steps) {
    context->meter.counters[WEFT_COUNTER_ALGORITHM] = algorithm;
    context->meter.counters[WEFT_COUNTER_CLASSES] = classes;
    context->meter.counters[WEFT_COUNTER_STEPS] = steps;
    context_note_layers(context, 1);
}

int64_t weft_counter_read(const weft_context *context, weft_counter counter) {
    return (unsigned)counter < METER_COUNTERS ? context->meter.counters[counter] : -1;
}

void weft_counters_reset(weft_context *context) {
    memset(context->meter.counters, 0, sizeof context->meter.counters);
}

int weft_shape_count(const weft_context *context) {
    return shape_table_count(&context->shapes);
}

int64_t weft_shape_read(const weft_context *context, int shape, weft_shape_counter counter) {
    return shape_table_read(&context->shapes, shape, counter);
}

void weft_context_observe(weft_context *context, weft_observer *observer, void *user) {
    context->meter.observer = observer;
    context->meter.user = user;
}
