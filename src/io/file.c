#include "io/file.h"

#include "base/status.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static weft_status read_failure(const char *path) {
    return FAIL(WEFT_ERROR_READ, "%s: cannot read it: %s", path, strerror(errno));
}

static weft_status write_failure(const char *path) {
    return FAIL(WEFT_ERROR_WRITE, "%s: cannot write it: %s", path, strerror(errno));
}

weft_status file_open_input(const char *path, int *file, int64_t *bytes) {
    struct stat facts;
    *file = -1;
    if (stat(path, &facts) != 0) {
        return read_failure(path);
    }
    if (!S_ISREG(facts.st_mode)) {
        return FAIL(WEFT_ERROR_READ, "%s: it is not a regular file", path);
    }
    *bytes = facts.st_size;
    *file = open(path, O_RDONLY | O_CLOEXEC);
    return *file < 0 ? read_failure(path) : WEFT_OK;
}

weft_status file_read(int file, const char *path, void *data, int64_t bytes, int64_t offset) {
    for (int64_t done = 0; done < bytes;) {
        const ssize_t got = pread(file, (char *)data + done, (size_t)(bytes - done), offset + done);
        if (got == 0) {
            return FAIL(WEFT_ERROR_READ, "%s: the file is cut off", path);
        }
        if (got < 0 && errno != EINTR) {
            return read_failure(path);
        }
        done += got > 0 ? got : 0;
    }
    return WEFT_OK;
}

weft_status file_write(int file, const char *path, const void *data, int64_t bytes,
                       int64_t offset) {
    for (int64_t done = 0; done < bytes;) {
        const ssize_t put =
            pwrite(file, (const char *)data + done, (size_t)(bytes - done), offset + done);
        if (put < 0 && errno != EINTR) {
            return write_failure(path);
        }
        done += put > 0 ? put : 0;
    }
    return WEFT_OK;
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
    for (long attempt = getpid(); output->file < 0; attempt++) {
        errno = ENAMETOOLONG;
        if (snprintf(output->temporary, PATH_MAX, "%s.%ld.part", output->destination, attempt) <
            PATH_MAX) {
            output->file = open(output->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                                (existing.st_mode & 0777) | S_IWUSR);
        }
        if (output->file < 0 && errno != EEXIST) {
            output->temporary[0] = '\0';
            return write_failure(output->path);
        }
    }
    return WEFT_OK;
}

weft_status output_start(Output *output, const Team *team, const char *path) {
    *output = (Output){.path = path, .file = -1};
    TRY(team_agree(team, team->rank == 0 ? create_temporary(output) : WEFT_OK));
    team_broadcast(team, output->temporary, PATH_MAX);
    if (team->rank > 0) {
        output->file = open(output->temporary, O_WRONLY | O_CLOEXEC);
    }
    return team_agree(team, output->file < 0 ? write_failure(path) : WEFT_OK);
}

weft_status output_finish(Output *output, const Team *team, weft_status status) {
    /* Network file systems report a full disk only now. */
    if (output->file >= 0 && close(output->file) != 0 && status == WEFT_OK) {
        status = write_failure(output->path);
    }
    status = team_agree(team, status);
    if (team->rank == 0 && status == WEFT_OK &&
        rename(output->temporary, output->destination) != 0) {
        status = write_failure(output->path);
    }
    if (team->rank == 0 && status != WEFT_OK && output->temporary[0] != '\0') {
        unlink(output->temporary);
    }
    return team_agree(team, status);
}
