#include "verify/methods.h"

static void start(const Case *run, Recast *recast) {
    *recast = (Recast){*run->job, *run};
    recast->run.job = &recast->job;
}

static void cast(const Case *run, int operand, int role, Recast *recast) {
    recast->job.matrices[role] = run->job->matrices[operand];
    recast->job.matrices[role].same_as = UNSET;
    recast->run.matrices[role] = run->matrices[operand];
}

void recast_exchanged(const Case *run, Recast *recast) {
    start(run, recast);
    cast(run, A, B, recast);
    cast(run, B, A, recast);
    recast->job.alpha = job_second_alpha(run->job);
}

void recast_solved(const Case *run, const Matrix *solution, Recast *recast) {
    const Job *job = run->job;
    const int triangle = job->side == SIDE_LEFT ? A : B;
    start(run, recast);
    cast(run, A, triangle, recast);
    cast(run, C, !triangle, recast);
    cast(run, B, C, recast);
    recast->run.matrices[!triangle] = *solution;
    recast->job.operation = MULTIPLY;
    recast->job.ops[triangle] = job->ops[A];
    recast->job.ops[!triangle] = OP_N;
    const long double size = hypotl(job->alpha.real, job->alpha.imaginary);
    recast->job.alpha = (weft_scalar){(double)(job->alpha.real / size / size),
                                      (double)(-job->alpha.imaginary / size / size)};
}
