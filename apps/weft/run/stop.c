#include "run/stop.h"

#include <signal.h>
#include <stdatomic.h>

/* Any of the process's threads may take the signal. */
static atomic_int received;
static bool catches;

static void note_signal(int number) {
    received = number;
}

void stop_catch_signals(void) {
    const struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGUSR1, &action, NULL);
    catches = true;
}

Outcome stop_check(MPI_Comm ranks) {
    /* PoCL's compiler puts handlers of its own in place when a device is opened. */
    if (catches) {
        stop_catch_signals();
    }
    int number = received;
    MPI_Allreduce(MPI_IN_PLACE, &number, 1, MPI_INT, MPI_MAX, ranks);
    return number == 0
               ? SUCCESS
               : FAILURE(STOPPED, "stopped by %s", number == SIGTERM ? "SIGTERM" : "SIGUSR1");
}
