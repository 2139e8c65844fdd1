/* A ScaLAPACK program on an even number of ranks, whose integers are WEFT_INT. After each call, the
 * last rank prints INFO and a weighted sum of its part of the result. */
#include "scalapack/reference.h"

#include <math.h>
#include <stdio.h>

void Cblacs_pinfo(WEFT_INT *rank, WEFT_INT *ranks);
void Cpdgemr2d(WEFT_C_GEMR2D_PARAMETERS(double));

enum { ORDER = 160, BLOCK = 8, WORK = 1 << 16 };

static double a[ORDER][ORDER], b[ORDER][ORDER], c[ORDER][ORDER], work[WORK];
static WEFT_INT shape[2], position[2], info;

/* Symmetric, and positive definite. */
static void fill(double x[ORDER][ORDER], double seed) {
    for (int j = 0; j < ORDER / shape[1]; j++) {
        for (int i = 0; i < ORDER / shape[0]; i++) {
            const long row = (i / BLOCK * shape[0] + position[0]) * BLOCK + i % BLOCK;
            const long column = (j / BLOCK * shape[1] + position[1]) * BLOCK + j % BLOCK;
            x[j][i] = sin(seed + (double)(row * column)) + (row == column ? ORDER : 0);
        }
    }
}

static void print_and_refill(const char *name) {
    double sum = 0;
    for (int j = 0; j < ORDER / shape[1]; j++) {
        for (int i = 0; i < ORDER / shape[0]; i++) {
            sum += fabs(c[j][i]) * (2 + cos(i + 3.0 * j));
        }
    }
    if (position[0] == shape[0] - 1 && position[1] == shape[1] - 1) {
        printf("%s %lld %.15e\n", name, (long long)info, sum);
    }
    fill(c, 3);
    info = -1; /* all bits, of which a solver must overwrite each */
}

#define CALL(routine, ...) (routine(__VA_ARGS__), print_and_refill(#routine))
#define PART(x) x[0], &corner, &corner, descriptor

int main(void) {
    WEFT_INT ranks = 0;
    WEFT_INT context = 0;
    Cblacs_pinfo(&(WEFT_INT){0}, &ranks);
    Cblacs_get(-1, 0, &context);
    Cblacs_gridinit(&context, "R", ranks / 2, 2);
    Cblacs_gridinfo(context, &shape[0], &shape[1], &position[0], &position[1]);
    const WEFT_INT descriptor[] = {1, context, ORDER, ORDER, BLOCK, BLOCK, 0, 0, ORDER};
    const WEFT_INT corner = 1 + BLOCK;
    const WEFT_INT n = ORDER - BLOCK - 1;
    const double alpha = 0.5;
    const double beta = -2;
    fill(a, 1);
    fill(b, 2);
    fill(c, 3);
    CALL(pdgemm_, "T", "N", &n, &n, &n, &alpha, PART(a), PART(b), &beta, PART(c));
    CALL(pdtran_, &n, &n, &alpha, PART(a), &beta, PART(c));
    CALL(pdsymm_, "R", "U", &n, &n, &alpha, PART(a), PART(b), &beta, PART(c));
    CALL(pdsyrk_, "L", "N", &n, &n, &alpha, PART(a), &beta, PART(c));
    CALL(pdtrsm_, "L", "L", "N", "N", &n, &n, &alpha, PART(a), PART(c));
    CALL(pdgemr2d_, &n, &n, PART(a), PART(c), &context);
    CALL(Cpdgemr2d, n, n - 1, a[0], 2, 3, descriptor, c[0], 4, 1, descriptor, context);
    CALL(pdpotrf_, "L", &n, PART(c), &info);
    CALL(pdpotrs_, "U", &n, &n, PART(a), PART(c), &info);
    CALL(pdtrtri_, "U", "N", &n, PART(c), &info);
    CALL(pdsyngst_, &(WEFT_INT){1}, "L", &n, PART(c), PART(b), &(double){0}, work,
         &(WEFT_INT){WORK}, &info);
    CALL(pdpotrf_, "L", &(WEFT_INT){-1}, PART(c), &info);
    CALL(pdgemm_, "N", "N", &corner, &corner, &corner, &alpha, PART(a), PART(b), &beta, PART(c));
    Cblacs_exit(0);
    return 0;
}
