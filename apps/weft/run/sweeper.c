/* SIGKILL cannot be caught, and ranks on other hosts can only share a file that has a name. So a
 * shell outlives the rank, in a session of its own that mpirun does not kill. It is told the name
 * of each unfinished file, and removes those since the last empty line when its input ends. */

#include "run/saves.h"

#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define SCRIPT                                                                                     \
    "trap '' TERM USR1; while IFS= read -r name; do "                                              \
    "if [ -n \"$name\" ]; then set -- \"$@\" \"$name\"; else set --; fi; done; rm -f -- \"$@\""

static int shell = -1;

/* A save does not depend on the shell: if it fails to start, what is sent to it is lost. */
static int start_shell(void) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        return -1;
    }
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, ends[0], STDIN_FILENO);
    posix_spawnattr_t session;
    posix_spawnattr_init(&session);
    posix_spawnattr_setflags(&session, POSIX_SPAWN_SETSID);
    posix_spawn(NULL, "/bin/sh", &files, &session, (char *[]){"sh", "-c", SCRIPT, NULL},
                (char *[]){NULL});
    posix_spawnattr_destroy(&session);
    posix_spawn_file_actions_destroy(&files);
    close(ends[0]);
    return ends[1];
}

void sweeper_watch(const char *name) {
    shell = shell < 0 ? start_shell() : shell;
    /* The shell would take the end of a name with a line feed for another file's. */
    if (!strchr(name, '\n')) {
        char *line = format_text("%s\n", name);
        send(shell, line, strlen(line), MSG_NOSIGNAL);
        free(line);
    }
}

/* The library writes beside the file that links lead to, under the first free number from the
 * process's own. */
void sweeper_watch_save(const char *path) {
    char *destination = realpath(path, NULL);
    char *name = NULL;
    for (long number = getpid(); !name || access(name, F_OK) == 0; number++) {
        free(name);
        name = format_text("%s.%ld.part", destination ? destination : path, number);
    }
    sweeper_watch(name);
    free(name);
    free(destination);
}

void sweeper_forget(void) {
    if (shell >= 0) {
        send(shell, "\n", 1, MSG_NOSIGNAL);
    }
}
