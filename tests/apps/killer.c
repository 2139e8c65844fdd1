/* Preloaded, it kills the process at point number KILL_AT: each rename has one before it, and one
 * after. Every save, and every step from a save to its record, ends in a rename. */
#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>

static void pass_point(void) {
    static long points;
    const char *fatal = getenv("KILL_AT");
    if (fatal && points++ == strtol(fatal, NULL, 10)) {
        raise(SIGKILL);
    }
}

__attribute__((visibility("default"))) int rename(const char *from, const char *to) {
    int (*next)(const char *, const char *) = NULL;
    *(void **)&next = dlsym(RTLD_NEXT, "rename");
    pass_point();
    const int result = next(from, to);
    pass_point();
    return result;
}
