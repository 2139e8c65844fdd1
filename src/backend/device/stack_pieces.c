#include "backend/device/stack_pieces.h"

#include "backend/device/staging.h"
#include "base/element.h"
#include "base/integers.h"
#include "base/memory.h"

enum {
    /* One thread copies less than this before the others have woken. */
    LEAST_BYTES_PER_THREAD = 128 << 10,
    /* Less than this may still be in cache when it is next read. */
    STREAMED_BYTES = 1 << 20,
};

/* Some bytes of a list of pieces, and the pinned memory that holds them. */
typedef struct {
    const Piece *pieces;
    int64_t count;
    int64_t start, end;
    char *pinned;
    weft_type real; /* the unit in which they are moved */
    bool goes_up, is_streamed;
} PieceRange;

static const Piece *first_piece(const PieceRange *stretch) {
    const Piece *piece = stretch->pieces;
    for (int64_t count = stretch->count; count > 1; count -= count / 2) {
        piece += piece[count / 2].start <= stretch->start ? count / 2 : 0;
    }
    return piece;
}

/* Lists pieces from `first` on as the rows of one column, for as long as they are treated alike. */
static const Piece *list_runs(const PieceRange *stretch, const Piece *first, RunList *list) {
    const int bytes = elements[stretch->real].bytes;
    const Piece *piece = first;
    for (; piece < stretch->pieces + stretch->count && piece->start < stretch->end &&
           piece->is_unset == first->is_unset && list->count < COPY_MOST_RUNS;
         piece++) {
        const int64_t start = larger(piece->start, stretch->start);
        const int64_t length = (smaller(piece->end, stretch->end) - start) / bytes;
        const int64_t in_pinned = (start - stretch->start) / bytes;
        const int64_t in_host =
            ((intptr_t)piece->host - (intptr_t)first->host + start - piece->start) / bytes;
        const Run run = stretch->goes_up ? (Run){in_host, in_pinned, length}
                                         : (Run){in_pinned, in_host, length};
        Run *last = list->runs + larger(list->count - 1, 0);
        if (list->count > 0 && last->from + last->length == run.from &&
            last->to + last->length == run.to) {
            last->length += length;
        } else {
            list->runs[list->count++] = run;
        }
        list->length += length;
    }
    return piece;
}

static void move_alone(const Backend *host, const PieceRange *stretch) {
    const Backend alone = {.kernels = host->kernels, .threads = 1};
    for (const Piece *piece = first_piece(stretch);
         piece < stretch->pieces + stretch->count && piece->start < stretch->end;) {
        Run runs[COPY_MOST_RUNS];
        const bool adds = !stretch->goes_up && !piece->is_unset;
        CopyTask task = {.type = stretch->real,
                         .source = stretch->goes_up ? piece->host : stretch->pinned,
                         .target = stretch->goes_up ? stretch->pinned : piece->host,
                         .rows = {.runs = runs},
                         .columns = {&(Run){0, 0, 1}, 1, 1},
                         .update = {weft_real(1), weft_real(adds), .stream = stretch->is_streamed}};
        piece = list_runs(stretch, piece, &task.rows);
        backend_copy(&alone, &task);
    }
}

/* Threads take equal bytes, whatever the pieces' sizes. */
static void move(const Backend *host, const PieceRange *whole) {
    const int64_t bytes = whole->end - whole->start;
    const int threads = (int)smaller(host->threads, divide_up(bytes, LEAST_BYTES_PER_THREAD));
    const int64_t length = round_up(divide_up(bytes, threads), CACHE_LINE);
#pragma omp parallel for num_threads(threads) schedule(static)
    for (int64_t done = 0; done < bytes; done += length) {
        PieceRange share = *whole;
        share.start += done;
        share.end = smaller(share.start + length, whole->end);
        share.pinned += done;
        move_alone(host, &share);
    }
}

/* Moves on to what the next pinned buffer holds. False after the last. */
static bool advance(const Device *device, PieceRange *stretch) {
    const int64_t total = stretch->count > 0 ? stretch->pieces[stretch->count - 1].end : 0;
    stretch->start = stretch->end;
    stretch->end = smaller(stretch->start + staging_bytes(device), total);
    stretch->is_streamed = total >= STREAMED_BYTES;
    return stretch->start < total && device_is_well(device);
}

void pieces_upload(Device *device, const Piece *pieces, int64_t count, DeviceAddress target) {
    for (PieceRange stretch = {pieces, count, .real = WEFT_FLOAT32, .goes_up = true};
         advance(device, &stretch);) {
        stretch.pinned = staging_claim(device);
        if (stretch.pinned) {
            move(device->host, &stretch);
            staging_send(device, STREAM_UPLOAD, stretch.pinned, address_plus(target, stretch.start),
                         stretch.end - stretch.start);
        }
    }
}

static void deliver(const Device *device, const void *note, const void *data) {
    PieceRange stretch = *(const PieceRange *)note;
    stretch.pinned = (char *)data;
    move(device->host, &stretch);
}

void pieces_add(Device *device, weft_type type, const Piece *pieces, int64_t count,
                DeviceAddress source) {
    const bool is_single = type == WEFT_FLOAT32 || type == WEFT_COMPLEX64;
    for (PieceRange stretch = {pieces, count, .real = is_single ? WEFT_FLOAT32 : WEFT_FLOAT64};
         advance(device, &stretch);) {
        staging_fetch(device, STREAM_DOWNLOAD, address_plus(source, stretch.start),
                      stretch.end - stretch.start, deliver, &stretch, sizeof stretch);
    }
    staging_deliver(device);
}
