/* From compressed rows, and from coordinates, to blocks. Each rank packs its own rows into blocks,
 * which then travel whole. */
#include "base/status.h"
#include "base/traps.h"
#include "rows/rows.h"

#include <inttypes.h>
#include <stdlib.h>

/* For a block column: its block in the row that was last to have one. */
typedef struct {
    int row;
    char *values;
} Latest;

static weft_status refuse_index(int64_t index, int64_t extent) {
    return FAIL(WEFT_ERROR_ARGUMENT,
                "an entry has the index %" PRId64 ", counted from 0, in a side of %" PRId64, index,
                extent);
}

/* `first` is the first of the block row's rows, among the rank's. */
static inline __attribute__((always_inline)) weft_status
pack_block_row(weft_sparse *slab, int row, const weft_csr *csr, int64_t first, Latest *latest,
               weft_type type, int index_bytes) {
    const Blocking *columns = &slab->blockings[COLUMNS];
    const int64_t height = slab->blockings[ROWS].sizes[row];
    const int64_t extent = blocking_extent(columns);
    Range present = {0, 0};
    char *values = NULL;
    for (int64_t i = 0; i < height; i++) {
        const Range entries = csr_row(csr, first + i);
        for (int64_t entry = entries.begin; entry < entries.end; entry++) {
            const int64_t j = index_load(csr->columns, index_bytes, entry) - csr->base;
            if (j < present.begin || j >= present.end) {
                TRY(j >= 0 && j < extent ? WEFT_OK : refuse_index(j, extent));
                const int column = blocking_find(columns, j);
                if (latest[column].row != row || !latest[column].values) {
                    latest[column] = (Latest){row, sparse_obtain(slab, row, column)};
                    TRY(latest[column].values ? WEFT_OK : sparse_out_of_memory(slab));
                }
                values = latest[column].values;
                present = (Range){columns->starts[column], columns->starts[column + 1]};
            }
            const int64_t place = i + (j - present.begin) * height;
            element_store(type, values, place,
                          scalar_sum(element_load(type, values, place),
                                     element_load(type, csr->values, entry)));
        }
    }
    return WEFT_OK;
}

static weft_status pack(weft_sparse *slab, const weft_csr *csr) {
    const Blocking *rows = &slab->blockings[ROWS];
    Latest *latest = calloc((size_t)slab->blockings[COLUMNS].count + 1, sizeof *latest);
    weft_status status = latest ? WEFT_OK : sparse_out_of_memory(slab);
    traps_suspend(1);
    for (int own = 0; latest && status == WEFT_OK && own < rows->own_count; own++) {
        const int row = rows->own[own];
        const int64_t first = rows->starts[row] - rows->starts[rows->own[0]];
        status = slab->type == WEFT_FLOAT64 && csr->index_bytes == sizeof(int)
                     ? pack_block_row(slab, row, csr, first, latest, WEFT_FLOAT64, sizeof(int))
                     : pack_block_row(slab, row, csr, first, latest, slab->type, csr->index_bytes);
    }
    traps_resume(1);
    free(latest);
    return status;
}

static weft_status set_by_slab(AnyMatrix target, bool is_transposed, const weft_csr *csr,
                               const int64_t *starts) {
    weft_sparse *slab = NULL;
    TRY(slab_create(target, is_transposed, starts, &slab));
    Delivery delivery;
    weft_status status = comm_agree(&slab->grid->context->comm, pack(slab, csr));
    status = status == WEFT_OK ? delivery_open(&delivery, target) : status;
    if (status == WEFT_OK) {
        status = delivery_of_sparse(&delivery, slab, is_transposed, 0, 0);
    }
    weft_sparse_free(slab);
    return status;
}

typedef struct {
    const weft_csr *csr;
    int64_t first_row;
} BlockRows;

static void add_blocks(Delivery *delivery, const void *user) {
    const BlockRows *source = user;
    const weft_csr *csr = source->csr;
    const int64_t height = larger(csr->block_rows, 1);
    const int64_t width = larger(csr->block_columns, 1);
    const int64_t bytes = height * width * elements[any_type(delivery->target)].bytes;
    for (int64_t row = 0; row < csr->rows / height; row++) {
        const Range blocks = csr_row(csr, row);
        for (int64_t block = blocks.begin; block < blocks.end; block++) {
            const int64_t column = index_load(csr->columns, csr->index_bytes, block) - csr->base;
            delivery_add(delivery, &(Patch){{source->first_row + row * height, column * width},
                                            {height, width},
                                            (const char *)csr->values + block * bytes,
                                            width,
                                            {.transposes = true}});
        }
    }
}

/* Collective, for patches that may overlap. */
static weft_status set_sum(AnyMatrix target, PatchSource *source, const void *user) {
    Delivery delivery;
    TRY(delivery_open(&delivery, target));
    delivery.adds = true;
    traps_suspend(1);
    const weft_status status = delivery_run(&delivery, source, user);
    traps_resume(1);
    return status;
}

static weft_status check_block_columns(const weft_csr *csr, int64_t extent) {
    const int64_t count = extent / larger(csr->block_columns, 1);
    for (int64_t row = 0; row < csr->rows / larger(csr->block_rows, 1); row++) {
        const Range blocks = csr_row(csr, row);
        for (int64_t block = blocks.begin; block < blocks.end; block++) {
            const int64_t column = index_load(csr->columns, csr->index_bytes, block) - csr->base;
            TRY(column >= 0 && column < count ? WEFT_OK : refuse_index(column, count));
        }
    }
    return WEFT_OK;
}

weft_status rows_set_compressed(AnyMatrix target, bool is_transposed, const weft_csr *csr) {
    const Communicator *comm = &any_grid(target)->context->comm;
    weft_status status = csr_check(csr);
    int64_t has_blocks = status == WEFT_OK && (csr->block_rows > 1 || csr->block_columns > 1);
    comm_most(comm, &has_blocks, 1);
    if (status == WEFT_OK && has_blocks) {
        status = check_block_columns(csr, any_extent(target, COLUMNS));
    }
    int64_t *starts = NULL;
    status = rows_share(comm, status, csr ? csr->rows : 0,
                        any_extent(target, is_transposed ? COLUMNS : ROWS), any_signature(target),
                        &starts);
    if (status == WEFT_OK && csr) {
        status = has_blocks ? set_sum(target, add_blocks, &(BlockRows){csr, starts[comm->rank]})
                            : set_by_slab(target, is_transposed, csr, starts);
    }
    free(starts);
    return status;
}

weft_status weft_sparse_set_rows(weft_sparse *matrix, const weft_csr *csr) {
    return matrix ? rows_set_compressed((AnyMatrix){.sparse = matrix}, false, csr)
                  : FAIL(WEFT_ERROR_ARGUMENT, "the matrix is NULL");
}

typedef struct {
    int64_t count;
    const int64_t *indices[2];
    const char *values;
} Entries;

static void add_entries(Delivery *delivery, const void *user) {
    const Entries *entries = user;
    const int64_t bytes = elements[any_type(delivery->target)].bytes;
    for (int64_t i = 0; i < entries->count; i++) {
        delivery_add(delivery, &(Patch){{entries->indices[ROWS][i], entries->indices[COLUMNS][i]},
                                        {1, 1},
                                        entries->values + i * bytes,
                                        .stride = 1});
    }
}

static weft_status check_entries(AnyMatrix target, const Entries *entries) {
    if (entries->count < 0 ||
        (entries->count > 0 &&
         !(entries->indices[ROWS] && entries->indices[COLUMNS] && entries->values))) {
        return FAIL(WEFT_ERROR_ARGUMENT, "entries need a count of 0 or more, and three lists");
    }
    for (int d = ROWS; d <= COLUMNS; d++) {
        const int64_t extent = any_extent(target, d);
        for (int64_t i = 0; i < entries->count; i++) {
            const int64_t index = entries->indices[d][i];
            TRY(index >= 0 && index < extent ? WEFT_OK : refuse_index(index, extent));
        }
    }
    return WEFT_OK;
}

weft_status weft_sparse_set_entries(weft_sparse *matrix, int64_t count, const int64_t *rows,
                                    const int64_t *columns, const void *values) {
    TRY(matrix ? WEFT_OK : FAIL(WEFT_ERROR_ARGUMENT, "the matrix is NULL"));
    const AnyMatrix target = {.sparse = matrix};
    const Entries entries = {count, {rows, columns}, values};
    TRY(comm_agree_on(&matrix->grid->context->comm, check_entries(target, &entries),
                      sparse_signature(matrix)));
    return set_sum(target, add_entries, &entries);
}
