/* The keys that a job sweeps, and the values that each takes. */
#pragma once

#include "job/job.h"
#include "job/reader.h"

typedef struct {
    const char *name; /* of a key or a group */
    Source source;
    const cJSON *values; /* an array; NULL for every grid of the case's ranks */
    int count;
    bool is_together;
} SweptKey;

typedef struct {
    SweptKey *axes;
    int count;
} Sweep;

/* Takes a member that describes a sweep. A key that is swept already is refused, or replaced.
 */
Outcome sweep_read(Sweep *sweep, const Source *source, const char *name, const cJSON *value,
                   bool replaces);

/* Stops sweeping a key, if it is swept. */
void sweep_drop(Sweep *sweep, const char *name);

/* How many cases it makes, counting "all" grids as one. */
double sweep_size(const Sweep *sweep);

/* `setting` holds the swept keys with this case's values, or is NULL. The visitor frees it. */
typedef Outcome CaseVisitor(const Job *job, cJSON *setting, void *user);

/* Visits every combination, the last key changing fastest. */
Outcome sweep_expand(const Sweep *sweep, const Job *base, CaseVisitor *visit, void *user);

/* Adds the numbers of {"from", "to", "step" or "factor"} to an array. For a key that takes `whole`
 * numbers, those of a factor are rounded. */
Outcome range_expand(const cJSON *range, bool whole, cJSON *values);
