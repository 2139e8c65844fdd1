/* Kernels, compiled when they are first needed and kept until the device closes.
 *
 * The build turns each kernels/NAME.cl into `const char kernel_text_NAME[]`, which its user
 * declares. A text is written once, in the words of kernels/prelude.cl, and is both OpenCL C and
 * CUDA. */
#pragma once

#include "backend/device/streams.h"

typedef struct {
    const char *text;
    const char *name;        /* of the KERNEL function */
    weft_type type;          /* what Real and Value stand for */
    const char *definitions; /* lines such as "#define M 23\n", or NULL */
} KernelRecipe;

/* The prelude, the definitions and the text, for the caller to free. NULL if memory runs out. */
char *recipe_source(const KernelRecipe *recipe);

/* For Launch.kernel. */
void *device_kernel(Device *device, const KernelRecipe *recipe);

void device_launch(Device *device, Stream stream, const Launch *launch);

/* A scalar as a kernel's argument of type Value. */
typedef union {
    float singles[2];
    double doubles[2];
} KernelScalar;

KernelArgument scalar_argument(weft_type type, weft_scalar value, KernelScalar *storage);

/* For the driver itself. */
void registry_close(Device *device);
