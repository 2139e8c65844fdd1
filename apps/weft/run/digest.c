#include "run/digest.h"

#include "hash.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum { BUFFER_BYTES = 1 << 18, LEAST_BYTES_TO_SHARE = 1 << 22 };

typedef struct {
    int64_t bytes; /* 0 ends the work */
    char path[PATH_MAX];
} ChecksumRequest;

typedef struct {
    int64_t bytes, crc; /* `bytes` is -1 if they could not be read */
} Checksum;

static Checksum read_range(const char *path, int64_t begin, int64_t end) {
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    unsigned char *buffer = or_abort(malloc(BUFFER_BYTES));
    uLong crc = 0;
    int64_t next = begin;
    for (ssize_t count = 1; next < end && count > 0; next += count > 0 ? count : 0) {
        count = pread(file, buffer, end - next < BUFFER_BYTES ? end - next : BUFFER_BYTES, next);
        crc = crc32(crc, buffer, count > 0 ? count : 0);
    }
    free(buffer);
    close(file);
    return (Checksum){next == end ? end - begin : -1, (int64_t)crc};
}

/* Collective. The result is the first rank's. */
static Checksum read_together(const ChecksumRequest *request) {
    const int ranks = size_of(MPI_COMM_WORLD);
    const int rank = rank_in(MPI_COMM_WORLD);
    const int64_t share = request->bytes / ranks;
    const Checksum own = read_range(request->path, rank * share,
                                    rank + 1 < ranks ? (rank + 1) * share : request->bytes);
    Checksum *parts = allocate(rank == 0 ? (size_t)ranks : 0, sizeof *parts);
    MPI_Gather(&own, 2, MPI_INT64_T, parts, 2, MPI_INT64_T, 0, MPI_COMM_WORLD);
    Checksum whole = {0};
    for (int i = 0; rank == 0 && i < ranks && parts[i].bytes >= 0; i++) {
        whole.crc = (int64_t)crc32_combine(whole.crc, parts[i].crc, parts[i].bytes);
        whole.bytes += parts[i].bytes;
    }
    free(parts);
    return whole;
}

static uint64_t stamp_of(const struct stat *facts) {
    const int64_t numbers[] = {(int64_t)facts->st_ino, facts->st_size,
                               facts->st_mtim.tv_sec,  facts->st_mtim.tv_nsec,
                               facts->st_ctim.tv_sec,  facts->st_ctim.tv_nsec};
    uint64_t hash = HASH_START;
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        hash = hash_number(hash, numbers[i]);
    }
    return hash;
}

uint64_t digest_stamp(const char *path) {
    struct stat facts;
    return stat(path, &facts) == 0 ? stamp_of(&facts) : 0;
}

FileDigest digest_file(const char *path, FileDigest known) {
    struct stat facts;
    if (stat(path, &facts) != 0 || !S_ISREG(facts.st_mode)) {
        return (FileDigest){0};
    }
    if (stamp_of(&facts) == known.stamp && known.content) {
        return known;
    }
    Checksum sum = {.bytes = -1};
    if (facts.st_size >= LEAST_BYTES_TO_SHARE) {
        ChecksumRequest request = {.bytes = facts.st_size};
        snprintf(request.path, sizeof request.path, "%s", path);
        MPI_Bcast(&request, sizeof request, MPI_BYTE, 0, MPI_COMM_WORLD);
        sum = read_together(&request);
    }
    /* A file on the first rank's own disk is hidden from other nodes. */
    sum = sum.bytes == facts.st_size ? sum : read_range(path, 0, facts.st_size);
    return (FileDigest){stamp_of(&facts), hash_number(hash_number(HASH_START, sum.bytes), sum.crc)};
}

Outcome digests_agree(Outcome outcome) {
    ChecksumRequest request = {0};
    while (MPI_Bcast(&request, sizeof request, MPI_BYTE, 0, MPI_COMM_WORLD), request.bytes > 0) {
        read_together(&request);
    }
    return agree(MPI_COMM_WORLD, outcome);
}
