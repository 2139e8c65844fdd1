/* SIGKILL cannot be caught, and ranks on other hosts can only share a file that has a name. So a
 * shell outlives the rank, in a session of its own that mpirun does not kill. It is told the name
 * of each unfinished file, and removes the last one when its input ends. */
#include "run/sweeper.h"

#include "outcome.h"

#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define SCRIPT                                                                                     \
    "trap '' TERM USR1; while IFS= read -r name; do last=$name; done; "                            \
    "[ -z \"$last\" ] || rm -f -- \"$last\""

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

/* As the library chooses it: beside the file that links lead to, with the first free number from
 * the process's own. */
static char *unfinished_name(const char *path) {
    char *destination = realpath(path, NULL);
    char *name = NULL;
    for (long number = getpid(); !name || access(name, F_OK) == 0; number++) {
        free(name);
        name = format_text("%s.%ld.part", destination ? destination : path, number);
    }
    free(destination);
    return name;
}

void sweeper_watch(const char *path) {
    static int shell = -1;
    shell = shell < 0 ? start_shell() : shell;
    char *name = path ? unfinished_name(path) : NULL;
    /* The shell would take the end of a name with a line feed for another file's. */
    char *line = format_text("%s\n", name && !strchr(name, '\n') ? name : "");
    send(shell, line, strlen(line), MSG_NOSIGNAL);
    free(line);
    free(name);
}
