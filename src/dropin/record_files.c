#include "dropin/record_files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* A job file may have 16 MiB. */
enum { MOST_JOBS = 20000, MOST_BYTES = 15 << 20 };

/* Files that were last written before this are an earlier run's. */
static struct timespec program_start;

__attribute__((constructor)) static void note_program_start(void) {
    clock_gettime(CLOCK_REALTIME, &program_start);
}

#define RANKS_HEADER "rank,calls,seconds,flops,gemm_seconds,bytes_sent\n"
#define UNFINISHED "// The program has not reached MPI_Finalize, so no calls are recorded.\n[\n]\n"

static bool is_from_this_run(FILE *file) {
    struct stat status;
    return fstat(fileno(file), &status) == 0 && status.st_size > 0 &&
           (status.st_mtim.tv_sec != program_start.tv_sec
                ? status.st_mtim.tv_sec > program_start.tv_sec
                : status.st_mtim.tv_nsec >= program_start.tv_nsec);
}

/* A file system without locks still serves one writer. NFS shows what other nodes have written only
 * of a file that is locked. */
static void lock(FILE *file, short type) {
    fcntl(fileno(file), F_SETLKW, &(struct flock){.l_type = type});
}

/* A slip in WEFT_RECORD must not cost the user a job or a report. */
static bool is_part_of_record(FILE *file, int kind) {
    char head[1 << 13] = "";
    if (kind == TALLY_FILE || pread(fileno(file), head, sizeof head - 1, 0) <= 0) {
        return true;
    }
    if (kind == RANKS_FILE) {
        return strstr(head, RANKS_HEADER) == head;
    }
    return strcmp(head, "[\n]\n") == 0 || strcmp(head, UNFINISHED) == 0 ||
           (strstr(head, "[\n  {\"name\": ") == head && strstr(head, ", \"notes\": {\"calls\": "));
}

static FILE *open_and_lock(const char *path, int kind) {
    const char *dot = strrchr(path, '.');
    const int stem = (int)(dot && strcmp(dot, ".json") == 0 ? (size_t)(dot - path) : strlen(path));
    char *name = NULL;
    if (asprintf(&name, "%.*s%s", stem, path,
                 (const char *[]){path + stem, ".ranks.csv", ".tally"}[kind]) < 0) {
        return NULL;
    }
    const int descriptor = open(name, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    free(name);
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "r+");
    if (file) {
        lock(file, F_WRLCK);
    }
    if (file && !is_part_of_record(file, kind)) {
        fclose(file);
        errno = EEXIST;
        return NULL;
    }
    return file;
}

static bool cut_here(FILE *file) {
    return fflush(file) == 0 && !ferror(file) && ftruncate(fileno(file), ftello(file)) == 0;
}

bool record_files_open(FILE *files[RECORD_FILES], const char *path) {
    for (int i = 0; i < RECORD_FILES; i++) {
        files[i] = open_and_lock(path, i);
        if (!files[i]) {
            while (i > 0) {
                fclose(files[--i]);
            }
            return false;
        }
    }
    const bool is_begun = is_from_this_run(files[TALLY_FILE]);
    for (int i = RECORD_FILES - 1; i >= 0; i--) {
        if (!is_begun) {
            fputs(i == JOBS_FILE ? UNFINISHED : "", files[i]);
            cut_here(files[i]);
            rewind(files[i]);
        }
        lock(files[i], F_UNLCK);
    }
    return true;
}

static double seconds(int64_t nanoseconds) {
    return (double)nanoseconds * 1e-9;
}

static int slowest_first(const void *a, const void *b) {
    const int64_t first = (*(TallyEntry *const *)a)->sums[NANOSECONDS];
    const int64_t second = (*(TallyEntry *const *)b)->sums[NANOSECONDS];
    return (first < second) - (first > second);
}

static int by_rank(const void *a, const void *b) {
    return strverscmp((*(TallyEntry *const *)a)->key, (*(TallyEntry *const *)b)->key);
}

static void write_jobs(FILE *file, Tally *calls) {
    tally_sort(calls, slowest_first);
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    const double so_far =
        (double)(now.tv_sec - program_start.tv_sec) + seconds(now.tv_nsec - program_start.tv_nsec);
    fputc('[', file);
    int kept = 0;
    for (; kept < calls->count && kept < MOST_JOBS && ftello(file) < MOST_BYTES; kept++) {
        const TallyEntry *entry = calls->entries[kept];
        fprintf(file,
                "%s\n  {%s, \"notes\": {\"calls\": %" PRId64
                ", \"seconds\": %.9f, \"program_seconds\": %.3f}}",
                kept > 0 ? "," : "", entry->key, entry->sums[CALLS],
                seconds(entry->sums[NANOSECONDS]), so_far);
    }
    fputs("\n]\n", file);
    if (calls->count > kept) {
        fprintf(stderr,
                "weft: warning: WEFT_RECORD keeps the %d costliest of %" PRId64 " distinct calls\n",
                kept, calls->count);
    }
}

static void write_ranks(FILE *file, Tally *ranks) {
    tally_sort(ranks, by_rank);
    fputs(RANKS_HEADER, file);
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
    const bool written = cut_here(file);
    futimens(fileno(file), now);
    return fclose(file) == 0 && written;
}

bool record_files_save(FILE *files[RECORD_FILES], Tally *calls, Tally *ranks) {
    for (int i = 0; i < RECORD_FILES; i++) {
        lock(files[i], F_WRLCK); /* until it is closed */
    }
    FILE *tallies = files[TALLY_FILE];
    bool saved =
        !is_from_this_run(tallies) || (tally_load(calls, tallies) && tally_load(ranks, tallies));
    rewind(tallies);
    tally_store(calls, tallies);
    tally_store(ranks, tallies);
    write_jobs(files[JOBS_FILE], calls);
    write_ranks(files[RANKS_FILE], ranks);
    for (int i = RECORD_FILES - 1; i >= 0; i--) {
        saved = finish(files[i]) && saved;
    }
    return saved;
}
