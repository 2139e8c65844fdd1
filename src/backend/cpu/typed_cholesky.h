/* The loop of cholesky.c, which includes this once for each ELEMENT. */

static int64_t NAMED(factor_columns)(void *data, int64_t order, int64_t stride) {
    ELEMENT *a = data;
    for (int64_t j = 0; j < order; j++) {
        ELEMENT *column = a + j * stride;
        for (const ELEMENT *earlier = a; earlier < column; earlier += stride) {
            const ELEMENT factor = CONJUGATE(earlier[j]);
            for (int64_t i = j; i < order; i++) {
                column[i] -= earlier[i] * factor;
            }
        }
        const REAL pivot = (REAL)column[j];
        if (!isgreater(pivot, 0)) {
            column[j] = pivot;
            return j;
        }
        const REAL root = (REAL)sqrt((double)pivot);
        column[j] = root;
        for (int64_t i = j + 1; i < order; i++) {
            column[i] /= root;
        }
    }
    return order;
}

#undef ELEMENT
#undef REAL
#undef CONJUGATE
#undef NAMED
