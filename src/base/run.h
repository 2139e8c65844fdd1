/* The unit in which layouts describe a copy to a back end. */
#pragma once

#include <stdint.h>

/* `length` consecutive rows or columns, starting at `from` in the source and `to` in the target. */
typedef struct {
    int64_t from, to, length;
} Run;

/* Runs in rising order on both sides. Only the columns that a processor transposes may come from
 * anywhere. */
typedef struct {
    Run *runs;
    int count;
    int64_t length; /* of all runs together */
} RunList;
