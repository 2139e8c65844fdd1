#include "verify/verify.h"

#include "contenders/scalapack_call.h"
#include "job/files.h"
#include "run/case.h"
#include "run/inputs.h"
#include "verify/methods.h"
#include "verify/sums.h"
#include "verify/tolerance.h"

#include <math.h>
#include <stdlib.h>

double verify_bytes(const Job *job, const LocalPart *c) {
    if (job->verify == VERIFY_NONE) {
        return 0;
    }
    const double longest =
        fmax(fmax((double)job->sizes[M], (double)job->sizes[N]), (double)verify_terms(job));
    const double norms = (double)(c->axes[ROW].count + c->axes[COLUMN].count) * sizeof(long double);
    const bool needs_norms = job->verify != VERIFY_PROBE && verify_terms(job) > 0;
    const bool scatters_terms = job->verify == VERIFY_PROBE && verify_terms(job) > 0 &&
                                !job_is_sparse(job) && job_structure(job, C) != WEFT_GENERAL;
    const double segment = job_operation(job)->is_solver ? longest : fmin(longest, SUMS_AT_ONCE);
    return 6 * segment * sizeof(Sum) + (needs_norms ? norms : 0) +
           (scatters_terms ? triangle_bytes(job) : 0);
}

/* For a fault that has no size. */
static Outcome fail_outright(const Case *run, Outcome outcome, Verdict *verdict) {
    outcome = agree(run->ranks, outcome);
    verdict->error = outcome == SUCCESS ? verdict->error : DBL_MAX;
    return outcome;
}

static Outcome check_surroundings(const Case *run, Verdict *verdict) {
    const bool is_same = part_hash_surroundings(&run->matrices[C].part) == run->surroundings;
    return fail_outright(run,
                         is_same ? SUCCESS
                                 : FAILURE(WRONG_RESULT,
                                           "rank %d's part of C has changed outside the submatrix",
                                           rank_in(run->ranks)),
                         verdict);
}

/* The probe looks at one copy of a replicated C. The others must have the same bits. */
static Outcome compare_copies(const Case *run, Verdict *verdict) {
    const int64_t *source = run->job->matrices[C].source;
    if (source[ROW] >= 0 && source[COLUMN] >= 0) {
        return SUCCESS;
    }
    const LocalPart *part = &run->matrices[C].part;
    const int64_t own = part_hash(part);
    int64_t *hashes = allocate((size_t)size_of(run->ranks), sizeof own);
    MPI_Allgather(&own, 1, MPI_INT64_T, hashes, 1, MPI_INT64_T, run->ranks);
    const bool same = hashes[part->original] == own;
    free(hashes);
    return fail_outright(run,
                         same ? SUCCESS
                              : FAILURE(WRONG_RESULT, "rank %d's copy of C differs from rank %d's",
                                        rank_in(run->ranks), part->original),
                         verdict);
}

/* Never from Weft's result, or a reference that wrote nothing would agree with it. */
void verify_clear_other_c(const Case *run) {
    part_assign(&run->other_c.part, run->initial_c.whole ? &run->initial_c.part : NULL);
}

/* The reference of a block-sparse case comes from a file, or else from the dense other C. */
static Outcome compare_blocks(const Case *run, const char *file, weft_type precision,
                              Verdict *verdict) {
    weft_sparse *reference = NULL;
    Outcome outcome = file ? sparse_load_reference(&run->sparse, run->ranks, &reference)
                           : sparse_create_like(&run->sparse, C, &reference);
    if (outcome == SUCCESS && !file) {
        outcome = from_library(weft_sparse_from_dense(reference, run->other_c.whole));
    }
    if (outcome == SUCCESS) {
        outcome = verify_by_blocks(run, reference, precision, verdict);
    }
    weft_sparse_free(reference);
    return outcome;
}

/* With an alpha of 0, there is nothing to solve. */
static bool has_residual(const Job *job) {
    return job_operation(job)->works_in_place && !is_zero(job->alpha) && isnan(job->tolerance);
}

static Outcome check_residual(const Case *run, const Matrix *reference, weft_type precision,
                              Verdict *verdict) {
    return (job_operation(run->job)->is_solver ? verify_by_equation : verify_by_residual)(
        run, reference, precision, verdict);
}

static Outcome compare_dense(const Case *run, weft_type precision, Verdict *verdict) {
    if (!has_residual(run->job)) {
        return verify_by_comparing(run, precision, verdict);
    }
    CHECK(check_residual(run, &run->other_c, precision, verdict));
    return compare_copies(run, verdict);
}

static Outcome compare_with_other_c(const Case *run, Verdict *verdict) {
    const weft_type type = (weft_type)run->job->type;
    return job_is_sparse(run->job) ? compare_blocks(run, NULL, type, verdict)
                                   : compare_dense(run, type, verdict);
}

Outcome verify_equal(const Case *run, const weft_sparse *blocks) {
    Verdict verdict = {0};
    return blocks ? verify_by_blocks(run, blocks, (weft_type)run->job->type, &verdict)
                  : compare_with_other_c(run, &verdict);
}

static Outcome verify_by_scalapack(const Case *run, const Scalapack *library, Verdict *verdict) {
    verify_clear_other_c(run);
    ScalapackCall call;
    const Outcome outcome = scalapack_call_open(&call, library, run);
    if (outcome == SUCCESS) {
        scalapack_call_load(&call);
        MPI_Barrier(run->ranks);
        const double start = MPI_Wtime();
        scalapack_call_run(&call);
        const double seconds = MPI_Wtime() - start;
        MPI_Allreduce(&seconds, &verdict->reference_seconds, 1, MPI_DOUBLE, MPI_MAX, run->ranks);
        verdict->reference = call.file;
    }
    scalapack_call_close(&call);
    CHECK(outcome);
    return compare_with_other_c(run, verdict);
}

static Outcome verify_by_file(const Case *run, Verdict *verdict) {
    const Job *job = run->job;
    verdict->reference = job->verify_file;
    int digits = 0;
    CHECK(from_library(weft_file_digits(
        run->context, file_with_dataset(job->verify_file, &job->verify_keys), &digits)));
    const weft_type precision = digits < DBL_DIG ? WEFT_FLOAT32 : (weft_type)job->type;
    if (job_is_sparse(job)) {
        return compare_blocks(run, job->verify_file, precision, verdict);
    }
    verify_clear_other_c(run);
    CHECK(inputs_load(run->job, run->ranks, run->context, OPERANDS,
                      (DenseOrSparse){.dense = job->verifies_whole_c ? run->other_c.whole
                                                                     : run->other_c.operand}));
    return compare_dense(run, precision, verdict);
}

static Outcome verify_by_method(const Case *run, const Scalapack *reference, Verdict *verdict) {
    if (run->job->verify_file) {
        verdict->method = "file";
        return verify_by_file(run, verdict);
    }
    if (run->job->verify == VERIFY_SCALAPACK) {
        verdict->method = "scalapack";
        return verify_by_scalapack(run, reference, verdict);
    }
    verdict->method = "probe";
    if (job_is_sparse(run->job)) {
        return verify_by_blocks(run, NULL, (weft_type)run->job->type, verdict);
    }
    CHECK(has_residual(run->job) ? check_residual(run, NULL, (weft_type)run->job->type, verdict)
                                 : verify_by_probe(run, verdict));
    return compare_copies(run, verdict);
}

/* An inconclusive check is worth a word even when nothing else is printed. */
static void warn_of_gaps(const Job *job, const Verdict *verdict) {
    const double share = 1 - verdict->checked;
    const double rows = (double)job->sizes[M];
    if (share > 0 && job_is_sparse(job)) {
        warn("%s: \"verify\" by %s cannot check %.3g%% of C, whose inputs hold NaN or infinity",
             job->name, verdict->method, 100 * share);
    } else if (share > 0 && job_operation(job)->works_in_place) {
        warn("%s: \"verify\" cannot check %.0f of %.0f rows: the inputs hold NaN or infinity",
             job->name, share * rows, rows);
    } else if (share > 0) {
        warn("%s: the probe cannot check %.0f of %.0f rows, whose inputs hold NaN or infinity; "
             "\"verify\": \"scalapack\" can",
             job->name, share * rows, rows);
    }
    if (verdict->resolution > COARSEST_RESOLUTION) {
        warn_once(job->name,
                  "\"verify\" by %s is too weak to tell: it must allow for errors of more than %g "
                  "of the size of C's elements",
                  verdict->method, COARSEST_RESOLUTION);
    }
}

/* A text file does not say to how many digits its values were rounded. */
static void suggest_tolerance(const Job *job, const Verdict *verdict) {
    const double rounded_to_three_digits = 1e-2;
    if (job->verify_file && file_is_text(job->verify_file) && isnan(job->tolerance) &&
        verdict->error < rounded_to_three_digits) {
        failure_describe(
            "%s; if the file has fewer digits than the type, set \"verify.tolerance\", "
            "such as 1e-6 for 7 digits",
            failure_message());
    }
}

/* What the method has found stays in the message, since it names a place. */
static Outcome check_finite(const Case *run, Outcome by_method, Verdict *verdict) {
    if (run->reads_nan || contents_result_is_finite(run)) {
        return SUCCESS;
    }
    verdict->error = DBL_MAX;
    return FAILURE(WRONG_RESULT,
                   "the inputs are finite, but the result is not; if it has overflowed %s, scale "
                   "the inputs%s%s%s",
                   weft_type_name((weft_type)run->job->type),
                   is_single(run->job->type) ? " or set a wider \"type\"" : "",
                   by_method == SUCCESS ? "" : "; ", by_method == SUCCESS ? "" : failure_message());
}

Outcome verify(const Case *run, const Scalapack *reference, Verdict *verdict) {
    *verdict = (Verdict){.method = "none"};
    const bool is_checked = run->job->verify != VERIFY_NONE;
    Outcome outcome = is_checked ? verify_by_method(run, reference, verdict) : SUCCESS;
    if (outcome == SUCCESS || outcome == WRONG_RESULT) {
        CHECK(check_finite(run, outcome, verdict));
    }
    if (!is_checked) {
        return SUCCESS;
    }
    if (outcome == SUCCESS && !job_is_sparse(run->job)) {
        outcome = check_surroundings(run, verdict);
    }
    if (outcome == SUCCESS) {
        warn_of_gaps(run->job, verdict);
    } else if (outcome == WRONG_RESULT) {
        suggest_tolerance(run->job, verdict);
    }
    return at(outcome == WRONG_RESULT ? "verification failed" : "\"verify\"", outcome);
}
