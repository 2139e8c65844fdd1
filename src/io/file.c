#include "io/file.h"

#include "base/status.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static weft_status read_failure(const char *path) {
    return FAIL(WEFT_ERROR_READ, "%s: cannot read it: %s", path, strerror(errno));
}

weft_status file_write_failure(const char *path) {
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
            return file_write_failure(path);
        }
        done += put > 0 ? put : 0;
    }
    return WEFT_OK;
}
