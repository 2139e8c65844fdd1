#include "report/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* ---- Locks ---- */

/* flock has only one lock a file, so these are two of fcntl's. They belong to the descriptor, since
 * a process's locks go when it closes any descriptor of the file. */

/* Far past the end: SMB bars others from reading and writing what is locked. */
#define CLAIM_BYTE ((off_t)1 << 48)
#define TURN_BYTE (CLAIM_BYTE + 2)

static bool lock_byte(int file, int command, short type, off_t byte) {
    const struct flock range = {.l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
    while (fcntl(file, command, &range) != 0) {
        if (errno != EINTR) {
            return false;
        }
    }
    return true;
}

Claim lock_claim(int file, bool alone) {
    if (lock_byte(file, F_OFD_SETLK, alone ? F_WRLCK : F_RDLCK, CLAIM_BYTE)) {
        return CLAIMED;
    }
    return errno == EAGAIN || errno == EACCES ? IN_USE : NO_LOCKS;
}

bool lock_start_turn(int file) {
    return lock_byte(file, F_OFD_SETLKW, F_WRLCK, TURN_BYTE);
}

void lock_end_turn(int file) {
    lock_byte(file, F_OFD_SETLK, F_UNLCK, TURN_BYTE);
}

enum { FLAGS = O_CREAT | O_APPEND | O_CLOEXEC };

static Outcome write_failure(const Journal *journal) {
    return FAILURE(NO_RESOURCE, "%s: cannot write it: %s", journal->path, strerror(errno));
}

/* Another run may have replaced it, or the user moved it. */
static bool is_in_place(const Journal *journal) {
    struct stat own;
    struct stat named;
    return fstat(journal->file, &own) == 0 && stat(journal->path, &named) == 0 &&
           own.st_dev == named.st_dev && own.st_ino == named.st_ino;
}

/* A shared lock needs a file that is open for reading. A pipe must not be: it would never break. */
static bool open_file(Journal *journal) {
    struct stat facts;
    journal->is_regular = stat(journal->path, &facts) != 0 || S_ISREG(facts.st_mode);
    journal->file = open(journal->path, FLAGS | (journal->is_regular ? O_RDWR : O_WRONLY), 0666);
    return journal->file >= 0;
}

/* The ranks of a killed mpirun live on for a second or two, so a held lock is worth a wait. Some
 * parallel file systems have no locks, which must not stop a run. */
Outcome journal_open(Journal *journal, const char *path, bool alone) {
    enum { ATTEMPTS = 100, PAUSE_MICROSECONDS = 100000 };
    *journal = (Journal){.path = format_text("%s", path), .file = -1};
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        if (!open_file(journal)) {
            return write_failure(journal);
        }
        const Claim claim = journal->is_regular ? lock_claim(journal->file, alone) : CLAIMED;
        if (claim == NO_LOCKS) {
            warn("%s: cannot lock it: %s; let no other run write it meanwhile", path,
                 strerror(errno));
        }
        if (claim == NO_LOCKS || (claim == CLAIMED && is_in_place(journal))) {
            journal->takes_turns = journal->is_regular && claim == CLAIMED && !alone;
            return SUCCESS;
        }
        close(journal->file);
        journal->file = -1;
        usleep(PAUSE_MICROSECONDS);
    }
    return FAILURE(NO_RESOURCE, "%s: another run is writing it; wait, or choose another name",
                   path);
}

Outcome journal_start_turn(const Journal *journal) {
    return !journal->takes_turns || lock_start_turn(journal->file)
               ? SUCCESS
               : FAILURE(NO_RESOURCE, "%s: cannot lock it: %s", journal->path, strerror(errno));
}

void journal_end_turn(const Journal *journal) {
    if (journal->takes_turns) {
        lock_end_turn(journal->file);
    }
}

void journal_close(Journal *journal) {
    if (journal->path && journal->file >= 0) {
        close(journal->file);
    }
    free(journal->path);
    journal->path = NULL;
}

static bool write_text(int file, const char *text) {
    for (size_t done = 0, length = strlen(text); done < length;) {
        const ssize_t written = write(file, text + done, length - done);
        if (written < 0 && errno != EINTR) {
            return false;
        }
        done += written > 0 ? (size_t)written : 0;
    }
    return true;
}

bool flush_to_server(int file) {
    return close(dup(file)) == 0;
}

bool journal_ends_inside_line(const Journal *journal) {
    const off_t size = journal->is_regular ? lseek(journal->file, 0, SEEK_END) : 0;
    char last = '\n';
    return size > 0 && pread(journal->file, &last, 1, size - 1) == 1 && last != '\n';
}

Outcome journal_append(const Journal *journal, const char *text) {
    const off_t size = lseek(journal->file, 0, SEEK_END);
    if (write_text(journal->file, text) && flush_to_server(journal->file)) {
        return SUCCESS;
    }
    const Outcome outcome = write_failure(journal);
    if (journal->is_regular && ftruncate(journal->file, size) != 0) {
        warn("%s: its last line is incomplete", journal->path);
    }
    return outcome;
}

Outcome journal_sync(const Journal *journal) {
    return !journal->is_regular || fsync(journal->file) == 0 || errno == EINVAL
               ? SUCCESS
               : write_failure(journal);
}

Outcome journal_cut(const Journal *journal, size_t length) {
    if (!is_in_place(journal)) {
        return FAILURE(NO_RESOURCE, "%s: cannot rewrite it: it is no longer there", journal->path);
    }
    return ftruncate(journal->file, (off_t)length) == 0 ? SUCCESS : write_failure(journal);
}

/* The draft's name is fixed, so that the next attempt clears away that of a killed run. */
Outcome journal_replace(Journal *journal, const char *text) {
    struct stat facts;
    char *target = realpath(journal->path, NULL);
    if (!target || !journal->is_regular || fstat(journal->file, &facts) != 0) {
        free(target);
        return FAILURE(NO_RESOURCE,
                       "%s: cannot rewrite it: it is no longer there, or not a "
                       "regular file",
                       journal->path);
    }
    char *draft = format_text("%s.part", target);
    unlink(draft);
    const int file = open(draft, FLAGS | O_RDWR | O_EXCL, facts.st_mode & 0777);
    lock_claim(file, true);
    Outcome outcome = SUCCESS;
    if (file >= 0 && write_text(file, text) && fsync(file) == 0 && rename(draft, target) == 0) {
        close(journal->file);
        journal->file = file;
    } else {
        outcome = write_failure(journal);
        close(file);
        unlink(draft);
    }
    free(draft);
    free(target);
    return outcome;
}
