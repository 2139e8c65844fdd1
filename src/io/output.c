/* Ranks' parts of a file meet inside pages. A client of NFS writes back whole pages from its own
 * cache, over what another has put there, and other network file systems cache larger units still.
 * So ranks write side by side only where that is known to be safe. Anywhere else the first writes
 * for all, which asks nothing of the file system. */
#include "io/output.h"

#include "base/status.h"
#include "io/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

static bool takes_several_writers(const char *path) {
    static const uint32_t coherent[] = {
        /* One kernel's cache holds all writes. */
        0x0000ef53, /* ext2 to ext4 */
        0x58465342, /* XFS */
        0x9123683e, /* Btrfs */
        0x2fc12fc1, /* ZFS */
        0x01021994, /* tmpfs */
        0x794c7630, /* overlayfs */
        /* Clients lock what they cache. */
        0x0bd00bd0, /* Lustre */
        0x47504653, /* GPFS */
        0x00c36400, /* CephFS */
    };
    struct statfs facts;
    const bool is_there = statfs(path, &facts) == 0;
    for (size_t i = 0; is_there && i < sizeof coherent / sizeof *coherent; i++) {
        if ((uint32_t)facts.f_type == coherent[i]) {
            return true;
        }
    }
    return false;
}

/* Renaming replaces whatever has the name, so links are followed first and devices are refused. An
 * existing file passes its permissions on. */
static weft_status create_temporary(Output *output) {
    struct stat existing = {.st_mode = 0666};
    if (!realpath(output->path, output->destination)) {
        snprintf(output->destination, PATH_MAX, "%s", output->path);
    } else if (stat(output->destination, &existing) == 0 && !S_ISREG(existing.st_mode)) {
        return FAIL(WEFT_ERROR_WRITE, "%s: cannot write it: it is not a regular file",
                    output->path);
    }
    output->replaces = S_ISREG(existing.st_mode);
    for (long attempt = getpid(); output->file < 0; attempt++) {
        errno = ENAMETOOLONG;
        if (snprintf(output->temporary, PATH_MAX, "%s.%ld.part", output->destination, attempt) <
            PATH_MAX) {
            output->file = open(output->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                                (existing.st_mode & 0777) | S_IWUSR);
        }
        if (output->file < 0 && errno != EEXIST) {
            output->temporary[0] = '\0';
            return file_write_failure(output->path);
        }
    }
    return WEFT_OK;
}

weft_status output_start(Output *output, const Communicator *comm, const char *path) {
    *output = (Output){.comm = comm, .path = path, .file = -1};
    TRY(comm_agree(comm, comm->rank == 0 ? create_temporary(output) : WEFT_OK));
    comm_broadcast(comm, output->temporary, PATH_MAX);
    /* Every rank looks: a server's own disk is NFS to the other nodes. */
    int64_t findings[] = {!takes_several_writers(output->temporary), output->replaces};
    comm_most(comm, findings, 2);
    output->has_one_writer = findings[0];
    output->replaces = findings[1];
    if (output->has_one_writer) {
        return WEFT_OK;
    }
    if (comm->rank > 0) {
        output->file = open(output->temporary, O_WRONLY | O_CLOEXEC);
    }
    return comm_agree(comm, output->file < 0 ? file_write_failure(path) : WEFT_OK);
}

weft_status output_write(const Output *output, void *buffer, int64_t bytes, int64_t offset) {
    const Communicator *comm = output->comm;
    if (output->file < 0) {
        comm_send(comm, 0, (int64_t[]){bytes, offset}, 2 * sizeof(int64_t));
        comm_send(comm, 0, buffer, (int)bytes);
        return WEFT_OK;
    }
    weft_status status = file_write(output->file, output->path, buffer, bytes, offset);
    for (int rank = 1; output->has_one_writer && rank < comm->ranks; rank++) {
        int64_t range[2];
        comm_receive(comm, rank, range, sizeof range);
        comm_receive(comm, rank, buffer, (int)range[0]);
        if (status == WEFT_OK) {
            status = file_write(output->file, output->path, buffer, range[0], range[1]);
        }
    }
    return status;
}

/* A rename can reach the disk before the data does, and a crash would then leave neither file. A
 * new name has nothing to lose, and is spared the wait. */
static weft_status close_file(const Output *output, weft_status status) {
    if (status == WEFT_OK && output->replaces && fsync(output->file) != 0 && errno != EINVAL) {
        status = file_write_failure(output->path);
    }
    /* Network file systems may report a full disk only now. */
    if (close(output->file) != 0 && status == WEFT_OK) {
        status = file_write_failure(output->path);
    }
    return status;
}

weft_status output_finish(Output *output, weft_status status) {
    const Communicator *comm = output->comm;
    status = comm_agree(comm, output->file >= 0 ? close_file(output, status) : status);
    if (comm->rank == 0 && status == WEFT_OK &&
        rename(output->temporary, output->destination) != 0) {
        status = file_write_failure(output->path);
    }
    if (comm->rank == 0 && status != WEFT_OK && output->temporary[0] != '\0') {
        unlink(output->temporary);
    }
    return comm_agree(comm, status);
}
