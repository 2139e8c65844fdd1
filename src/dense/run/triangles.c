#include "dense/run/triangles.h"

#include "base/element.h"

typedef struct {
    weft_context *context;
    const TriangularProduct *product;
    int64_t firsts[DIMENSIONS]; /* the local indices at which the whole cuboid begins */
    weft_scalar beta;
} TriangleWork;

/* An operand's part of a cuboid, as it is stored. */
typedef struct {
    Stripe stripes[2];
    int64_t shape[2];
    Band band;
    Place place;
} Face;

static TriangleWork start_work(weft_context *context, const TriangularProduct *product) {
    TriangleWork work = {context, product, .beta = product->task.beta};
    for (Index index = M; index < DIMENSIONS; index++) {
        work.firsts[index] = stripe_local(&product->cuboid.stripes[index]).begin;
    }
    return work;
}

static GemmTask task_of(const TriangleWork *work, const Cuboid *cuboid) {
    static GemmTask (*const parts[DIMENSIONS])(const GemmTask *, int64_t,
                                               int64_t) = {gemm_rows, gemm_columns, gemm_terms};
    GemmTask task = work->product->task;
    for (Index index = M; index < DIMENSIONS; index++) {
        const Range local = stripe_local(&cuboid->stripes[index]);
        task = parts[index](&task, local.begin - work->firsts[index], range_length(local));
    }
    task.beta = work->beta;
    return task;
}

static Face face_of(const TriangleWork *work, const Cuboid *cuboid, const GemmTask *task,
                    Operand operand) {
    const Place places[OPERANDS] = {{(char *)task->a, .stride = task->a_stride},
                                    {(char *)task->b, .stride = task->b_stride},
                                    {task->c, .stride = task->c_stride}};
    const int64_t sizes[DIMENSIONS] = {task->m, task->n, task->k};
    const bool is_transposed =
        operand != C && (operand == A ? task->op_a : task->op_b) != WEFT_OP_N;
    const Band *band = &work->product->staircase.bands[operand];
    Face face = {.band = is_transposed ? band_transposed(band) : *band, .place = places[operand]};
    for (int d = ROWS; d <= COLUMNS; d++) {
        const Index index = face_index(operand, d != is_transposed);
        face.stripes[d] = cuboid->stripes[index];
        face.shape[d] = sizes[index];
    }
    return face;
}

static void copy_face(const TriangleWork *work, const Face *face, const Place *source,
                      const Place *target, Update update) {
    band_copy(work->context, work->product->task.type, face->stripes, &face->band, source, target,
              &update);
}

/* Gives the task whole inputs, with zeros for what their triangles lack. False if those might meet
 * an infinity or NaN. */
static bool complete_inputs(const TriangleWork *work, const Cuboid *cuboid, GemmTask *task) {
    bool has_zeros[2] = {false, false};
    for (Operand input = A; input <= B; input++) {
        if (staircase_covers(&work->product->staircase, cuboid, input)) {
            continue;
        }
        Face face = face_of(work, cuboid, task, input);
        if (work->product->asides[input]) {
            const Place aside = {work->product->asides[input], .stride = face.shape[ROWS]};
            copy_face(work, &face, &face.place, &aside, UPDATE_MOVE);
            face.place = aside;
            *(input == A ? &task->a : &task->b) = aside.data;
            *(input == A ? &task->a_stride : &task->b_stride) = aside.stride;
        }
        face.band = band_complement(&face.band);
        has_zeros[input] =
            band_trim(&face.band, (Range[]){face.stripes[ROWS].range, face.stripes[COLUMNS].range});
        copy_face(work, &face, &face.place, &face.place, (Update){.alpha = weft_real(0)});
    }
    for (Operand input = A; input <= B; input++) {
        if (has_zeros[input]) {
            const Face other = face_of(work, cuboid, task, input == A ? B : A);
            if (!backend_is_finite(&work->context->backend, task->type, other.place.data,
                                   other.shape[ROWS], other.shape[COLUMNS], other.place.stride)) {
                return false;
            }
        }
    }
    return true;
}

/* BLAS would write both triangles, so a cuboid that C's diagonal crosses is computed aside. */
static void multiply_cuboid(const Cuboid *cuboid, void *user) {
    const TriangleWork *work = user;
    const TriangularProduct *product = work->product;
    GemmTask task = task_of(work, cuboid);
    if (!complete_inputs(work, cuboid, &task)) {
        Staircase exact = product->staircase;
        exact.crossed_area = 1;
        staircase_visit(&exact, cuboid, multiply_cuboid, user);
        return;
    }
    const double products = staircase_products(&product->staircase, cuboid);
    if (staircase_covers(&product->staircase, cuboid, C)) {
        local_gemm(work->context, &task, products, &product->planes);
        return;
    }
    const Face c = face_of(work, cuboid, &task, C);
    const Place aside = {product->asides[C], .stride = task.m};
    task.c = aside.data;
    task.c_stride = aside.stride;
    task.beta = weft_real(0);
    local_gemm(work->context, &task, products, &product->planes);
    copy_face(work, &c, &aside, &c.place, (Update){weft_real(1), .beta = work->beta});
}

void triangles_multiply(weft_context *context, const TriangularProduct *product) {
    TriangleWork work = start_work(context, product);
    /* With a triangular input, an element of C may lie in several cuboids, or in none. */
    const Band *bands = product->staircase.bands;
    if ((bands[A].is_partial || bands[B].is_partial) && !scalar_is(work.beta, 1)) {
        const Face c = face_of(&work, &product->cuboid, &product->task, C);
        copy_face(&work, &c, &c.place, &c.place, (Update){.alpha = work.beta});
        work.beta = weft_real(1);
    }
    staircase_visit(&product->staircase, &product->cuboid, multiply_cuboid, &work);
}

bool triangles_fill_with_zeros(weft_context *context, const TriangularProduct *product) {
    const TriangleWork work = start_work(context, product);
    GemmTask task = product->task;
    return complete_inputs(&work, &product->cuboid, &task);
}
