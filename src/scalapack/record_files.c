#include "scalapack/record_files.h"

#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* This many lines stay within the 16 MiB that a job file may have. */
enum { MOST_JOBS = 20000 };

#define NOTES ", \"notes\": {\"calls\": "
#define SECONDS ", \"seconds\": "

/* Files that were last written before this are an earlier run's. */
static struct timespec program_start;

__attribute__((constructor)) static void note_program_start(void) {
    clock_gettime(CLOCK_REALTIME, &program_start);
}

static FILE *open_for_update(const char *path) {
    const int descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    return descriptor < 0 ? NULL : fdopen(descriptor, "r+");
}

bool record_files_open(RecordFiles *files, const char *path) {
    const char *dot = strrchr(path, '.');
    const size_t stem = dot && strcmp(dot, ".json") == 0 ? (size_t)(dot - path) : strlen(path);
    char *ranks_path = NULL;
    if (asprintf(&ranks_path, "%.*s.ranks.csv", (int)stem, path) < 0) {
        return false;
    }
    files->jobs = open_for_update(path);
    files->ranks = files->jobs ? open_for_update(ranks_path) : NULL;
    free(ranks_path);
    if (files->jobs && !files->ranks) {
        fclose(files->jobs);
    }
    return files->ranks;
}

static bool is_from_this_run(FILE *file) {
    struct stat status;
    return fstat(fileno(file), &status) == 0 &&
           (status.st_mtim.tv_sec != program_start.tv_sec
                ? status.st_mtim.tv_sec > program_start.tv_sec
                : status.st_mtim.tv_nsec >= program_start.tv_nsec);
}

static bool is_time(int sum) {
    return sum == NANOSECONDS || sum == GEMM_NANOSECONDS;
}

static double seconds(int64_t nanoseconds) {
    return (double)nanoseconds * 1e-9;
}

static int64_t read_sum(int sum, char **cursor) {
    return is_time(sum) ? llround(strtod(*cursor, cursor) * 1e9) : strtoll(*cursor, cursor, 10);
}

/* Each of these two gives a line's key, or NULL if it has none. */
static char *parse_job(char *line, int64_t sums[SUMS]) {
    char *notes = strstr(line, NOTES);
    char *time = notes ? strstr(notes, SECONDS) : NULL;
    if (!time) {
        return NULL;
    }
    *notes = '\0';
    sums[CALLS] = read_sum(CALLS, &(char *){notes + strlen(NOTES)});
    sums[NANOSECONDS] = read_sum(NANOSECONDS, &(char *){time + strlen(SECONDS)});
    return line + strspn(line, " {");
}

static char *parse_rank(char *line, int64_t sums[SUMS]) {
    char *end = line + strspn(line, "0123456789");
    char *cursor = end;
    for (int sum = 0; sum < SUMS && *cursor == ','; sum++) {
        cursor++;
        sums[sum] = read_sum(sum, &cursor);
    }
    *end = '\0';
    return end > line ? line : NULL;
}

static bool merge(FILE *file, char *(*parse)(char *, int64_t *), Tally *tally) {
    char *line = NULL;
    size_t capacity = 0;
    bool complete = true;
    while (complete && getline(&line, &capacity, file) > 0) {
        int64_t sums[SUMS] = {0};
        const char *key = parse(line, sums);
        complete = !key || tally_add(tally, key, sums);
    }
    free(line);
    return complete;
}

static int slowest_first(const TallyEntry *a, const TallyEntry *b) {
    return (a->sums[NANOSECONDS] < b->sums[NANOSECONDS]) -
           (a->sums[NANOSECONDS] > b->sums[NANOSECONDS]);
}

static int by_rank(const TallyEntry *a, const TallyEntry *b) {
    return strverscmp(a->key, b->key);
}

static void write_jobs(FILE *file, Tally *calls) {
    tally_sort(calls, slowest_first);
    fputc('[', file);
    for (int64_t i = 0; i < calls->count && i < MOST_JOBS; i++) {
        const TallyEntry *entry = calls->entries[i];
        fprintf(file, "%s\n  {%s" NOTES "%" PRId64 SECONDS "%.9f}}", i > 0 ? "," : "", entry->key,
                entry->sums[CALLS], seconds(entry->sums[NANOSECONDS]));
    }
    fputs("\n]\n", file);
    if (calls->count > MOST_JOBS) {
        fprintf(stderr,
                "weft: warning: WEFT_RECORD keeps the %d costliest of %" PRId64 " distinct calls\n",
                MOST_JOBS, calls->count);
    }
}

static void write_ranks(FILE *file, Tally *ranks) {
    tally_sort(ranks, by_rank);
    fputs("rank,calls,seconds,flops,gemm_seconds,bytes_sent\n", file);
    for (int64_t i = 0; i < ranks->count; i++) {
        const int64_t *sums = ranks->entries[i]->sums;
        fprintf(file, "%s,%" PRId64 ",%.9f,%" PRId64 ",%.9f,%" PRId64 "\n", ranks->entries[i]->key,
                sums[CALLS], seconds(sums[NANOSECONDS]), sums[FLOPS],
                seconds(sums[GEMM_NANOSECONDS]), sums[BYTES_SENT]);
    }
}

/* The time stamp comes from this node's clock, since a file server's may be far off. */
static bool finish(FILE *file) {
    struct timespec now[2];
    clock_gettime(CLOCK_REALTIME, &now[0]);
    now[1] = now[0];
    const bool written =
        fflush(file) == 0 && !ferror(file) && ftruncate(fileno(file), ftello(file)) == 0;
    futimens(fileno(file), now);
    return fclose(file) == 0 && written;
}

bool record_files_save(RecordFiles *files, Tally *calls, Tally *ranks) {
    /* Closing a file ends its lock. A file system without locks still serves one writer. NFS shows
     * what other nodes have written only of a file that is locked. */
    fcntl(fileno(files->jobs), F_SETLKW, &(struct flock){.l_type = F_WRLCK});
    fcntl(fileno(files->ranks), F_SETLKW, &(struct flock){.l_type = F_WRLCK});
    const bool merged = (!is_from_this_run(files->jobs) || merge(files->jobs, parse_job, calls)) &&
                        (!is_from_this_run(files->ranks) || merge(files->ranks, parse_rank, ranks));
    rewind(files->jobs);
    rewind(files->ranks);
    write_jobs(files->jobs, calls);
    write_ranks(files->ranks, ranks);
    const bool ranks_saved = finish(files->ranks);
    return finish(files->jobs) && ranks_saved && merged;
}
