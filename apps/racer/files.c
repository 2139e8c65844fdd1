/* Reading and saving a .npy file, and cp. The paths are those of a file that holds A and of one to
 * write. Reading fills C, so a job that redistributes describes it. For a job that transposes a
 * square matrix, the file is marked as being in C order, which makes it hold A's transpose. */
#include "entrant.h"

#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static char *source, *target;

static Outcome take_paths(Case *run, char **paths) {
    (void)run;
    source = paths[0];
    target = paths[1];
    return SUCCESS;
}

/* It is synced, or the system would write it out while others are timed. */
static Outcome settle_source(bool by_rows) {
    char header[128] = "";
    const int file = open(source, O_RDWR | O_CLOEXEC);
    const char *order = read(file, header, sizeof header) == sizeof header
                            ? memmem(header, sizeof header, "True, ", 6)
                            : NULL;
    const bool is_settled =
        order && (!by_rows || pwrite(file, "False,", 6, order - header) == 6) && fsync(file) == 0;
    close(file);
    return is_settled ? SUCCESS : FAILURE(NO_RESOURCE, "%s: cannot prepare it", source);
}

static Outcome make_source(Case *run, char **paths) {
    CHECK(take_paths(run, paths));
    CHECK(from_library(weft_matrix_save(run->matrices[A].whole, source)));
    return agree(run->ranks,
                 is_first_rank() ? settle_source(run->job->operation == TRANSPOSE) : SUCCESS);
}

static Outcome load(const Case *run) {
    return from_library(weft_matrix_load(run->matrices[C].whole, source));
}

const Entrant load_entrant = {"load", 2, make_source, .call = load, .finish = verify_and_digest_c};

/* Replacing a file would time the release of its pages too. */
static Outcome remove_target(const Case *run) {
    if (rank_in(run->ranks) == 0) {
        unlink(target);
    }
    return SUCCESS;
}

static Outcome verify_target(const Case *run, Digest *digest) {
    CHECK(from_library(weft_matrix_load(run->matrices[C].whole, target)));
    return verify_and_digest_c(run, digest);
}

static Outcome save(const Case *run) {
    return from_library(weft_matrix_save(run->matrices[A].whole, target));
}

const Entrant save_entrant = {"save", 2, take_paths, remove_target, save, .finish = verify_target};

static Outcome copy(const Case *run) {
    char *command[] = {"cp", "--reflink=never", source, target, NULL};
    pid_t child = 0;
    int status = 0;
    const bool is_copied =
        rank_in(run->ranks) > 0 || (posix_spawnp(&child, "cp", NULL, NULL, command, environ) == 0 &&
                                    waitpid(child, &status, 0) == child && status == 0);
    return is_copied ? SUCCESS : FAILURE(NO_RESOURCE, "cp failed");
}

const Entrant cp_entrant = {"cp", 2, make_source, remove_target, .call = copy};
