/* Choosing and opening a rank's device. */
#include "backend/device/probe.h"
#include "base/element.h"
#include "base/integers.h"
#include "base/launch.h"
#include "comm/topology.h"
#include "context/context.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const DeviceApi *api_of(weft_backend backend) {
    return backend == WEFT_BACKEND_CUDA ? &cuda_api : &opencl_api;
}

static weft_device describe(weft_backend backend, int number, const DeviceFacts *facts) {
    return (weft_device){backend,
                         number,
                         facts->name,
                         facts->pci_address,
                         facts->memory_bytes,
                         facts->has_float64,
                         facts->is_processor};
}

weft_status weft_device_count(weft_backend backend, int *count) {
    *count = 0;
    if (backend != WEFT_BACKEND_CUDA && backend != WEFT_BACKEND_OPENCL) {
        return FAIL(WEFT_ERROR_ARGUMENT, "only the cuda and opencl back ends have devices");
    }
    return api_of(backend)->count(count);
}

weft_status weft_device_describe(weft_backend backend, int number, const weft_device **device) {
    static _Thread_local DeviceFacts facts;
    static _Thread_local weft_device description;
    *device = NULL;
    TRY(weft_device_count(backend, &(int){0}));
    TRY(device_describe(api_of(backend), number, &facts));
    description = describe(backend, number, &facts);
    *device = &description;
    return WEFT_OK;
}

/* A back end's devices, without the processors that pose as one if there are others. */
typedef struct {
    weft_backend backend;
    int count;
    DeviceFacts facts[LOCALITY_MOST_DEVICES];
} Candidates;

static weft_status list_candidates(weft_backend backend, bool takes_processors, Candidates *list) {
    int count = 0;
    list->backend = backend;
    list->count = 0;
    TRY(api_of(backend)->count(&count));
    for (int number = 0; number < count && number < LOCALITY_MOST_DEVICES; number++) {
        TRY(api_of(backend)->describe(number, &list->facts[number]));
        if (list->facts[number].is_processor && !(takes_processors && list->facts->is_processor)) {
            break;
        }
        list->count++;
    }
    return WEFT_OK;
}

static weft_status find_candidates(weft_backend backend, Candidates *list) {
    if (backend != WEFT_BACKEND_AUTO) {
        return list_candidates(backend, true, list);
    }
    /* Whatever goes wrong only means that there is nothing better than the processor. */
    if (list_candidates(WEFT_BACKEND_CUDA, false, list) != WEFT_OK &&
        list_candidates(WEFT_BACKEND_OPENCL, false, list) != WEFT_OK) {
        list->count = 0;
    }
    return WEFT_OK;
}

/* Ranks may number their devices differently, as under CUDA_VISIBLE_DEVICES. */
static uint64_t identity_of(const DeviceChoice *choice) {
    const uint64_t *uuid = choice->facts.uuid;
    const char *address = choice->facts.pci_address;
    const bool is_known = *address || uuid[0] || uuid[1];
    uint64_t hash = hash_add(choice->api != NULL, is_known ? 0 : choice->description.number);
    hash = hash_add(hash_add(hash, (int64_t)uuid[0]), (int64_t)uuid[1]);
    while (*address) {
        hash = hash_add(hash, *address++);
    }
    return hash;
}

static weft_status adopt(DeviceChoice *choice, const Candidates *list, int number) {
    if (list->count > 0) {
        TRY(device_describe(api_of(list->backend), number, &choice->facts));
        choice->api = api_of(list->backend);
        choice->description = describe(list->backend, number, &choice->facts);
    }
    return WEFT_OK;
}

static void share_abilities(weft_context *context, bool is_missing) {
    DeviceChoice *choice = &context->devices;
    for (weft_type type = 0; type < (weft_type)ELEMENT_TYPES; type++) {
        choice->refuses[type] = is_missing || (choice->backend != WEFT_BACKEND_AUTO &&
                                               !facts_allow(&choice->facts, type));
    }
    comm_most(&context->comm, choice->refuses, ELEMENT_TYPES);
    int64_t wants_device = choice->api || is_missing;
    comm_most(&context->comm, &wants_device, 1);
    context->uses_devices = wants_device;
    context->hardware.device_units =
        choice->api && !choice->facts.is_processor ? choice->facts.units : 0;
    comm_least(&context->comm, &context->hardware.device_units, 1);
}

/* How many ranks the launcher has put on this node, if some are not the context's; or else 0. Those
 * cannot be asked, so each rank then goes by its place on the node, as the others will. */
static int ranks_of_shared_node(const weft_context *context) {
    const int ranks = launcher_node_ranks();
    return ranks > context->comm.node_ranks && launcher_node_rank() >= 0 ? ranks : 0;
}

weft_status devices_choose(weft_context *context, weft_backend backend, int number) {
    DeviceChoice *choice = &context->devices;
    devices_release(context);
    choice->backend = backend;
    if (backend == WEFT_BACKEND_CPU) {
        return WEFT_OK;
    }
    Candidates list;
    weft_status found = find_candidates(backend, &list);
    const char *addresses[LOCALITY_MOST_DEVICES];
    for (int i = 0; i < list.count; i++) {
        addresses[i] = list.facts[i].pci_address;
    }
    int nearest = 0;
    TRY(locality_choose(&context->comm, addresses, list.count, &nearest));
    const int node_ranks = ranks_of_shared_node(context);
    const int spread_over =
        choice->usual_number == WEFT_DEFAULT_DEVICE ? (int)larger(list.count, 1) : 1;
    nearest = node_ranks > 0 ? launcher_node_rank() % spread_over : nearest;
    number = number == WEFT_DEFAULT_DEVICE ? choice->usual_number : number;
    if (found == WEFT_OK) {
        found = adopt(choice, &list, number == WEFT_DEFAULT_DEVICE ? nearest : number);
    }
    choice->absence = found == WEFT_OK ? NULL : strdup(weft_error_message());
    choice->sharers_in_context = locality_count_alike(&context->comm, identity_of(choice));
    choice->sharers = (int)larger(choice->sharers_in_context, divide_up(node_ranks, spread_over));
    share_abilities(context, found != WEFT_OK);
    return comm_agree(&context->comm, found == WEFT_OK || choice->absence
                                          ? WEFT_OK
                                          : FAIL(WEFT_ERROR_MEMORY, "out of memory"));
}

void devices_release(weft_context *context) {
    DeviceChoice *choice = &context->devices;
    link_disconnect(&context->link, context->backend.device);
    device_close(context->backend.device);
    context->backend.device = NULL;
    context->uses_devices = false;
    free(choice->absence);
    *choice = (DeviceChoice){.usual_number = choice->usual_number, .settings = choice->settings};
}

static void note_lack(weft_context *context, unsigned abilities, weft_status status) {
    DeviceChoice *choice = &context->devices;
    if (status == WEFT_OK) {
        return;
    }
    choice->lacks |= abilities;
    if (choice->settings.is_verbose) {
        fprintf(stderr, "weft: rank %d leaves work to the processor: %s\n", context->comm.rank,
                weft_error_message());
    }
}

/* The auto back end finds out here what its device can do, and gives up one that can do nothing. */
static void open_if_useful(weft_context *context) {
    DeviceChoice *choice = &context->devices;
    Backend *backend = &context->backend;
    note_lack(context, ALL_ABILITIES,
              device_open(choice->api, choice->description.number, backend, &backend->device));
    const weft_type type = choice->facts.has_float64 ? WEFT_FLOAT64 : WEFT_FLOAT32;
    if (backend->device) {
        note_lack(context, ABILITY_KERNELS, device_probe(backend->device, ABILITY_KERNELS, type));
        note_lack(context, ABILITY_GEMM, device_probe(backend->device, ABILITY_GEMM, type));
    }
    if (choice->lacks == ALL_ABILITIES) {
        device_close(backend->device);
        backend->device = NULL;
        choice->api = NULL;
    }
}

static weft_status open_device(weft_context *context) {
    const DeviceChoice *choice = &context->devices;
    Backend *backend = &context->backend;
    if (choice->absence) {
        return FAIL(WEFT_ERROR_UNAVAILABLE, "rank %d cannot use the %s back end: %s",
                    context->comm.rank, weft_backend_name(choice->backend), choice->absence);
    }
    if (choice->api && !backend->device) {
        if (choice->backend == WEFT_BACKEND_AUTO) {
            open_if_useful(context);
        } else {
            TRY(device_open(choice->api, choice->description.number, backend, &backend->device));
        }
    }
    if (backend->device) {
        backend->device->sharers = choice->sharers;
        backend->device->sharers_in_context = choice->sharers_in_context;
        backend->device->settings = choice->settings;
    }
    return WEFT_OK;
}

weft_status context_device(weft_context *context, weft_type type, unsigned abilities,
                           Device **device) {
    const DeviceChoice *choice = &context->devices;
    *device = NULL;
    TRY(open_device(context));
    Device *own = context->backend.device;
    if (!own || (choice->backend == WEFT_BACKEND_AUTO &&
                 (choice->lacks & abilities || !facts_allow(&own->facts, type)))) {
        return WEFT_OK;
    }
    TRY(device_check_type(own, type));
    TRY(device_probe(own, abilities, type));
    *device = own;
    return WEFT_OK;
}

static weft_status check_use(const weft_context *context, weft_backend backend, int device) {
    if (!weft_backend_name(backend)) {
        return FAIL(WEFT_ERROR_ARGUMENT, "there is no back end %d", (int)backend);
    }
    if (device < WEFT_DEFAULT_DEVICE) {
        return FAIL(WEFT_ERROR_ARGUMENT, "the device is %d: numbers start at 0", device);
    }
    if (context->devices.matrices > 0) {
        return FAIL(WEFT_ERROR_ARGUMENT, "rank %d still has a matrix on its device",
                    context->comm.rank);
    }
    return WEFT_OK;
}

weft_status weft_context_use(weft_context *context, weft_backend backend, int device) {
    const Communicator *comm = &context->comm;
    TRY(comm_agree_on(comm, check_use(context, backend, device), hash_add(0, backend)));
    weft_status status = devices_choose(context, backend, device);
    status = status == WEFT_OK ? comm_agree(comm, open_device(context)) : status;
    if (status != WEFT_OK) {
        devices_release(context);
    }
    return status;
}

weft_backend weft_context_backend(const weft_context *context) {
    return context->devices.backend;
}

const weft_device *weft_context_device(const weft_context *context) {
    return context->devices.api ? &context->devices.description : NULL;
}

weft_status weft_context_native(weft_context *context, void **native) {
    *native = NULL;
    TRY(open_device(context));
    Device *device = context->backend.device;
    if (!device) {
        return FAIL(WEFT_ERROR_UNAVAILABLE, "rank %d has no device", context->comm.rank);
    }
    *native = device->api->native_context(device->session);
    return WEFT_OK;
}
