/* The cases of a sweep. The keys that advance together change slowest, and "all" grids fastest,
 * since those depend on the case's ranks. */
#include "job/keys.h"
#include "job/resolve.h"
#include "job/sweep.h"

#include <stdlib.h>

typedef struct {
    const Sweep *sweep;
    const cJSON **chosen; /* by axis */
    CaseVisitor *visit;
    void *user;
} Expansion;

static Outcome apply(const Expansion *walk, int axis, const cJSON *value, Job *job) {
    const SweptKey *swept = &walk->sweep->axes[axis];
    walk->chosen[axis] = value;
    return at(swept->is_together ? "\"sweep_together\"" : "\"sweep\"",
              job_override(job, &swept->source, swept->name, value));
}

/* As a job would be written, so that 32, "32" and [32, 32] are one value in a report. */
static cJSON *normal_value(const Job *job, const Key *key) {
    const int64_t *pair = key_field(key, job);
    if (key->kind == &pair_or_one_kind && pair[ROW] != UNSET && pair[ROW] == pair[COLUMN]) {
        return json_integer(pair[ROW]);
    }
    cJSON *value = key->kind->write(key, key_field(key, job));
    return value ? value : cJSON_CreateString("auto");
}

static Outcome emit(const Expansion *walk, const Job *job) {
    cJSON *setting = walk->sweep->count > 0 ? cJSON_CreateObject() : NULL;
    for (int axis = 0; axis < walk->sweep->count; axis++) {
        const char *name = walk->sweep->axes[axis].name;
        const cJSON *typed = walk->chosen[axis];
        int index = 0;
        /* What may be large is shared between the cases. */
        if (group_named(name, typed) || key_find(name, &index) != SUCCESS ||
            key_at(index)->kind == &text_kind || key_at(index)->kind == &any_kind) {
            cJSON_AddItemReferenceToObject(setting, name, (cJSON *)typed);
        } else {
            cJSON_AddItemToObjectCS(setting, name, normal_value(job, key_at(index)));
        }
    }
    return walk->visit(job, setting, walk->user);
}

static Outcome walk_grids(const Expansion *walk, int axis, const Job *base) {
    if (axis == walk->sweep->count) {
        return emit(walk, base);
    }
    if (walk->sweep->axes[axis].values) {
        return walk_grids(walk, axis + 1, base);
    }
    /* Too many ranks are refused later, with the -np that they need. */
    const int available = run_ranks();
    const int ranks =
        base->ranks == UNSET || base->ranks > available ? available : (int)base->ranks;
    Outcome outcome = SUCCESS;
    for (int rows = 1; rows <= ranks && outcome == SUCCESS; rows++) {
        if (ranks % rows == 0) {
            Job job = *base;
            cJSON *grid = cJSON_CreateIntArray((int[]){rows, ranks / rows}, 2);
            outcome = apply(walk, axis, grid, &job);
            outcome = outcome == SUCCESS ? walk_grids(walk, axis + 1, &job) : outcome;
            cJSON_Delete(grid);
        }
    }
    return outcome;
}

static Outcome walk_lists(const Expansion *walk, int axis, const Job *base) {
    if (axis == walk->sweep->count) {
        return walk_grids(walk, 0, base);
    }
    const SweptKey *swept = &walk->sweep->axes[axis];
    if (swept->is_together || !swept->values) {
        return walk_lists(walk, axis + 1, base);
    }
    for (const cJSON *value = swept->values->child; value; value = value->next) {
        Job job = *base;
        CHECK(apply(walk, axis, value, &job));
        CHECK(walk_lists(walk, axis + 1, &job));
    }
    return SUCCESS;
}

static Outcome count_together(const Sweep *sweep, int *steps) {
    const SweptKey *first = NULL;
    for (int i = 0; i < sweep->count; i++) {
        const SweptKey *axis = &sweep->axes[i];
        first = !first && axis->is_together ? axis : first;
        if (axis->is_together && axis->count != first->count) {
            return FAILURE(BAD_INPUT,
                           "\"sweep_together\": \"%s\" has %d values, but \"%s\" has %d; the lists "
                           "must have one length",
                           first->name, first->count, axis->name, axis->count);
        }
    }
    *steps = first ? first->count : 1;
    return SUCCESS;
}

static Outcome walk_together(const Expansion *walk, const Job *base) {
    int steps = 0;
    CHECK(count_together(walk->sweep, &steps));
    for (int step = 0; step < steps; step++) {
        Job job = *base;
        for (int axis = 0; axis < walk->sweep->count; axis++) {
            const SweptKey *swept = &walk->sweep->axes[axis];
            if (swept->is_together) {
                const cJSON *previous = walk->chosen[axis];
                CHECK(apply(walk, axis, previous ? previous->next : swept->values->child, &job));
            }
        }
        CHECK(walk_lists(walk, 0, &job));
    }
    return SUCCESS;
}

Outcome sweep_expand(const Sweep *sweep, const Job *base, CaseVisitor *visit, void *user) {
    const Expansion walk = {sweep, allocate((size_t)sweep->count, sizeof(cJSON *)), visit, user};
    const Outcome outcome = walk_together(&walk, base);
    free(walk.chosen);
    return outcome;
}
