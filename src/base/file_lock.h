/* Lets processes take turns at changing a file that they replace by renaming. The lock lies on
 * NAME.lock, which goes when it is released. */
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* Zeroed, it is not held. */
typedef struct {
    char path[PATH_MAX + sizeof ".lock"];
    int file;
    bool is_held;
} FileLock;

/* Waits for its turn. False on a failure, with errno set. A file system without locks is none. */
static inline bool file_lock(FileLock *lock, const char *path) {
    snprintf(lock->path, sizeof lock->path, "%s.lock", path);
    for (lock->is_held = false; !lock->is_held;) {
        lock->file = open(lock->path, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
        if (lock->file < 0) {
            return false;
        }
        const int error = lockf(lock->file, F_LOCK, 0) == 0 ? 0 : errno;
        /* The last holder has removed the name, and another process may have made it anew. */
        struct stat opened;
        struct stat named;
        lock->is_held = error != EINTR && error != EDEADLK && fstat(lock->file, &opened) == 0 &&
                        stat(lock->path, &named) == 0 && opened.st_ino == named.st_ino;
        if (!lock->is_held) {
            close(lock->file);
        }
        if (error == EDEADLK) {
            errno = error;
            return false;
        }
    }
    return true;
}

static inline void file_unlock(FileLock *lock) {
    if (lock->is_held) {
        unlink(lock->path);
        close(lock->file);
    }
    lock->is_held = false;
}
