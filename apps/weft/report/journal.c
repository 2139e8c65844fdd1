#include "report/journal.h"

#include "text_buffer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FLAGS = O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC };

static Outcome write_failure(const Journal *journal) {
    return FAILURE(NO_RESOURCE, "%s: cannot write it: %s", journal->path, strerror(errno));
}

/* The ranks of a killed mpirun live on for a second or two, so a held lock is worth a wait. Some
 * parallel file systems have no locks, which must not stop a run. */
Outcome journal_open(Journal *journal, const char *path, bool alone) {
    enum { ATTEMPTS = 100, PAUSE_MICROSECONDS = 100000 };
    *journal = (Journal){.path = format_text("%s", path), .file = -1};
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        struct stat facts;
        journal->file = open(path, FLAGS, 0666);
        if (journal->file < 0 || fstat(journal->file, &facts) != 0) {
            return write_failure(journal);
        }
        journal->is_regular = S_ISREG(facts.st_mode);
        if (!journal->is_regular ||
            flock(journal->file, (alone ? LOCK_EX : LOCK_SH) | LOCK_NB) == 0 ||
            errno != EWOULDBLOCK) {
            return SUCCESS;
        }
        close(journal->file);
        journal->file = -1;
        usleep(PAUSE_MICROSECONDS);
    }
    return FAILURE(NO_RESOURCE, "%s: another run is writing it; wait, or choose another name",
                   path);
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

Outcome journal_append(const Journal *journal, const char *text) {
    const off_t size = lseek(journal->file, 0, SEEK_END);
    if (write_text(journal->file, text)) {
        return SUCCESS;
    }
    const Outcome outcome = write_failure(journal);
    if (journal->is_regular && ftruncate(journal->file, size) != 0) {
        warn("%s: its last line is incomplete", journal->path);
    }
    return outcome;
}

Outcome journal_cut(const Journal *journal, size_t length) {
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
    const int file = open(draft, FLAGS | O_EXCL, facts.st_mode & 0777);
    flock(file, LOCK_EX | LOCK_NB);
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

Outcome read_whole_file(const char *path, char **text, size_t *length) {
    TextBuffer buffer;
    FILE *copy = text_buffer_open(&buffer);
    FILE *file = fopen(path, "rbe");
    char piece[BUFSIZ];
    for (size_t count = 0; file && (count = fread(piece, 1, sizeof piece, file)) > 0;) {
        fwrite(piece, 1, count, copy);
    }
    const Outcome outcome =
        file && !ferror(file) ? SUCCESS
                              : FAILURE(BAD_INPUT, "%s: cannot read it: %s", path, strerror(errno));
    if (file) {
        fclose(file);
    }
    *text = text_buffer_close(&buffer);
    *length = buffer.length;
    return outcome;
}
