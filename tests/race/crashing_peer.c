/* A peer whose pdgemm dies. */
#include <signal.h>

__attribute__((visibility("default"))) void pdgemm_(void) {
    raise(SIGKILL);
}
