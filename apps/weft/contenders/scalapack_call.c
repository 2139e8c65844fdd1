#include "contenders/scalapack_call.h"

#include "contenders/contenders.h"

#include <string.h>

enum { OUTSIDE = -1 };

/* p?gemr2d takes 10^8 for "unknown", and ends the program on meeting it. */
#define LARGEST_PARAMETER 99999999

static bool shares_grid_with_c(const Job *job, int operand) {
    return memcmp(job->matrices[operand].grid, job->matrices[C].grid, sizeof job->grid) == 0;
}

static bool is_moved(const Job *job, int operand) {
    return job_uses(job, operand) && !shares_grid_with_c(job, operand) &&
           !pblas_of(job).changes_grids;
}

static bool is_expanded(const Job *job, int operand) {
    return operand != C && job_structure(job, operand) != WEFT_GENERAL &&
           pblas_of(job).expands_inputs;
}

static int64_t first_owner(const JobMatrix *matrix, int d) {
    return (matrix->offset[d] / matrix->block[d] + matrix->source[d]) % matrix->grid[d];
}

/* Right-hand sides need suit only by their rows, and p?lauum may start inside a block. */
static bool suits_solvers(const Job *job) {
    const JobMatrix *c = &job->matrices[C];
    const int other = job_uses(job, B) ? !job_operation(job)->starts_as : C;
    const JobMatrix *square = &job->matrices[other];
    const int64_t block = square->block[ROW];
    const int64_t inside = job->operation == SQUARE_TRIANGLE ? c->offset[ROW] % block : 0;
    bool suits = is_plain(c) && is_plain(square) && shares_grid_with_c(job, other);
    for (int d = ROW; d <= COLUMN; d++) {
        suits = suits && square->block[d] == block && square->offset[d] % block == inside &&
                ((d == COLUMN && job->operation == CHOLESKY_SOLVE) ||
                 (c->block[d] == block && c->offset[d] % block == inside &&
                  first_owner(c, d) == first_owner(square, d)));
    }
    return suits;
}

/* Fails for sizes that ScaLAPACK's integers do not hold, and layouts that its solvers refuse. */
static Outcome check_job(const Job *job) {
    for (int operand = A; operand < OPERANDS; operand++) {
        const JobMatrix *matrix = &job->matrices[operand];
        for (int d = ROW; d <= COLUMN && job_uses(job, operand); d++) {
            if (matrix->shape[d] > LARGEST_PARAMETER || matrix->block[d] > LARGEST_PARAMETER ||
                matrix->first_block[d] > LARGEST_PARAMETER) {
                return FAILURE(BAD_INPUT,
                               "\"%c\" has a size or block of 10^8 or more, which is too "
                               "much for ScaLAPACK",
                               operand_letter(operand));
            }
        }
    }
    return !job_operation(job)->is_solver || suits_solvers(job)
               ? SUCCESS
               : FAILURE(BAD_INPUT,
                         "ScaLAPACK's p?%s needs C and any factor on one grid, with the same "
                         "square blocks, "
                         "starting at a block on the same rank",
                         pblas_of(job).name);
}

int scalapack_extra_copies(const Job *job, int operand) {
    return (operand != C && is_moved(job, operand) ? 4 : pblas_of(job).changes_grids) +
           is_expanded(job, operand);
}

/* The 9-entry form where it will do, since some libraries know no other. */
static void describe(const weft_matrix *whole, int context, Described *described) {
    const weft_layout layout = weft_matrix_layout(whole);
    const bool is_long =
        layout.first_rows != layout.block_rows || layout.first_columns != layout.block_columns;
    int *entry = described->descriptor;
    *entry++ = is_long ? 2 : 1;
    *entry++ = context;
    *entry++ = (int)layout.rows;
    *entry++ = (int)layout.columns;
    if (is_long) {
        *entry++ = (int)layout.first_rows;
        *entry++ = (int)layout.first_columns;
    }
    *entry++ = (int)layout.block_rows;
    *entry++ = (int)layout.block_columns;
    *entry++ = layout.source_row;
    *entry++ = layout.source_column;
    *entry = (int)weft_matrix_stride(whole);
    described->data = weft_matrix_data(whole);
}

static void describe_operand(ScalapackCall *call, int operand) {
    const Case *run = call->run;
    Described *described = &call->operands[operand];
    describe(operand == C ? run->other_c.whole : run->matrices[operand].whole,
             call->contexts[operand], described);
    for (int d = ROW; d <= COLUMN; d++) {
        described->corner[d] = (int)run->job->matrices[operand].offset[d] + 1;
        described->extent[d] = (int)job_extent(run->job, operand, d);
    }
}

/* Room for an operand in a plain layout, on the grid of `host`. */
static Outcome make_plain(const ScalapackCall *call, int operand, int host, Described *described) {
    const Job *job = call->run->job;
    const int *extent = call->operands[operand].extent;
    const int64_t *block = job->matrices[operand].block;
    const weft_layout layout = {extent[ROW], extent[COLUMN], block[ROW], block[COLUMN],
                                block[ROW],  block[COLUMN],  0,          0};
    *described = (Described){.corner = {1, 1}, .extent = {extent[ROW], extent[COLUMN]}};
    CHECK(from_library(weft_matrix_create(call->run->grids[host], (weft_type)job->type, &layout,
                                          &described->memory)));
    describe(described->memory, call->contexts[host], described);
    return SUCCESS;
}

static Outcome find_routines(ScalapackCall *call) {
    const Job *job = call->run->job;
    const weft_type type = (weft_type)job->type;
    const Scalapack *library = call->library;
    for (int input = A; input <= B; input++) {
        if (is_moved(job, input)) {
            CHECK(
                scalapack_find(library, type, "gemr2d", (void **)&call->redistribute, &call->file));
        }
        if (is_expanded(job, input)) {
            CHECK(
                scalapack_find(library, type, "tradd", (void **)&call->add_triangle, &call->file));
        }
        if ((is_moved(job, input) && !is_plain(&job->matrices[input])) || call->loaded_input >= 0) {
            CHECK(scalapack_find(library, type, "geadd", (void **)&call->add, &call->file));
        }
    }
    if (call->pblas.earlier_name) {
        CHECK(scalapack_find(library, type, call->pblas.earlier_name,
                             (void **)&call->earlier_routine, &call->file));
    }
    return scalapack_find(library, type, call->pblas.name, (void **)&call->routine, &call->file);
}

static int make_grid(const ScalapackCall *call, const int64_t shape[2]) {
    int context = call->system_handle;
    call->library->grid_init(&context, call->run->job->grid_order == WEFT_ROW_MAJOR ? "R" : "C",
                             (int)shape[ROW], (int)shape[COLUMN]);
    return context < 0 ? OUTSIDE : context;
}

Outcome scalapack_call_open(ScalapackCall *call, const Scalapack *library, const Case *run) {
    const Job *job = run->job;
    *call = (ScalapackCall){.run = run,
                            .library = library,
                            .contexts = {OUTSIDE, OUTSIDE, OUTSIDE},
                            .pblas = pblas_of(job),
                            .loaded_input = pblas_overwritten_input(job)};
    call->system_handle = library->system_handle(run->ranks);
    call->all_ranks = make_grid(call, (int64_t[]){1, size_of(run->ranks)});
    for (int operand = C; operand >= A; operand--) {
        if (job_uses(job, operand)) {
            call->contexts[operand] = operand != C && shares_grid_with_c(job, operand)
                                          ? call->contexts[C]
                                          : make_grid(call, job->matrices[operand].grid);
            describe_operand(call, operand);
        }
    }
    /* At once, since two libraries may share one BLACS and be given the same handle. */
    library->free_system_handle(call->system_handle);
    for (int input = A; input <= B; input++) {
        CHECK(is_expanded(job, input) ? make_plain(call, input, C, &call->expanded[input])
                                      : SUCCESS);
        if (is_moved(job, input)) {
            CHECK(make_plain(call, input, C, &call->moved[input]));
            CHECK(is_plain(&job->matrices[input])
                      ? SUCCESS
                      : make_plain(call, input, input, &call->plain[input]));
        }
    }
    return agree(run->ranks, find_routines(call));
}

void scalapack_call_close(ScalapackCall *call) {
    if (!call->library) {
        return;
    }
    for (int input = A; input <= B; input++) {
        weft_matrix_free(call->plain[input].memory);
        weft_matrix_free(call->moved[input].memory);
        weft_matrix_free(call->expanded[input].memory);
        if (call->contexts[input] != OUTSIDE && call->contexts[input] != call->contexts[C]) {
            call->library->grid_exit(call->contexts[input]);
        }
    }
    if (call->contexts[C] != OUTSIDE) {
        call->library->grid_exit(call->contexts[C]);
    }
    call->library->grid_exit(call->all_ranks);
}

static const Described *bring_to_grid_of_c(const ScalapackCall *call, int input) {
    const Described *from = &call->operands[input];
    if (!call->moved[input].memory) {
        return from;
    }
    if (call->plain[input].memory) {
        const TypedScalar one = typed_scalar(call->run->job, weft_real(1));
        const TypedScalar zero = typed_scalar(call->run->job, weft_real(0));
        if (call->contexts[input] != OUTSIDE) {
            call->add("N", SUBMATRIX_EXTENTS(from), &one, SUBMATRIX(from), &zero,
                      SUBMATRIX(&call->plain[input]));
        }
        from = &call->plain[input];
    }
    call->redistribute(SUBMATRIX_EXTENTS(from), SUBMATRIX(from), SUBMATRIX(&call->moved[input]),
                       &call->all_ranks);
    return &call->moved[input];
}

/* A plain layout starts with a whole block on the grid's first rank. */
static void settle_diagonal(const ScalapackCall *call, int input) {
    const Job *job = call->run->job;
    const Described *whole = &call->expanded[input];
    int position[2];
    weft_grid_position(call->run->grids[C], &position[ROW], &position[COLUMN]);
    const LocalPart part = {.type = (weft_type)job->type,
                            .data = whole->data,
                            .stride = weft_matrix_stride(whole->memory),
                            .structure = job_structure(job, input)};
    for (int64_t index = 0; index < whole->extent[ROW] && index < whole->extent[COLUMN]; index++) {
        int64_t local[2];
        bool is_own = true;
        for (int d = ROW; d <= COLUMN; d++) {
            const int64_t block = job->matrices[input].block[d];
            const int64_t parts = job->matrices[C].grid[d];
            is_own = is_own && index / block % parts == position[d];
            local[d] = index / block / parts * block + index % block;
        }
        if (is_own) {
            part_set(&part, local[ROW], local[COLUMN],
                     part_element(&part, local[ROW], local[COLUMN], 0, 0, false));
        }
    }
}

/* The mirror goes first, since it takes the diagonal along. Without one, the zeros stay. */
static const Described *expand(const ScalapackCall *call, int input, const Described *from) {
    const Job *job = call->run->job;
    const Described *whole = &call->expanded[input];
    if (!whole->memory) {
        return from;
    }
    const TypedScalar one = typed_scalar(job, weft_real(1));
    const TypedScalar zero = typed_scalar(job, weft_real(0));
    const bool is_lower = job_triangle(job, input) == WEFT_LOWER;
    if (job_has_mirror(job, input)) {
        const TypedScalar sign =
            typed_scalar(job, weft_real(job_structure(job, input) == WEFT_ANTISYMMETRIC ? -1 : 1));
        call->add_triangle(
            is_lower ? "U" : "L", job_structure(job, input) == WEFT_HERMITIAN ? "C" : "T",
            SUBMATRIX_EXTENTS(from), &sign, SUBMATRIX(from), &zero, SUBMATRIX(whole));
    }
    call->add_triangle(is_lower ? "L" : "U", "N", SUBMATRIX_EXTENTS(from), &one, SUBMATRIX(from),
                       &zero, SUBMATRIX(whole));
    settle_diagonal(call, input);
    return whole;
}

static void call_routines(const ScalapackCall *call, const Described *a, const Described *b) {
    const Job *job = call->run->job;
    const Described *c = &call->operands[C];
    const TypedScalar alpha = typed_scalar(job, job->alpha);
    const TypedScalar beta = typed_scalar(job, job->beta);
    const TypedScalar second_alpha = typed_scalar(job, job_second_alpha(job));
    const TypedScalar one = typed_scalar(job, weft_real(1));
    a = expand(call, A, a);
    b = expand(call, B, b);
    const PblasArguments arguments = {
        a, b, c, &alpha, &beta, &second_alpha, &one, &call->all_ranks};
    if (call->earlier_routine) {
        call->pblas.call(call->earlier_routine, job, &arguments);
    }
    call->pblas.call(call->routine, job, &arguments);
}

void scalapack_call_load(const ScalapackCall *call) {
    const Described *source =
        call->loaded_input < 0 ? NULL : bring_to_grid_of_c(call, call->loaded_input);
    if (source && call->contexts[C] != OUTSIDE) {
        const TypedScalar one = typed_scalar(call->run->job, weft_real(1));
        const TypedScalar zero = typed_scalar(call->run->job, weft_real(0));
        call->add("N", SUBMATRIX_EXTENTS(source), &one, SUBMATRIX(source), &zero,
                  SUBMATRIX(&call->operands[C]));
    }
}

void scalapack_call_run(const ScalapackCall *call) {
    const Described *a = call->loaded_input == A ? &call->operands[C] : bring_to_grid_of_c(call, A);
    const Described *b = call->loaded_input == B ? &call->operands[C] : bring_to_grid_of_c(call, B);
    if (call->pblas.changes_grids || call->contexts[C] != OUTSIDE) {
        call_routines(call, a, b);
    }
}

static Outcome open_contender(ContenderCall *call) {
    ScalapackCall *own = call->state = allocate(1, sizeof *own);
    CHECK(scalapack_call_open(own, &call->contender->scalapack, call->run));
    call->file = own->file;
    /* p?herk drops the imaginary parts of the diagonal that it adds to, and Weft keeps them. */
    call->is_comparable = strcmp(own->pblas.name, "herk") != 0 || is_zero(call->run->job->beta);
    return SUCCESS;
}

static Outcome reset_contender(const ContenderCall *call) {
    scalapack_call_load(call->state);
    return case_reset_c(call->run, &call->run->other_c);
}

static Outcome call_contender(const ContenderCall *call) {
    scalapack_call_run(call->state);
    return SUCCESS;
}

static void close_contender(const ContenderCall *call) {
    scalapack_call_close(call->state);
}

const Adapter scalapack_adapter = {.name = "scalapack",
                                   .check_job = check_job,
                                   .open = open_contender,
                                   .reset = reset_contender,
                                   .call = call_contender,
                                   .close = close_contender};
