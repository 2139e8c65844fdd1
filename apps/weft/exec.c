/* weft exec. It starts no MPI, since the program will. */
#include "commands.h"

#include <dlfcn.h>
#include <errno.h>
#include <libgen.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Under OMP_PLACES or OMP_PROC_BIND, loading OpenMP pins this thread to one place, which the
 * program would inherit. So the launcher's binding is noted before any library starts. */
static cpu_set_t binding[8];

static void note_binding(void) {
    sched_getaffinity(0, sizeof binding, binding);
}

__attribute__((used, section(".preinit_array"))) static void (*const at_start)(void) = note_binding;

/* The drop-ins lie beside the library that this command has loaded. */
static char *library_folder(void) {
    Dl_info library;
    dladdr(dlsym(RTLD_DEFAULT, "weft_about"), &library);
    char *path = or_abort(realpath(library.dli_fname, NULL));
    char *folder = format_text("%s", dirname(path));
    free(path);
    return folder;
}

/* Puts a drop-in before whatever is preloaded already. */
static Outcome preload(const char *folder, const char *name) {
    char *path = format_text("%s/libweft_%s.so." DROP_IN_VERSION, folder, name);
    const char *others = getenv("LD_PRELOAD");
    char *list = others && *others ? format_text("%s:%s", path, others) : format_text("%s", path);
    const Outcome outcome =
        strpbrk(path, " :") ? FAILURE(NO_RESOURCE,
                                      "cannot preload %s: the loader takes no space or colon in a "
                                      "path, so install Weft elsewhere",
                                      path)
        : access(path, R_OK) != 0
            ? FAILURE(NO_RESOURCE, "cannot preload %s: %s", path, strerror(errno))
            : SUCCESS;
    setenv("LD_PRELOAD", list, true);
    free(list);
    free(path);
    return outcome;
}

/* The program may change its folder before its first call. */
static void set_record(const char *path) {
    char *folder = path[0] == '/' ? NULL : getcwd(NULL, 0);
    char *whole = folder ? format_text("%s/%s", folder, path) : format_text("%s", path);
    setenv("WEFT_RECORD", whole, true);
    free(whole);
    free(folder);
}

Outcome exec_program(const Options *options) {
    char *folder = library_folder();
    Outcome outcome = SUCCESS;
    /* The one for 64-bit integers hands another program's calls on to the next. */
    static const char *const names[] = {"scalapack", "scalapack64", "dbm", "dbcsr", NULL};
    for (const char *const *name = names; *name && outcome == SUCCESS; name++) {
        outcome = preload(folder, *name);
    }
    free(folder);
    CHECK(outcome);
    if (options->verbose) {
        const char *level = getenv("WEFT_VERBOSE");
        setenv("WEFT_VERBOSE", level && strcmp(level, "2") == 0 ? "2" : "1", true);
    }
    if (options->record_path) {
        set_record(options->record_path);
    }
    char *process = format_text("%d", (int)getpid()); /* see dropin/routine_table.c */
    setenv("WEFT_EXEC", process, true);
    free(process);
    sched_setaffinity(0, sizeof binding, binding);
    execvp(options->program[0], options->program);
    return FAILURE(BAD_INPUT, "cannot run %s: %s", options->program[0], strerror(errno));
}
