/* Suspending the program's floating-point traps.
 *
 * Bounds on norms saturate at infinity or 0 by design, and a file may hold any number. A program
 * that has asked for a signal on overflow or an invalid operation must not get one from those. */
#pragma once

/* Each acts on the calling thread and on OpenMP's, up to `threads`. Resuming also puts the flags of
 * exceptions back as they were. The pair does not nest. */
void traps_suspend(int threads);
void traps_resume(int threads);
