/* What the stand-in for CUDA offers the other stand-ins. A call that breaks a rule ends the
 * program.
 */
#pragma once

#include <cuda.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#define RULE(condition)                                                                            \
    ((condition) ? (void)0 : (fprintf(stderr, "stand-in: %s: %s\n", __func__, #condition), abort()))

/* Added to a host address, this makes one that faults. */
#define DEVICE_TAG ((CUdeviceptr)1 << 60)

/* Whether FAKE_CUDA_MODE holds the word. */
bool fake_is_set(const char *word);

/* The one whose context is current, as one must be. */
int fake_current_device(void);

/* The host's address of a range of device memory. */
char *fake_memory(CUdeviceptr pointer, size_t bytes);

/* When the stream gets there, calls `run` with a copy of the note. */
void fake_queue(CUstream stream, void (*run)(const void *note), const void *note, size_t bytes);

/* Does what kernels/copy.cl would. */
void fake_launch_copy(CUstream stream, bool is_double, bool is_complex, void **arguments);
