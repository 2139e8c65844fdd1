#include "verify/findings.h"

#include "verify/tolerance.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

void findings_judge(Findings *findings, const Finding *finding, long double difference) {
    const long double ratio = difference / finding->scale;
    const double error = ratio < DBL_MAX ? (double)ratio : DBL_MAX;
    if (difference != 0 && error > findings->error) {
        findings->error = error;
        findings->worst = *finding;
    }
}

/* By how much the scales must grow for the sum behind the worst finding. An error is rarely near
 * its tolerance, so this is asked only of one that would fail. */
static double find_widening(Finding worst, int owner, const Case *run, weft_type precision,
                            double tolerance) {
    MPI_Bcast(&worst, sizeof worst, MPI_BYTE, owner, run->ranks);
    const long double extra = rounding_beyond_usual(run, worst.place, precision);
    const double widening = (double)(1 + sqrt(worst.elements) * extra / (tolerance * worst.scale));
    return isfinite(widening) ? widening : 1;
}

bool findings_conclude(const Findings *findings, const Case *run, weft_type precision,
                       Verdict *verdict) {
    struct {
        double error;
        int rank;
    } worst = {findings->error, rank_in(run->ranks)};
    MPI_Allreduce(MPI_IN_PLACE, &worst, 1, MPI_DOUBLE_INT, MPI_MAXLOC, run->ranks);
    const bool is_doubtful = worst.error > verdict->tolerance && worst.error < DBL_MAX &&
                             verify_terms(run->job) > 0 && isnan(run->job->tolerance);
    const double widening =
        is_doubtful ? find_widening(findings->worst, worst.rank, run, precision, verdict->tolerance)
                    : 1;
    verdict->error = worst.error / widening;

    enum { CHECKED, SKIPPED, SCALES, SIZES_OF_C, TOTALS };
    long double totals[TOTALS] = {findings->checked, findings->skipped, findings->scale_squares,
                                  findings->size_squares};
    MPI_Allreduce(MPI_IN_PLACE, totals, TOTALS, MPI_LONG_DOUBLE, MPI_SUM, run->ranks);
    verdict->checked =
        totals[SKIPPED] > 0 ? (double)(totals[CHECKED] / (totals[CHECKED] + totals[SKIPPED])) : 1;
    const long double allowed = verdict->tolerance * widening * sqrtl(totals[SCALES]) +
                                findings->slack * sqrtl(totals[CHECKED]);
    const bool is_exact = totals[SIZES_OF_C] == 0 && totals[SCALES] == 0;
    verdict->resolution =
        is_exact ? 0 : (double)fminl(allowed / sqrtl(totals[SIZES_OF_C]), DBL_MAX);
    return verdict->error > verdict->tolerance && worst.rank == rank_in(run->ranks);
}

ScalarText scalar_text(weft_scalar value, int64_t type) {
    ScalarText result;
    const int digits = is_single(type) ? 9 : 17;
    if (is_complex(type)) {
        snprintf(result.text, sizeof result.text, "%.*g%+.*gi", digits, value.real, digits,
                 value.imaginary);
    } else {
        snprintf(result.text, sizeof result.text, "%.*g", digits, value.real);
    }
    return result;
}

Outcome wrong_element(const Case *run, const Finding *finding, const Verdict *verdict) {
    const int64_t type = run->job->type;
    return FAILURE(
        WRONG_RESULT,
        "C[%" PRId64 ", %" PRId64
        "], owned by rank %d, is %s, but %s gives %s; the error is %.3g and the tolerance %.3g",
        finding->place[ROW], finding->place[COLUMN], rank_in(run->ranks),
        scalar_text(finding->got, type).text, verdict->reference,
        scalar_text(finding->expected, type).text, verdict->error, verdict->tolerance);
}
