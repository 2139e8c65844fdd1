/* Preloaded, it makes the working directory behave like NFS in the ways that Weft must allow for,
 * and lists in the file NFS_LOG what each process does to the unfinished files there.
 *
 * NFS_TYPE is the type that statfs gives. With NFS_QUOTA, a file that has grown past so many bytes
 * fails when a descriptor of it is closed. With NFS_NO_LOCKS, locking fails. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

static bool is_mounted(const char *path) {
    char folder[PATH_MAX];
    return getcwd(folder, sizeof folder) && strncmp(path, folder, strlen(folder)) == 0;
}

static bool has_mounted_name(int file, char name[PATH_MAX]) {
    char link[64];
    snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    const ssize_t length = readlink(link, name, PATH_MAX - 1);
    name[length > 0 ? length : 0] = '\0';
    return is_mounted(name);
}

static void note(const char *action, const char *name, long offset, long bytes) {
    const char *log = getenv("NFS_LOG");
    if (log && strstr(name, ".part")) {
        const int file = open(log, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
        dprintf(file, "%s %d %ld %ld %s\n", action, getpid(), offset, bytes, name);
        syscall(SYS_close, file);
    }
}

static int refuse(int error) {
    errno = error;
    return -1;
}

EXPORTED int statfs(const char *path, struct statfs *facts) {
    const int result = (int)syscall(SYS_statfs, path, facts);
    const char *type = getenv("NFS_TYPE");
    if (result == 0 && type && is_mounted(path)) {
        facts->f_type = strtol(type, NULL, 16);
    }
    return result;
}

EXPORTED ssize_t pwrite(int file, const void *data, size_t bytes, off_t offset) {
    char name[PATH_MAX];
    if (has_mounted_name(file, name)) {
        note("write", name, offset, (long)bytes);
    }
    return syscall(SYS_pwrite64, file, data, bytes, offset);
}

EXPORTED int fsync(int file) {
    char name[PATH_MAX];
    if (has_mounted_name(file, name)) {
        note("sync", name, 0, 0);
    }
    return (int)syscall(SYS_fsync, file);
}

EXPORTED int rename(const char *from, const char *to) {
    note("rename", from, 0, 0);
    return renameat(AT_FDCWD, from, AT_FDCWD, to);
}

EXPORTED int close(int file) {
    char name[PATH_MAX];
    struct stat facts;
    const char *quota = getenv("NFS_QUOTA");
    const bool is_over = quota && has_mounted_name(file, name) && fstat(file, &facts) == 0 &&
                         (fcntl(file, F_GETFL) & O_ACCMODE) != O_RDONLY &&
                         facts.st_size > strtol(quota, NULL, 10);
    const int result = (int)syscall(SYS_close, file);
    return is_over ? refuse(EDQUOT) : result;
}

/* NFS makes it a lock on all bytes, which needs a descriptor of the fitting mode. */
EXPORTED int flock(int file, int operation) {
    const short type = (short)(operation & LOCK_SH   ? F_RDLCK
                               : operation & LOCK_EX ? F_WRLCK
                                                     : F_UNLCK);
    return fcntl(file, operation & LOCK_NB ? F_OFD_SETLK : F_OFD_SETLKW,
                 &(struct flock){.l_type = type});
}

EXPORTED int fcntl(int file, int command, ...) {
    va_list arguments;
    va_start(arguments, command);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    if (getenv("NFS_NO_LOCKS") && (command == F_OFD_SETLK || command == F_OFD_SETLKW)) {
        return refuse(ENOLCK);
    }
    return (int)syscall(SYS_fcntl, file, command, argument);
}
