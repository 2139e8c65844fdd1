/* The routines that a drop-in replaces: which of them Weft serves, by WEFT_ROUTINES, and how often
 * each was called, for WEFT_VERBOSE.
 *
 * A drop-in defines a Routine for each, and brackets every call with routine_enter and
 * routine_leave. Calls come from one thread at a time. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int64_t calls, nanoseconds;
} CallCount;

typedef struct Routine {
    const char *name, *family; /* such as "pztranc" and "tran"; either selects it */
    bool is_enrolled, is_chosen;
    bool is_named; /* by a word of WEFT_ROUTINES, and not just chosen by default */
    int depth;     /* the program's own may come back under a second name */
    int64_t start; /* of the present call */
    CallCount served, passed_on;
    struct Routine *next;
} Routine;

/* The drop-in defines what WEFT_VERBOSE says if it has served nothing; NULL for no line. */
const char *routine_idle_words(void);

/* Starts a call, and says whether Weft may serve it. A wrong variable ends the program. */
bool routine_enter(Routine *routine);
void routine_leave(Routine *routine, bool was_served);

/* The program's own function of that name, kept in `*known`. Without one the program ends. */
void *routine_replaced(const char *symbol, void **known);
