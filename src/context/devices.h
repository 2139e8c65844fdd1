/* Which device a rank uses. It is chosen together with the node's other ranks, and opened by the
 * rank alone when a call first needs it. */
#pragma once

#include "backend/backend.h"
#include "backend/device/facts.h"

typedef struct {
    weft_backend backend; /* as it was asked for */
    int usual_number;     /* WEFT_DEVICE, or WEFT_DEFAULT_DEVICE */
    DeviceSettings settings;

    const DeviceApi *api; /* NULL if this rank has only its processor */
    int sharers;
    unsigned lacks; /* the abilities that the auto back end found missing */
    DeviceFacts facts;
    weft_device description;
    char *absence;                        /* why there is none, if the back end requires one */
    int64_t refuses[WEFT_COMPLEX128 + 1]; /* by type: 1 if context_device fails on some rank */

    const struct Copier *copier; /* during a dense call with a matrix on the device */
    int64_t matrices;            /* that lie on the device */
} DeviceChoice;

/* Collective. Closes the device that was in use. A missing one is not yet a failure. */
weft_status devices_choose(weft_context *context, weft_backend backend, int number);
void devices_release(weft_context *context);

/* This rank's device, with the abilities for some work in a type, or NULL if that work is the
 * processor's. Ranks may fail alone, and must then agree. */
weft_status context_device(weft_context *context, weft_type type, unsigned abilities,
                           Device **device);
