#include "dropin/record.h"

#include "dropin/failure.h"
#include "dropin/launcher.h"
#include "dropin/record_files.h"

#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static enum { UNDECIDED, OFF, ON } state;
static FILE *files[RECORD_FILES];
static Tally calls, ranks;
static pid_t recording_process; /* a child that it forks must not save the calls again */

/* The program may have chosen a locale that writes 0.5 with a comma. */
static locale_t plain_locale;

/* What each rank tells the first after a call. */
typedef struct {
    int64_t world_rank;
    int64_t sums[SUMS];
} RankSums;

static void warn_unwritten(void) {
    fprintf(stderr, "weft: warning: cannot write WEFT_RECORD, %s: %s\n", getenv("WEFT_RECORD"),
            strerror(errno));
}

bool record_is_wanted(void) {
    const char *path = getenv("WEFT_RECORD");
    if (state == UNDECIDED && path && *path) {
        plain_locale = newlocale(LC_ALL_MASK, "C", NULL);
        state = plain_locale && record_files_open(files, path) ? ON : OFF;
        recording_process = getpid();
        if (state == OFF && errno == EEXIST) {
            fprintf(stderr,
                    "weft: WEFT_RECORD, %s: it or its .ranks.csv exists and is not a record of "
                    "calls, so nothing is recorded; choose another name\n",
                    path);
        } else if (state == OFF) {
            warn_unwritten();
        }
    }
    return state == ON;
}

double record_start(weft_context *context) {
    weft_counters_reset(context);
    return MPI_Wtime();
}

/* JSON has no infinity or NaN, and any other value takes the same time. */
void record_write_scalar(FILE *text, const char *key, weft_scalar scalar) {
    if (!isfinite(scalar.real) || !isfinite(scalar.imaginary)) {
        scalar = weft_real(2);
    }
    if (scalar.imaginary == 0) {
        fprintf(text, ", \"%s\": %.17g", key, scalar.real);
    } else {
        fprintf(text, ", \"%s\": [%.17g, %.17g]", key, scalar.real, scalar.imaginary);
    }
}

static bool tally_call(const Call *call, int call_ranks, int64_t nanoseconds) {
    char *key = NULL;
    size_t length = 0;
    FILE *text = open_memstream(&key, &length);
    if (!text) {
        return false;
    }
    locale_t program_locale = uselocale(plain_locale);
    call_write_job(text, call, call_ranks);
    uselocale(program_locale);
    const bool added =
        fclose(text) == 0 &&
        tally_add(&calls, key, (int64_t[SUMS]){[CALLS] = 1, [NANOSECONDS] = nanoseconds});
    free(key);
    return added;
}

static bool tally_shares(const Call *call, const RankSums *shares, int count) {
    int64_t slowest = 0;
    for (const RankSums *share = shares; share < shares + count; share++) {
        char key[24];
        snprintf(key, sizeof key, "%d", (int)share->world_rank);
        if (!tally_add(&ranks, key, share->sums)) {
            return false;
        }
        slowest = share->sums[NANOSECONDS] > slowest ? share->sums[NANOSECONDS] : slowest;
    }
    return tally_call(call, count, slowest);
}

void record_call(const Call *call, const weft_context *context, MPI_Comm communicator,
                 double start) {
    int rank = 0;
    int count = 0;
    int world_rank = 0;
    MPI_Comm_rank(communicator, &rank);
    MPI_Comm_size(communicator, &count);
    MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
    const RankSums own = {
        world_rank,
        {[CALLS] = 1,
         [NANOSECONDS] = (int64_t)((MPI_Wtime() - start) * 1e9),
         [FLOPS] = weft_counter_read(context, WEFT_COUNTER_FLOPS),
         [GEMM_NANOSECONDS] = weft_counter_read(context, WEFT_COUNTER_GEMM_NANOSECONDS),
         [BYTES_SENT] = weft_counter_read(context, WEFT_COUNTER_BYTES_SENT)}};
    RankSums *shares = rank == 0 ? call_allocate(call, count, sizeof own) : NULL;
    MPI_Gather(&own, SUMS + 1, MPI_INT64_T, shares, SUMS + 1, MPI_INT64_T, 0, communicator);
    if (shares && !tally_shares(call, shares, count)) {
        call_abort(call, "out of memory for WEFT_RECORD");
    }
    free(shares);
}

void record_save(void) {
    if (state != ON) {
        return;
    }
    locale_t program_locale = uselocale(plain_locale);
    if (!record_files_save(files, &calls, &ranks)) {
        warn_unwritten();
    }
    uselocale(program_locale);
    freelocale(plain_locale);
    tally_free(&calls);
    tally_free(&ranks);
    state = OFF;
}

__attribute__((destructor)) static void record_at_exit(void) {
    if (state == ON && recording_process == getpid()) {
        fprintf(
            stderr,
            "weft: warning: the program ends without MPI_Finalize, so WEFT_RECORD, %s, may lack "
            "the calls of ranks that are killed\n",
            getenv("WEFT_RECORD"));
        record_save();
    }
    /* If no call was served, nothing has replaced an earlier run's record. If only other ranks'
     * were, this adds nothing to theirs. */
    if (state == UNDECIDED && getenv("WEFT_RECORD") && launcher_rank() == 0 && launcher_is_rank() &&
        record_is_wanted()) {
        record_save();
    }
}
