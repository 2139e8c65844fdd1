/* A program that reaches pdgemm only through pdgetrf. It needs no header, so that it can be linked
 * with any MPI's ScaLAPACK. It prints the first rank's share of the log of a determinant. */
#include <math.h>
#include <stdio.h>

void Cblacs_pinfo(int *rank, int *ranks);
void Cblacs_get(int context, int what, int *value);
void Cblacs_gridinit(int *context, const char *order, int rows, int columns);
void Cblacs_exit(int keep_mpi);
void pdgetrf_(const int *m, const int *n, double *a, const int *ia, const int *ja,
              const int *descriptor, int *pivots, int *info);

enum { ORDER = 96, BLOCK = 8 };

__attribute__((visibility("default"))) int main(void) {
    static double a[ORDER][ORDER];
    int rank = 0;
    int ranks = 0;
    int context = 0;
    Cblacs_pinfo(&rank, &ranks);
    Cblacs_get(-1, 0, &context);
    Cblacs_gridinit(&context, "R", 1, ranks);
    for (int j = 0; j < ORDER; j++) {
        for (int i = 0; i < ORDER; i++) {
            a[j][i] = sin((i + 1.0) * (j * ranks + rank + 2.0) * (i + 3.0));
        }
    }
    const int descriptor[] = {1, context, ORDER, ORDER, BLOCK, BLOCK, 0, 0, ORDER};
    int pivots[ORDER + BLOCK];
    int info = 0;
    pdgetrf_(&descriptor[2], &descriptor[3], a[0], &(int){1}, &(int){1}, descriptor, pivots, &info);
    double sum = 0;
    for (int j = 0; j < ORDER / ranks; j++) {
        sum += log(fabs(a[j][j / BLOCK * BLOCK * ranks + j % BLOCK]));
    }
    if (rank == 0) {
        printf("%.6f\n", sum);
    }
    Cblacs_exit(0);
    return info;
}
