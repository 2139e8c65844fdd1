#include "output/print.h"

#include "job/files.h"
#include "job/label.h"
#include "output/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#define PAIR "%" PRId64 " x %" PRId64

static void print_scalar(const char *name, weft_scalar scalar) {
    printf(", %s %g", name, scalar.real);
    if (scalar.imaginary != 0) {
        printf("%+gi", scalar.imaginary);
    }
}

static void print_heading(const Job *job) {
    printf("%s: %s%s, %s, " PAIR, job->name, job_is_sparse(job) ? "block-sparse " : "",
           job_operation(job)->name, weft_type_name((weft_type)job->type), job->sizes[M],
           job->sizes[N]);
    if (job_has_k(job)) {
        printf(" x %" PRId64 ", %c%c", job->sizes[K], job_op(job, A), job_op(job, B));
    } else if (job_op(job, A) == WEFT_OP_C) {
        printf(", conjugated");
    }
    printf("%s", structure_label(job).text);
    print_scalar("alpha", job->alpha);
    print_scalar("beta", job->beta);
    printf("\n");
    if (job->setting) {
        printf(TOPIC "%s\n", "sweep", setting_label(job).text);
    }
}

static void print_layout(const char *label, const Job *job, const JobMatrix *matrix) {
    int64_t classes = matrix->grid[ROW];
    while (classes % matrix->grid[COLUMN] != 0) {
        classes += matrix->grid[ROW];
    }
    printf(TOPIC PAIR ", %s-major, L = %" PRId64, label, matrix->grid[ROW], matrix->grid[COLUMN],
           job->grid_order == WEFT_ROW_MAJOR ? "row" : "column", classes);
    if (!job_is_sparse(job)) {
        printf(", block " PAIR, matrix->block[ROW], matrix->block[COLUMN]);
    }
    printf("\n");
}

static void print_file(const char *verb, const char *path, const FileKeys *keys) {
    const char *slash = strrchr(path, '/');
    printf("%s", verb);
    print_on_one_line(slash ? slash + 1 : path);
    if (keys->dataset && file_is_hdf5(path)) {
        putchar(':');
        print_on_one_line(keys->dataset);
    }
    if (file_has_ending(path, ".bin")) {
        printf(" by %s", keys->order == WEFT_ROW_MAJOR ? "rows" : "columns");
    }
}

static void print_input(const char *verb, const Job *job, int number) {
    print_file(verb, input_file(job, number), input_keys(job, number));
    if (job->left_out[number]) {
        printf(" without %s", job->left_out[number]);
    }
}

void print_sources(const Job *job) {
    static const char *const fills[] = {"random", "zeros", "ones", "the identity"};
    for (int operand = A; operand < OPERANDS; operand++) {
        const JobMatrix *matrix = &job->matrices[operand];
        if (!job_uses(job, operand)) {
            continue;
        }
        printf("%s%c ", operand == A ? "" : "; ", 'A' + operand);
        if (job_stored_as(job, operand) != operand) {
            printf("is A");
        } else if (matrix->file) {
            print_input("from ", job, operand);
        } else {
            printf("%s %s", operand == C ? "starts as" : "is", fills[matrix->fill]);
        }
        if (matrix->save) {
            print_file(", saved to ", matrix->save, &matrix->keys);
        }
    }
    if (job->left_out[OPERANDS]) {
        print_input("; the reference from ", job, OPERANDS);
    }
}

void print_problem(const Job *job) {
    print_heading(job);
    printf(TOPIC, "operands");
    print_sources(job);
    printf("\n");
    print_layout("grid", job, &job->matrices[C]);
    for (int input = A; input <= B; input++) {
        const JobMatrix *matrix = &job->matrices[input];
        if (job_uses(job, input) && !job_is_laid_out_like_c(job, input)) {
            print_layout(input == A ? "grid of A" : "grid of B", job, matrix);
        }
    }
}

void print_algorithm(const char *name, int64_t steps, int64_t classes, int64_t layers) {
    printf(TOPIC "%s, %" PRId64 " step%s", "algorithm", name, steps, steps == 1 ? "" : "s");
    if (classes > 1) {
        printf(" through %" PRId64 " classes", classes);
    }
    if (layers > 1) {
        printf(", k split among %" PRId64 " layers", layers);
    }
    printf("\n");
}

static void print_device(const Result *result) {
    const RankFigures *own = &result->own;
    if (own->backend == WEFT_BACKEND_CPU) {
        printf(TOPIC "none on rank 0\n", "device");
        return;
    }
    printf(TOPIC "%s %d, %s%s", "device", weft_backend_name(own->backend), own->device,
           own->device_name, result->job.ranks > 1 ? ", on rank 0" : "");
    const int64_t flops = result_total(result, WEFT_COUNTER_FLOPS);
    if (flops > 0) {
        printf("; devices did %.3g%% of the flops",
               100 * (double)result_total(result, WEFT_COUNTER_DEVICE_FLOPS) / (double)flops);
    }
    const Job *job = &result->job;
    printf("%s", job->residence == RESIDENCE_DEVICE ? "; the matrices lie there" : "");
    if (job->residence == RESIDENCE_DEVICE && job->transport != WEFT_TRANSPORT_HOST) {
        printf(", and travel by %s", weft_transport_name((weft_transport)job->transport));
    }
    printf("\n");
}

static void print_choices(const Result *result) {
    const int64_t *counters = result->own.counters;
    if (job_is_sparse(&result->job)) {
        const int64_t *blocks = result->sparse.blocks;
        printf(TOPIC "%" PRId64 " in A, %" PRId64 " in B, %" PRId64 " in C\n", "blocks", blocks[A],
               blocks[B], blocks[C]);
    }
    print_algorithm(result_algorithm(result), counters[WEFT_COUNTER_STEPS],
                    counters[WEFT_COUNTER_CLASSES], counters[WEFT_COUNTER_LAYERS]);
    printf(TOPIC "%" PRId64 " per rank; BLAS core %s; SIMD %s\n", "threads", result->own.threads,
           weft_about(WEFT_ABOUT_BLAS_CORE), weft_about(WEFT_ABOUT_SIMD));
    if (result->job.backend != WEFT_BACKEND_CPU) {
        print_device(result);
    }
}

static void print_timing(const char *label, const Result *result, const Timing *timing) {
    const double work = result_work(result);
    printf(TOPIC "%s, %.1f %s", label, in_seconds(timing->median).text,
           timing->median > 0 ? work / timing->median / 1e9 : 0, job_rate_unit(&result->job));
    if (result->job.repeat > 1) {
        printf(" (median of %" PRId64 ", from %s to %s)", result->job.repeat,
               in_seconds(timing->min).text, in_seconds(timing->max).text);
    }
}

static void print_times(const Result *result, const Contenders *contenders) {
    print_timing("time", result, &result->seconds);
    if (result->job.warmup + result->job.repeat > 1) {
        printf("; first call %s", in_seconds(result->seconds.first).text);
    }
    printf("%s\n", result->disturbance > 1 ? "; the machine was disturbed" : "");
    for (int i = 0; i < contenders->count; i++) {
        const double ratio = result->seconds.median / result->against[i].median;
        print_timing(contenders->list[i].name, result, &result->against[i]);
        if (contenders->list[i].adapter == &limit_adapter || ratio > 1) {
            printf("; Weft takes %.2fx as long\n", ratio);
        } else {
            printf("; Weft is %.2fx as fast\n", 1 / ratio);
        }
    }
}

void print_judgement(const Verdict *verdict) {
    const bool has_passed = verdict->error <= verdict->tolerance;
    printf("%s by %s",
           verdict_is_inconclusive(verdict) ? "INCONCLUSIVE"
           : has_passed                     ? "passed"
                                            : "FAILED",
           verdict->method);
    if (has_passed && verdict->checked < 1) {
        printf(" on %g%% of C", floor(1000 * verdict->checked) / 10);
    }
}

static void print_verdict(const Result *result, const Contenders *contenders) {
    const Verdict *verdict = &result->verdict;
    if (result->job.verify == VERIFY_NONE) {
        printf(TOPIC "%s\n", "verify", result->outcome == SUCCESS ? "none" : "FAILED");
        return;
    }
    if (result->job.verify == VERIFY_SCALAPACK &&
        !contenders_include(contenders, &scalapack_adapter)) {
        printf(TOPIC "%s for its one call as the reference, %.2fx Weft's time\n", "scalapack",
               in_seconds(verdict->reference_seconds).text,
               verdict->reference_seconds / result->seconds.median);
    }
    printf(TOPIC, "verify");
    print_judgement(verdict);
    printf(": error %.2g, tolerance %.2g", verdict->error, verdict->tolerance);
    if (verdict->error <= verdict->tolerance && verdict->checked > 0) {
        printf(", resolution %.2g", verdict->resolution);
    }
    printf("\n");
}

void print_result(const Result *result, const Contenders *contenders, bool follows_another) {
    printf("%s", follows_another ? "\n" : "");
    print_problem(&result->job);
    print_choices(result);
    print_times(result, contenders);
    print_verdict(result, contenders);
    printf("\n");
    print_rank_table(result);
    sparse_figures_print(&result->sparse);
    standard_output_flush();
}

static void add_calls(int rank, const Events *events, void *table) {
    int number = 0;
    for (int i = 0; i < events->count; i++) {
        const weft_event *call = &events->list[i];
        if (call->kind == WEFT_EVENT_GEMM || call->kind == WEFT_EVENT_STACKS) {
            table_add(table, "%d", rank);
            table_add(table, "%d", number++);
            table_add(table, "%" PRId64, call->m);
            table_add(table, "%" PRId64, call->n);
            table_add(table, "%" PRId64, call->k);
            table_add(table, "%.9f", (double)call->nanoseconds * 1e-9);
        }
    }
}

void print_calls(const Result *result) {
    if (!is_first_rank()) {
        events_gather(&result->events, NULL, NULL);
        return;
    }
    TextTable table = table_start((const char *[]){"rank", "call", "m", "n", "k", "seconds", NULL});
    events_gather(&result->events, add_calls, &table);
    printf("\n");
    table_finish(&table);
}
