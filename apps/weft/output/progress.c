#include "output/print.h"

#include "output/text.h"
#include "sparse/matrices.h"

#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* 0 if it cannot be told. */
static long parent_of(long process) {
    char text[512];
    snprintf(text, sizeof text, "/proc/%ld/stat", process);
    FILE *file = fopen(text, "re");
    const char *name_end = file && fgets(text, sizeof text, file) ? strrchr(text, ')') : NULL;
    if (file) {
        fclose(file);
    }
    return name_end ? strtol(name_end + strlen(") S "), NULL, 10) : 0;
}

/* Open MPI gives every rank a terminal, even in a batch job. What counts is where the launcher's
 * own output goes, and the launcher is the nearest ancestor whose output is not this rank's. */
static bool writes_to_terminal(void) {
    const char *kind = getenv("TERM");
    struct stat own;
    if (!isatty(STDOUT_FILENO) || (kind && !strcmp(kind, "dumb")) || fstat(STDOUT_FILENO, &own)) {
        return false;
    }
    if (!getenv("OMPI_COMM_WORLD_RANK")) {
        return true;
    }
    for (long process = getppid(); process > 1; process = parent_of(process)) {
        char link[64];
        char target[16] = "";
        struct stat other;
        snprintf(link, sizeof link, "/proc/%ld/fd/1", process);
        if (stat(link, &other) != 0 || other.st_rdev != own.st_rdev) {
            return readlink(link, target, sizeof target - 1) > 0 &&
                   (!strncmp(target, "/dev/pts/", 9) || !strncmp(target, "/dev/tty", 8));
        }
    }
    return false;
}

/* In flops. Making and verifying an element takes as long as some hundreds of them, and setting a
 * case up as long as some millions. */
static double work_of(const Job *job) {
    const double m = (double)job->sizes[M];
    const double n = (double)job->sizes[N];
    const double k = (double)job_k_or_zero(job);
    if (job_is_sparse(job)) {
        return 2e7 + 200 * sparse_expected_bytes(job, true) * (double)(job->warmup + job->repeat);
    }
    const double call = operation_flops(job_operation(job), job->sizes, is_complex(job->type)) +
                        40 * m * n * (is_complex(job->type) ? 4 : 1);
    return 2e7 + (call * (double)(job->warmup + job->repeat) + 400 * (m * n + m * k + k * n)) /
                     (double)(job->ranks * job->threads);
}

Progress progress_start(const Standing *standings, int count, bool wants_bar) {
    Progress progress = {
        .count = count, .start = MPI_Wtime(), .has_bar = wants_bar && writes_to_terminal()};
    for (int i = 0; i < count; i++) {
        progress.done += standings[i].is_done;
        progress.work_left += standings[i].is_done ? 0 : work_of(standings[i].job);
    }
    return progress;
}

void progress_show(const Progress *progress) {
    static const char full[] = "##############################";
    if (!progress->has_bar) {
        return;
    }
    const int width = (int)strlen(full);
    printf("[%-*.*s] %d/%d", width, width * progress->done / progress->count, full, progress->done,
           progress->count);
    if (progress->work_done > 0) {
        const double pace = (MPI_Wtime() - progress->start) / progress->work_done;
        const long left = lround(fmin(fmax(pace * progress->work_left, 0), 1e9));
        printf(", about %ld:%02ld:%02ld left", left / 3600, left / 60 % 60, left % 60);
    }
    standard_output_flush();
}

void progress_hide(const Progress *progress) {
    if (progress->has_bar) {
        fputs("\r\033[K", stdout);
        standard_output_flush();
    }
}

void progress_count(Progress *progress, const Job *job, bool has_run) {
    progress->done++;
    progress->work_done += has_run ? work_of(job) : 0;
    progress->work_left -= work_of(job);
}
