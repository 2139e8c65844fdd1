#include "backend/device/stack_engine.h"

#include "backend/device/staging.h"
#include "base/element.h"
#include "base/integers.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    /* Shares of the memory, in 32nds. A stays while all of B passes in strips, so it gets more. */
    SHARE_OF_A = 4,
    SHARE_OF_B = 2,
    SHARE_OF_C = 14,
    SHARE_OF_LISTS = 1,
    SHARE_OF_PLAIN = 4,
    /* GEMM has its full speed at this depth. */
    DEEPEST_PLAIN = 1024,
    MOST_WORK_GROUPS = 1 << 30,
};

int stack_plain_depth(int64_t edge) {
    return (int)smaller(edge, DEEPEST_PLAIN);
}

/* At worst each product is a group, alone in its square. */
static int64_t list_bytes(const StackSettings *settings, int64_t products) {
    const int64_t groups = settings->tensor ? settings->share_m * settings->share_n : 1;
    return products * (int64_t)(sizeof(DeviceProduct) + (size_t)groups * sizeof(DeviceGroup));
}

void stack_engine_start(StackEngine *engine, Device *device, const StackSettings *settings,
                        weft_type type, weft_scalar alpha) {
    *engine = (StackEngine){.device = device, .settings = *settings, .type = type, .alpha = alpha};
    const int64_t share =
        larger(device_room(device) - (int64_t)MOST_PARTS * device->facts.alignment, 0) / 32;
    const int shares[STORES] = {SHARE_OF_A, SHARE_OF_B, SHARE_OF_C};
    const int bytes = elements[type].bytes;
    for (Store store = STORE_A; store < STORES; store++) {
        engine->most.elements[store] = smaller(share * shares[store] / bytes, UINT32_MAX);
    }
    engine->most.products =
        smaller(share * SHARE_OF_LISTS / list_bytes(settings, 1), settings->batch);
    engine->most.edge =
        smaller((int64_t)sqrt((double)share * SHARE_OF_PLAIN / bytes / 3), settings->region_edge);
}

weft_status stack_engine_stop(StackEngine *engine) {
    Device *device = engine->device;
    device_give_back(device, engine->buffer);
    device_forget_pair(device, &engine->inputs[STORE_A]);
    device_forget_pair(device, &engine->inputs[STORE_B]);
    device_forget_pair(device, &engine->lists);
    free(engine->groups.items);
    free(engine->pieces.items);
    return device_finish(device);
}

void stack_engine_provide(StackEngine *engine, const StackRooms *rooms) {
    Device *device = engine->device;
    const int size = elements[engine->type].bytes;
    const int64_t lists = list_bytes(&engine->settings, rooms->products);
    const int64_t plain_input = rooms->edge * stack_plain_depth(rooms->edge) * size;
    const struct {
        void **buffer;
        int64_t bytes;
    } parts[MOST_PARTS] = {{&engine->inputs[STORE_A].buffers[0], rooms->elements[STORE_A] * size},
                           {&engine->inputs[STORE_A].buffers[1], rooms->elements[STORE_A] * size},
                           {&engine->inputs[STORE_B].buffers[0], rooms->elements[STORE_B] * size},
                           {&engine->inputs[STORE_B].buffers[1], rooms->elements[STORE_B] * size},
                           {&engine->lists.buffers[0], lists},
                           {&engine->lists.buffers[1], lists},
                           {&engine->c, rooms->elements[STORE_C] * size},
                           {&engine->plain[STORE_A], plain_input},
                           {&engine->plain[STORE_B], plain_input},
                           {&engine->plain[STORE_C], rooms->edge * rooms->edge * size}};
    int64_t total = 0;
    for (int i = 0; i < MOST_PARTS; i++) {
        total += round_up(parts[i].bytes, device->facts.alignment);
    }
    device_give_back(device, engine->buffer);
    engine->buffer = device_take(device, total);
    for (int i = 0; i < MOST_PARTS; i++) {
        *parts[i].buffer = device_part(device, engine->buffer, parts[i].bytes);
    }
    engine->rooms = *rooms;
    engine->c_used = engine->c_cleared = 0;
}

static void *present(const DoubleBuffer *pair) {
    return pair->buffers[pair->turn];
}

static void upload_to_other(StackEngine *engine, DoubleBuffer *pair, const Piece *pieces,
                            int64_t count) {
    Device *device = engine->device;
    pieces_upload(device, pieces, count, (DeviceAddress){device_swap(device, pair), 0});
    device_order(device, STREAM_UPLOAD, STREAM_COMPUTE);
}

void stack_engine_upload(StackEngine *engine, Store store, const Piece *blocks, int64_t count) {
    upload_to_other(engine, &engine->inputs[store], blocks, count);
}

int64_t stack_engine_add_block(StackEngine *engine, int64_t element_count) {
    if (engine->c_used + element_count > engine->rooms.elements[STORE_C]) {
        return -1;
    }
    engine->c_used += element_count;
    return engine->c_used - element_count;
}

static void clear_new_blocks(StackEngine *engine) {
    const int bytes = elements[engine->type].bytes;
    device_clear(engine->device, STREAM_COMPUTE,
                 (DeviceAddress){engine->c, engine->c_cleared * bytes},
                 (engine->c_used - engine->c_cleared) * bytes);
    engine->c_cleared = engine->c_used;
}

void stack_engine_collect(StackEngine *engine, const Piece *blocks, int64_t count) {
    device_order(engine->device, STREAM_COMPUTE, STREAM_DOWNLOAD);
    pieces_add(engine->device, engine->type, blocks, count, (DeviceAddress){engine->c, 0});
    engine->c_used = engine->c_cleared = 0;
}

bool stack_engine_offer(StackEngine *engine, const DeviceStack *stack, Tiling *tiling) {
    const StackSettings *settings = &engine->settings;
    engine->offered++;
    return (settings->decline == 0 || engine->offered % settings->decline != 0) &&
           tiling_choose(tiling, engine->type, stack->m, stack->n, stack->k, settings,
                         &engine->device->facts);
}

static int groups_per_square(const Tiling *tiling) {
    return tiling->share_m ? tiling->share_m * tiling->share_n : 1;
}

SentStack stack_engine_send(StackEngine *engine, const DeviceStack *stack, const Tiling *tiling) {
    SentStack sent = {.tiling = *tiling};
    const int64_t most_groups = (int64_t)stack->count * groups_per_square(tiling);
    if (!device_note(engine->device,
                     list_reserve(&engine->groups, most_groups, sizeof(DeviceGroup))) ||
        !device_note(engine->device,
                     list_reserve(&engine->pieces, stack->count + 1, sizeof(Piece)))) {
        return sent;
    }
    DeviceGroup *groups = engine->groups.items;
    sent.groups = tiling->share_m
                      ? stack_list_squares(stack, tiling->share_m, tiling->share_n, groups)
                      : stack_list_groups(stack, groups);
    Piece *pieces = engine->pieces.items;
    pieces[0] = piece_after(pieces, 0, groups, sent.groups * (int64_t)sizeof *groups);
    int largest[2] = {0, 0};
    for (int i = 0; i < stack->count; i++) {
        const DeviceGroup *run = &stack->runs[i].group;
        pieces[i + 1] = piece_after(pieces, i + 1, stack->products + run->first,
                                    run->count * (int64_t)sizeof(DeviceProduct));
        largest[0] = (int)larger(largest[0], run->m);
        largest[1] = (int)larger(largest[1], run->n);
        sent.products += run->count;
        sent.flops += stack->runs[i].flops;
    }
    sent.tiles = tiling_count_tiles(tiling, largest[0], largest[1]);
    upload_to_other(engine, &engine->lists, pieces, stack->count + 1);
    return sent;
}

/* For the verbose mode, in which every launch runs alone. */
static double drained_seconds(Device *device) {
    if (!device->settings.is_verbose) {
        return 0;
    }
    device_drain(device);
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void report(StackEngine *engine, const char *what, int64_t flops, double start) {
    Device *device = engine->device;
    const double seconds = drained_seconds(device) - start;
    if (device->settings.is_verbose && device_is_well(device)) {
        fprintf(stderr, "weft: %s device %d: %s %s, %.3f ms, %.1f GFLOP/s\n", device->api->name,
                device->number, elements[engine->type].name, what, 1e3 * seconds,
                1e-9 * (double)flops / seconds);
    }
}

static void report_stack(StackEngine *engine, const SentStack *stack, double start) {
    const Tiling *tiling = &stack->tiling;
    char shape[64] = "mixed";
    char what[128];
    if (tiling->m) {
        snprintf(shape, sizeof shape, "%d x %d x %d, uniform%s", tiling->m, tiling->n, tiling->k,
                 tiling->share_m ? ", tensor" : "");
    }
    snprintf(what, sizeof what, "stack %s, %" PRId64 " products in %d groups", shape,
             stack->products, stack->groups);
    report(engine, what, stack->flops, start);
}

static void *kernel_for(StackEngine *engine, const Tiling *tiling) {
    char definitions[TILING_TEXT_BYTES];
    const KernelRecipe recipe = tiling_recipe(tiling, definitions);
    return device_kernel(engine->device, &recipe);
}

void stack_engine_launch(StackEngine *engine, const SentStack *stack) {
    const Tiling *tiling = &stack->tiling;
    void *kernel = kernel_for(engine, tiling);
    if (!kernel) {
        return;
    }
    clear_new_blocks(engine);
    const double start = drained_seconds(engine->device);
    const int64_t products = stack->groups * (int64_t)sizeof(DeviceGroup);
    void *const a = present(&engine->inputs[STORE_A]);
    void *const b = present(&engine->inputs[STORE_B]);
    void *const lists = present(&engine->lists);
    const int64_t squares = stack->groups / groups_per_square(tiling);
    const int64_t at_once = MOST_WORK_GROUPS / stack->tiles;
    for (int64_t done = 0; done < squares; done += at_once) {
        const int64_t groups = done * groups_per_square(tiling) * (int64_t)sizeof(DeviceGroup);
        KernelScalar alpha;
        const Launch launch = {kernel,
                               smaller(squares - done, at_once) * stack->tiles,
                               tiling->threads,
                               {ARGUMENT(engine->c), ARGUMENT(a), ARGUMENT(b), ARGUMENT(lists),
                                ARGUMENT(groups), ARGUMENT(products),
                                scalar_argument(engine->type, engine->alpha, &alpha),
                                ARGUMENT(stack->tiles)}};
        device_launch(engine->device, STREAM_COMPUTE, &launch);
    }
    report_stack(engine, stack, start);
}

void stack_engine_clear_plain(StackEngine *engine, Store store, int64_t element_count) {
    device_clear(engine->device, STREAM_COMPUTE, (DeviceAddress){engine->plain[store], 0},
                 element_count * elements[engine->type].bytes);
}

void stack_engine_move(StackEngine *engine, Store store, const DevicePlacement *placements,
                       int64_t count, int stride) {
    const Tiling tiling = tiling_for_moves(engine->type, &engine->device->facts);
    void *kernel = kernel_for(engine, &tiling);
    const int adds = store == STORE_C;
    void *const source = adds ? engine->plain[store] : present(&engine->inputs[store]);
    void *const target = adds ? engine->c : engine->plain[store];
    const int64_t at_once =
        list_bytes(&engine->settings, engine->rooms.products) / (int64_t)sizeof *placements;
    clear_new_blocks(engine);
    for (int64_t done = 0; done < count; done += at_once) {
        const int64_t now = smaller(count - done, at_once);
        const Piece piece = {(char *)(placements + done), .end = now * (int64_t)sizeof *placements};
        upload_to_other(engine, &engine->lists, &piece, 1);
        void *const list = present(&engine->lists);
        const Launch launch = {
            kernel,
            now,
            tiling.threads,
            {ARGUMENT(target), ARGUMENT(source), ARGUMENT(list), ARGUMENT(stride), ARGUMENT(adds)}};
        device_launch(engine->device, STREAM_COMPUTE, &launch);
    }
}

bool stack_engine_open_gemm(const StackEngine *engine) {
    Device *device = engine->device;
    const weft_status status = device->api->open_blas(device->session);
    return status != WEFT_ERROR_UNAVAILABLE && device_note(device, status);
}

void stack_engine_gemm(StackEngine *engine, int m, int n, int k) {
    Device *device = engine->device;
    const GemmTask task = {.type = engine->type,
                           .op_a = WEFT_OP_N,
                           .op_b = WEFT_OP_N,
                           .m = m,
                           .n = n,
                           .k = k,
                           .alpha = engine->alpha,
                           .beta = weft_real(1),
                           .a = engine->plain[STORE_A],
                           .b = engine->plain[STORE_B],
                           .c = engine->plain[STORE_C],
                           .a_stride = m,
                           .b_stride = k,
                           .c_stride = m};
    const GemmBuffers buffers = {engine->plain[STORE_A], engine->plain[STORE_B],
                                 engine->plain[STORE_C]};
    const double start = drained_seconds(device);
    (void)DEVICE_CALL(device, gemm, &task, &buffers);
    char what[64];
    snprintf(what, sizeof what, "region %d x %d x %d", m, n, k);
    report(engine, what, (int64_t)m * n * k * elements[engine->type].flops, start);
}
