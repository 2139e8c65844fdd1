/* Calling the program's ScaLAPACK, however the program came by it. */
#pragma once

#include "dropin/session.h"
#include "scalapack/blacs.h"

// clang-format off
#define FOR_EACH_HOST_FUNCTION(X)                                                                  \
    X(Cblacs_gridinfo) X(Cblacs_abort) X(blacs_get_) X(PB_Cwarn) X(PB_Cabort)                      \
    X(chk1mat_) X(pchk1mat_) X(pchk2mat_) X(pxerbla_)
// clang-format on

/* The functions in a library that was opened with RTLD_LOCAL. The others are NULL here and are
 * called by name, which also makes a linker take them from a static ScaLAPACK. */
typedef struct {
#define HOST_POINTER(name) __typeof__(name) *(name);
    FOR_EACH_HOST_FUNCTION(HOST_POINTER)
} Host;

/* The first call ends the program if Weft cannot work in it: with another MPI, two BLACS, or
 * integers of the other width. */
const Host *host(void);

#define HOST_CALL(name, ...) (host()->name ? host()->name(__VA_ARGS__) : name(__VA_ARGS__))

/* That of the call's BLACS context. Collective the first time. */
Session *session_of_context(const Call *call, const Placement *placement);
