/* Seeded random multiplies, transposes and redistributions against ScaLAPACK.
 * usage: test_random CASES [synchronous] [cuda | opencl] [residents] [tiny] [uncached]
 *                          [structured | solvers]
 * With `residents` any matrix may lie on the device, and with `tiny` that has little memory.
 * `uncached` has only transposes, most of them larger than a cache that it makes up.
 * `structured` has symmetric and triangular matrices, solves and rank-2k updates.
 * `solvers` has the Cholesky family, which the probe alone can check on any layout. */
#include "../../src/dense/plan/tuning.h"
#include "job/resolve.h"
#include "plan/forecast.h"
#include "run/case.h"
#include "support/jobs.h"
#include "support/mpi_spy.h"
#include "verify/tolerance.h"
#include "verify/verify.h"

#include <string.h>

enum { GUARD = 0x5a, GUARD_BYTES = 64 };

static struct {
    weft_backend backend;
    bool has_residents, is_tiny, is_uncached, is_structured, has_solvers;
} mode;

static void random_grid(int64_t grid[2], bool uses_all) {
    const int ranks = size_of(MPI_COMM_WORLD);
    do {
        grid[ROW] = random_between(1, ranks);
        grid[COLUMN] = uses_all ? ranks / grid[ROW] : random_between(1, ranks / grid[ROW]);
    } while (uses_all && grid[ROW] * grid[COLUMN] != ranks);
}

static void randomise_layout(Job *job, int operand) {
    JobMatrix *matrix = &job->matrices[operand];
    memcpy(matrix->grid, job->grid, sizeof matrix->grid);
    if (operand != C && one_in(5)) {
        random_grid(matrix->grid, false);
    }
    const bool own_block = one_in(2);
    const bool own_first = one_in(3);
    const bool is_part = one_in(3);
    for (int d = ROW; d <= COLUMN; d++) {
        matrix->block[d] = own_block ? random_between(1, one_in(4) ? 90 : 12) : job->block[d];
        matrix->first_block[d] =
            own_first ? random_between(1, 2 * matrix->block[d]) : matrix->block[d];
        matrix->source[d] = one_in(8) ? -1 : random_below((int)matrix->grid[d]);
        matrix->offset[d] = is_part ? random_between(0, 20) : 0;
        matrix->shape[d] =
            matrix->offset[d] + job_extent(job, operand, d) + (is_part ? random_between(0, 9) : 0);
    }
}

static weft_scalar random_scalar(const Job *job, double usual) {
    if (one_in(2)) {
        return weft_real(one_in(6) ? 1 - usual : usual);
    }
    return (weft_scalar){2 * random_real(), is_complex(job->type) ? random_real() : 0};
}

static void randomise_method(Job *job, int number) {
    job->algorithm = number / 4 % 7 % 5;
    const int64_t layers = random_between(1, size_of(MPI_COMM_WORLD));
    const bool may_split =
        job->algorithm == WEFT_ALGORITHM_AUTO || job->algorithm == WEFT_ALGORITHM_LAYERED;
    job->layers = may_split && size_of(MPI_COMM_WORLD) % layers == 0 && one_in(2) ? layers : UNSET;
}

static void randomise_device(Job *job) {
    job->backend = mode.backend;
    if (mode.backend != WEFT_BACKEND_CPU) {
        job->offload = job_has_products(job) ? WEFT_OFFLOAD_ALL : UNSET;
        const int64_t elements = random_between(1, 8) << (mode.has_residents ? 12 : 11);
        job->device_memory =
            mode.is_tiny ? (32 << 10) + elements * weft_type_size(job->type) : UNSET;
    }
}

static void randomise_structure(Job *job, int operand) {
    JobMatrix *matrix = &job->matrices[operand];
    matrix->triangle = random_below(2);
    if (operand != C) {
        matrix->structure = random_between(
            job->operation == SOLVE ? WEFT_TRIANGULAR : WEFT_SYMMETRIC, WEFT_UNIT_TRIANGULAR);
    }
}

/* Most have the form of one of ScaLAPACK's routines. */
static void randomise_structures(Job *job) {
    const int first = job->operation == SOLVE     ? A
                      : job->operation == RANK_2K ? C
                      : job_uses(job, B)          ? random_below(3)
                                                  : C * random_below(2);
    const bool is_usual = !one_in(3);
    for (int operand = A; operand < OPERANDS; operand++) {
        if (job_operation(job)->takes_structure[operand] &&
            (operand == first || (!is_usual && one_in(2)))) {
            randomise_structure(job, operand);
        }
    }
    if (job->operation == SOLVE) {
        job->side = random_below(2);
        job->ops[B] = UNSET;
        job->beta = job_unset().beta;
    } else if (job->operation == RANK_2K ||
               (job->operation == MULTIPLY && first == C && is_usual)) {
        const int turned = random_below(2);
        job->ops[turned] = random_between(OP_T, OP_C);
        job->ops[!turned] = OP_N;
        job->matrices[B].same_as = job->operation == MULTIPLY ? A : UNSET;
        job->beta.imaginary = 0;
    } else if (job->operation == MULTIPLY && is_usual) {
        job->ops[!first] = OP_N;
    }
}

static void randomise_solver(Job *job) {
    job->verify = VERIFY_PROBE;
    job->ops[A] = job->ops[B] = UNSET;
    job->alpha = job->beta = job_unset().alpha;
    job->matrices[A].triangle = random_below(2);
    job->matrices[A].structure =
        job->operation == INVERT ? random_between(WEFT_HERMITIAN, WEFT_UNIT_TRIANGULAR) : UNSET;
    job->eigenproblem = job->operation == STANDARD_FORM ? random_between(1, 3) : UNSET;
}

/* Sizes that a structure ties are drawn once. */
static void randomise_tied_sizes(Job *job) {
    job->sizes[M] = job->sizes[N] = job->sizes[K] = UNSET;
    for (int size = M; size < (job_has_k(job) ? SIZES : K); size++) {
        if (job->sizes[size] == UNSET) {
            job->sizes[size] = one_in(40)
                                   ? 0
                                   : random_between(1, one_in(4)                          ? 9
                                                       : one_in(mode.has_solvers ? 2 : 4) ? 600
                                                                                          : 200);
            structure_share_sizes(job);
        }
    }
}

/* An input with a structure stays where it lies if it meets only a few vectors. */
static void make_thin(Job *job) {
    const bool is_left = job->matrices[A].triangle != UNSET;
    if (is_left != (job->matrices[B].triangle != UNSET) && job->matrices[C].triangle == UNSET) {
        job->sizes[is_left ? N : M] = random_between(1, 5);
        job->algorithm = WEFT_ALGORITHM_AUTO;
        job->layers = UNSET;
    }
}

static int choose_operation(int number) {
    static const int usual[] = {MULTIPLY, MULTIPLY,  MULTIPLY,    MULTIPLY,
                                MULTIPLY, TRANSPOSE, REDISTRIBUTE};
    static const int structured[] = {MULTIPLY, MULTIPLY, MULTIPLY,  MULTIPLY,    SOLVE,
                                     SOLVE,    RANK_2K,  TRANSPOSE, REDISTRIBUTE};
    return mode.is_uncached     ? TRANSPOSE
           : mode.has_solvers   ? (int)random_between(CHOLESKY, STANDARD_FORM)
           : mode.is_structured ? structured[random_below(9)]
                                : usual[number / 4 % 7];
}

/* Types and algorithms take turns, so that a short run has them all. */
static Job random_job(int number) {
    Job job = job_unset();
    job.type = number % 4;
    job.operation = choose_operation(number);
    randomise_device(&job);
    job.seed = number;
    job.threads = one_in(mode.is_uncached ? 2 : 8) ? 2 : 1;
    job.verify = VERIFY_SCALAPACK;
    job.alpha = random_scalar(&job, 1);
    job.beta = random_scalar(&job, 0);
    job.grid_order = random_below(2);
    random_grid(job.grid, true);
    job.block[ROW] = random_between(1, one_in(2) ? 4 : 40);
    job.block[COLUMN] = one_in(4) ? random_between(1, 20) : job.block[ROW];
    for (int size = M; size < (job.operation == MULTIPLY ? SIZES : K); size++) {
        job.sizes[size] = one_in(40) ? 0 : random_between(1, one_in(4) ? 9 : 200);
    }
    if (job_has_products(&job)) {
        job.complex_products = mode.is_structured && one_in(4) ? 3 : UNSET;
        randomise_method(&job, number);
        job.ops[A] = random_below(3);
        job.ops[B] = random_below(3);
        /* Long enough for a product to be sliced around MPI's progress. */
        job.sizes[random_below(2)] += one_in(15) ? 2100 : 0;
    } else if (job.operation == TRANSPOSE) {
        job.ops[A] = one_in(2) ? OP_T : OP_C;
        const int longer = random_below(2);
        job.sizes[longer] += mode.is_uncached ? random_between(800, 4000) : 0;
        job.sizes[!longer] += mode.is_uncached ? random_below(400) : 0;
    }
    if (mode.is_structured) {
        (mode.has_solvers ? randomise_solver : randomise_structures)(&job);
        randomise_tied_sizes(&job);
        if (job.operation == MULTIPLY && one_in(3)) {
            make_thin(&job);
        }
    }
    const bool is_regular = one_in(3);
    for (int operand = A; operand < OPERANDS && !is_regular; operand++) {
        if (job_uses(&job, operand) && job_stored_as(&job, operand) == operand) {
            randomise_layout(&job, operand);
        }
    }
    return job;
}

/* A copy of an operand in the caller's memory, with guard bytes around and between its columns. */
typedef struct {
    char *memory, *before;
    size_t bytes;
    Matrix matrix;
    Matrix resident; /* a further copy, if the call is to find the operand on the device */
} Padded;

/* What may not be read. A result's other triangle keeps its values, which show any write. */
static void poison_the_unstored(const LocalPart *part) {
    const LocalAxis *axes = part->axes;
    for (int64_t j = 0; j < axes[COLUMN].count && part->structure != WEFT_GENERAL; j++) {
        const int64_t column = local_axis_global(&axes[COLUMN], j) - axes[COLUMN].offset;
        for (int64_t i = 0; i < axes[ROW].count; i++) {
            const int64_t row = local_axis_global(&axes[ROW], i) - axes[ROW].offset;
            if (!part_stores(part, row, column) ||
                (row == column && part->structure == WEFT_UNIT_TRIANGULAR)) {
                part_set(part, i, j, (weft_scalar){NAN, NAN});
            } else if (row == column && part->structure == WEFT_HERMITIAN) {
                part_set(part, i, j, (weft_scalar){part_get(part, i, j).real, NAN});
            }
        }
    }
}

static Padded pad(const Case *run, int operand) {
    const Matrix *original = &run->matrices[operand];
    const LocalAxis *axes = original->part.axes;
    const weft_layout layout = weft_matrix_layout(original->whole);
    EXPECT_EQUAL(weft_matrix_local_rows(original->whole), axes[ROW].count);
    EXPECT_EQUAL(weft_matrix_local_columns(original->whole), axes[COLUMN].count);
    Padded padded = {.matrix.part = original->part};
    LocalPart *part = &padded.matrix.part;
    part->stride = axes[ROW].count + random_below(4);
    padded.bytes =
        (size_t)(part->stride * axes[COLUMN].count * weft_type_size(part->type) + 2L * GUARD_BYTES);
    padded.memory = memset(test_allocate((int64_t)padded.bytes, 1), GUARD, padded.bytes);
    part->data = padded.memory + GUARD_BYTES;
    part_assign(part, &original->part);
    if (operand != C) {
        poison_the_unstored(part);
    }
    padded.before = memcpy(test_allocate((int64_t)padded.bytes, 1), padded.memory, padded.bytes);
    EXPECT_OK(weft_matrix_wrap(run->grids[operand], part->type, &layout, part->data, part->stride,
                               &padded.matrix.whole));
    EXPECT_FINE(case_view_operand(run, operand, &padded.matrix));
    return padded;
}

static void copy_whole(const Case *run, const Matrix *source, const Matrix *target) {
    EXPECT_OK(weft_copy(run->context, WEFT_OP_N, weft_real(1), source->whole, weft_real(0),
                        target->whole));
}

static Matrix upload(const Case *run, int operand, Padded *padded) {
    const weft_layout layout = weft_matrix_layout(padded->matrix.whole);
    Matrix *resident = &padded->resident;
    EXPECT_OK(weft_matrix_create_on_device(run->grids[operand], (weft_type)run->job->type, &layout,
                                           &resident->whole));
    EXPECT_FINE(case_view_operand(run, operand, resident));
    copy_whole(run, &padded->matrix, resident);
    return *resident;
}

static void download(const Case *run, const Padded *padded) {
    if (padded->resident.whole) {
        copy_whole(run, &padded->resident, &padded->matrix);
        weft_matrix_free(padded->resident.operand);
        weft_matrix_free(padded->resident.whole);
    }
}

/* Nothing has changed but, for C, the operand's own elements. */
static void check_and_free(Padded *padded, bool is_result) {
    const LocalPart *part = &padded->matrix.part;
    const LocalAxis *axes = part->axes;
    const int64_t size = weft_type_size(part->type);
    for (int64_t j = 0; is_result && j < axes[COLUMN].count; j++) {
        const IndexRange rows = part_stored_rows(part, j);
        const int64_t start = GUARD_BYTES + (rows.begin + j * part->stride) * size;
        memcpy(padded->before + start, padded->memory + start,
               (size_t)((rows.end - rows.begin) * size));
    }
    EXPECT(memcmp(padded->before, padded->memory, padded->bytes) == 0);
    weft_matrix_free(padded->matrix.operand);
    weft_matrix_free(padded->matrix.whole);
    free(padded->memory);
    free(padded->before);
}

static Outcome call_afresh(const Case *run) {
    CHECK(case_load_c(run));
    weft_counters_reset(run->context);
    mpi_spy.sent_bytes = mpi_spy.sends_to_self = 0;
    return case_call(run);
}

/* A limit that is too small is refused with the least that will do, which then must. */
static int64_t call_within_a_limit(const Case *run) {
    int64_t limit = one_in(3) ? run->job->memory_limit : 1L << random_between(10, 19);
    EXPECT_OK(weft_context_set(run->context, WEFT_OPTION_MEMORY_LIMIT, limit));
    /* Loading C for work in place may have its own least limit. */
    for (int refusals = 0; call_afresh(run) != SUCCESS; refusals++) {
        EXPECT(refusals <= job_operation(run->job)->works_in_place);
        EXPECT(strstr(failure_message(), "is too small") && !strstr(failure_message(), "device"));
        limit = strtoll(strrchr(failure_message(), ' '), NULL, 10);
        EXPECT_OK(weft_context_set(run->context, WEFT_OPTION_MEMORY_LIMIT, limit));
    }
    return limit;
}

static int64_t total(const Case *run, weft_counter counter) {
    int64_t value = weft_counter_read(run->context, counter);
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT64_T, MPI_SUM, run->ranks);
    return value;
}

/* Of op(X), as it counts. */
static bool has_element(const Job *job, int operand, int64_t row, int64_t column) {
    const bool is_lower =
        (job_triangle(job, operand) == WEFT_LOWER) == (job_op(job, operand) == WEFT_OP_N);
    return !job_is_triangular(job, operand) || (is_lower ? row >= column : row <= column);
}

static int64_t needed_products(const Job *job) {
    const int64_t *sizes = job->sizes;
    if (verify_terms(job) == 0 || !job_has_structure(job)) {
        return sizes[M] * sizes[N] * verify_terms(job);
    }
    if (job->operation == SOLVE) {
        return sizes[M] * sizes[N] * (sizes[K] + 1) / 2;
    }
    int64_t products = 0;
    int64_t *rows_above = test_allocate(sizes[M] + 1, sizeof *rows_above);
    for (int64_t l = 0; l < sizes[K]; l++) {
        for (int64_t i = 0; i < sizes[M]; i++) {
            rows_above[i + 1] = rows_above[i] + has_element(job, A, i, l);
        }
        for (int64_t j = 0; j < sizes[N]; j++) {
            const int64_t all = rows_above[sizes[M]];
            const int64_t in_c = !job_is_triangular(job, C) ? all
                                 : job_triangle(job, C) == WEFT_LOWER
                                     ? all - rows_above[j < sizes[M] ? j : sizes[M]]
                                     : rows_above[j < sizes[M] ? j + 1 : sizes[M]];
            products += has_element(job, B, l, j) ? in_c : 0;
        }
    }
    free(rows_above);
    return products * (job->operation == RANK_2K ? 2 : 1);
}

static void check_forecast(const Case *run, int64_t limit, bool shares_memory) {
    Job job = *run->job;
    job.memory_limit = limit;
    MPI_Comm node = MPI_COMM_NULL;
    MPI_Comm_split_type(run->ranks, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    int node_ranks = size_of(node);
    MPI_Comm_free(&node);
    MPI_Bcast(&node_ranks, 1, MPI_INT, 0, run->ranks); /* the last node may have fewer */
    Forecast forecast;
    EXPECT_FINE(forecast_make(&job, shares_memory ? node_ranks : 1, true, &forecast));
    for (int figure = FLOPS; figure <= MESSAGES; figure++) {
        EXPECT_EQUAL(weft_counter_read(run->context, figures[figure].counter),
                     forecast.ranks[rank_in(run->ranks)][figure]);
    }
    forecast_free(&forecast);
}

static void check_counters(const Case *run, int64_t limit, bool shares_memory) {
    const Job *job = run->job;
    const int64_t terms = needed_products(job);
    /* A rank-2k that mirrors one whole product makes the diagonal only once. */
    const int64_t unit = is_complex(job->type) ? 8 : 2;
    const int64_t missing = terms * unit - total(run, WEFT_COUNTER_FLOPS);
    EXPECT(missing == 0 || mode.has_solvers ||
           (job->operation == RANK_2K && missing == job->sizes[N] * job->sizes[K] * unit));
    const bool has_leaves = job_operation(job)->works_in_place; /* which the processor solves */
    const int64_t flops = total(run, WEFT_COUNTER_FLOPS);
    const int64_t on_devices = total(run, WEFT_COUNTER_DEVICE_FLOPS);
    EXPECT(mode.backend == WEFT_BACKEND_CPU
               ? on_devices == 0
               : on_devices == flops || (has_leaves && on_devices < flops));
    EXPECT(total(run, WEFT_COUNTER_EXECUTED_FLOPS) >= flops);
    if (mode.is_structured && mode.backend == WEFT_BACKEND_CPU) {
        check_forecast(run, limit, shares_memory);
    }
    EXPECT_EQUAL(total(run, WEFT_COUNTER_BYTES_SENT), total(run, WEFT_COUNTER_BYTES_RECEIVED));
    EXPECT(weft_counter_read(run->context, WEFT_COUNTER_WORKSPACE_BYTES) <= limit);
    if (terms > 0 && !has_leaves && job->algorithm != WEFT_ALGORITHM_AUTO) {
        EXPECT_EQUAL(weft_counter_read(run->context, WEFT_COUNTER_ALGORITHM), job->algorithm);
    }
    EXPECT_EQUAL(mpi_spy.sends_to_self, 0);
    EXPECT_EQUAL(weft_context_get(run->context, WEFT_OPTION_SHARED_MEMORY), shares_memory);
    if (!shares_memory) {
        EXPECT_EQUAL(mpi_spy.sent_bytes, weft_counter_read(run->context, WEFT_COUNTER_BYTES_SENT));
    } else if (weft_node(run->context, WEFT_NODE_RANKS) == size_of(run->ranks)) {
        EXPECT(mpi_spy.sent_bytes <=
               COPIED_BYTES * weft_counter_read(run->context, WEFT_COUNTER_MESSAGES_SENT));
    }
}

static void check_repeat(const Case *run, const Padded *c) {
    char *first = memcpy(test_allocate((int64_t)c->bytes, 1), c->memory, c->bytes);
    EXPECT_FINE(call_afresh(run));
    EXPECT(memcmp(first, c->memory, c->bytes) == 0);
    free(first);
}

static void check_case(int number, weft_context *world, const Scalapack *scalapack) {
    random_seed((uint64_t)number * 100 + (uint64_t)size_of(MPI_COMM_WORLD) +
                (mode.is_tiny ? 50 : 0));
    Job job = random_job(number);
    resolve_job(&job, world);
    const bool shares_memory = !one_in(3);
    mpi_spy.ranks_per_node = one_in(2) ? 2 : 0;
    Case run;
    EXPECT_FINE(case_open(&run, &job, MPI_COMM_WORLD, false));
    EXPECT_OK(weft_context_set(run.context, WEFT_OPTION_SHARED_MEMORY, shares_memory));

    Case in_padding = run;
    Padded padded[OPERANDS] = {0};
    for (int operand = A; operand < OPERANDS; operand++) {
        if (job_uses(&job, operand)) {
            padded[operand] = pad(&run, operand);
            in_padding.matrices[operand] = mode.has_residents && one_in(2)
                                               ? upload(&run, operand, &padded[operand])
                                               : padded[operand].matrix;
        }
    }
    check_counters(&run, call_within_a_limit(&in_padding), shares_memory);
    if (job_operation(&job)->works_in_place && mode.backend == WEFT_BACKEND_CPU) {
        check_repeat(&in_padding, &padded[C]);
    }
    EXPECT_OK(weft_context_set(run.context, WEFT_OPTION_MEMORY_LIMIT, job.memory_limit));
    for (int operand = A; operand < OPERANDS; operand++) {
        download(&run, &padded[operand]);
    }
    part_assign(&run.matrices[C].part, &padded[C].matrix.part);
    for (int operand = A; operand < OPERANDS; operand++) {
        if (padded[operand].memory) {
            check_and_free(&padded[operand], operand == C);
        }
    }
    Verdict verdict;
    EXPECT_FINE(case_finish(&run));
    EXPECT_FINE(verify(&run, scalapack, &verdict));
    job.verify = VERIFY_PROBE;
    EXPECT_FINE(verify(&run, NULL, &verdict));
    case_close(&run);
}

static void read_mode(char **words) {
    for (; *words; words++) {
        mpi_spy.synchronous |= strcmp(*words, "synchronous") == 0;
        mode.has_residents |= strcmp(*words, "residents") == 0;
        mode.has_solvers |= strcmp(*words, "solvers") == 0;
        mode.is_structured |= mode.has_solvers || strcmp(*words, "structured") == 0;
        mode.is_tiny |= strcmp(*words, "tiny") == 0;
        if (strcmp(*words, "uncached") == 0) {
            mode.is_uncached = true;
            setenv("HWLOC_SYNTHETIC", "l2:16(size=262144) core:1 pu:1", 1);
        }
        for (weft_backend backend = 0; weft_backend_name(backend); backend++) {
            mode.backend = strcmp(*words, weft_backend_name(backend)) == 0 ? backend : mode.backend;
        }
    }
}

int main(int count, char **arguments) {
    int provided = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    EXPECT(count > 1);
    read_mode(arguments + 2);
    Scalapack scalapack;
    weft_context *world = NULL;
    EXPECT_OK(weft_context_create(MPI_COMM_WORLD, &world));
    const bool runs =
        scalapack_load(NULL, &scalapack) == SUCCESS &&
        (mode.backend == WEFT_BACKEND_CPU || weft_device_count(mode.backend, &(int){0}) == WEFT_OK);
    for (int number = 0; runs && number < strtol(arguments[1], NULL, 10); number++) {
        check_case(number, world, &scalapack);
    }
    EXPECT(!runs || size_of(MPI_COMM_WORLD) == 1 || mpi_spy.sends > 0);
    weft_context_free(world);
    MPI_Finalize();
    return runs ? 0 : SKIPPED;
}
