/* OpenMP's places. With OMP_PLACES or OMP_PROC_BIND, GCC's runtime pins the main thread to the
 * first of them as soon as it is loaded, which hides the others from whoever asks the system. */
#pragma once

#include <sched.h>
#include <stdbool.h>

/* The hardware threads over which OpenMP spreads a team. False if it does not. */
bool places_of_team(cpu_set_t *set);
