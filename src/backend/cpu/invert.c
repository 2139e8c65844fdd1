/* The inverse of a small local triangle, by solving with strips of the identity. */
#include "backend/backend.h"
#include "base/element.h"
#include "base/integers.h"

#include <string.h>

enum { STRIP = 16 };

/* Some rows of X L = I, or columns of L X = I, with just the part of L that they depend on. */
static SolveTask strip_of(const InvertTask *task, int64_t start, int64_t most) {
    const int64_t width = smaller(most, task->order - start);
    const bool is_left = task->side == WEFT_LEFT;
    const int64_t first = is_left ? start : 0;
    const int64_t bytes = elements[task->type].bytes;
    return (SolveTask){.type = task->type,
                       .side = task->side,
                       .op = WEFT_OP_N,
                       .is_lower = true,
                       .m = is_left ? task->order - start : width,
                       .n = is_left ? width : start + width,
                       .alpha = weft_real(1),
                       .a = (const char *)task->l + (first + first * task->stride) * bytes,
                       .b = (char *)task->x + (start + first * task->stride) * bytes,
                       .a_stride = task->stride,
                       .b_stride = task->stride};
}

static void solve_strips(const Backend *backend, const InvertTask *task, int64_t width) {
    memset(task->x, 0, (size_t)(task->order * task->stride * elements[task->type].bytes));
    for (int64_t j = 0; j < task->order; j++) {
        element_store(task->type, task->x, j + j * task->stride, weft_real(1));
    }
    for (int64_t start = 0; start < task->order; start += width) {
        const SolveTask strip = strip_of(task, start, width);
        backend_solve(backend, &strip);
    }
}

/* A strip multiplies zeros of X's upper triangle, and 0 * inf would spoil elements that do not
 * depend on the infinity. Strips of width 1 have no such zeros. */
void backend_invert(const Backend *backend, const InvertTask *task) {
    solve_strips(backend, task, STRIP);
    if (!backend_is_finite(backend, task->type, task->x, task->order, task->order, task->stride)) {
        solve_strips(backend, task, 1);
    }
}

double invert_products(weft_side side, int64_t order) {
    double products = 0;
    for (int64_t start = 0; start < order; start += STRIP) {
        const int64_t width = smaller(STRIP, order - start);
        const int64_t reach = side == WEFT_LEFT ? order - start : start + width;
        products += (double)(width * reach * (reach + 1)) / 2;
    }
    return products;
}
