#include "job/sweep.h"

#include "job/keys.h"
#include "job/values.h"

#include <stdio.h>
#include <string.h>

enum { NAME_BYTES = 128 };

void sweep_drop(Sweep *sweep, const char *name) {
    int kept = 0;
    for (int i = 0; i < sweep->count; i++) {
        if (!same_word(name, sweep->axes[i].name)) {
            sweep->axes[kept++] = sweep->axes[i];
        }
    }
    sweep->count = kept;
}

double sweep_size(const Sweep *sweep) {
    double size = 1;
    int together = 1;
    for (const SweptKey *axis = sweep->axes; axis && axis < sweep->axes + sweep->count; axis++) {
        together = axis->is_together ? axis->count : together;
        size *= axis->is_together ? 1 : axis->count;
    }
    return size * together;
}

static bool means_all_grids(const Key *key, const cJSON *value) {
    value = cJSON_IsArray(value) && value->child && !value->child->next ? value->child : value;
    return key && key->kind == &pair_kind && strstr(key->name, "grid") && cJSON_IsString(value) &&
           same_word(value->valuestring, "all");
}

/* `key` is NULL for a group. */
static Outcome read_values(SweptKey *axis, const Key *key, const cJSON *value) {
    if (means_all_grids(key, value)) {
        axis->count = 1;
        return axis->is_together ? FAILURE(BAD_INPUT, "\"all\" belongs in \"sweep\"") : SUCCESS;
    }
    if (key && cJSON_IsObject(value)) {
        cJSON *values = cJSON_CreateArray();
        source_keep(&axis->source, values);
        CHECK(range_expand(value, key->most > 0, values));
        value = values;
    }
    if (!cJSON_IsArray(value) || !value->child) {
        return FAILURE(BAD_INPUT, "it must be a list of values, or a range such as "
                                  "{\"from\": 16, \"to\": 256, \"factor\": 2}");
    }
    axis->values = value;
    axis->count = cJSON_GetArraySize(value);
    return SUCCESS;
}

typedef struct {
    Sweep *sweep;
    const Source *source;
    bool is_together, replaces;
} SweepReader;

static Outcome add_axis(const SweepReader *reader, const char *name, const cJSON *value) {
    Sweep *sweep = reader->sweep;
    SweptKey axis = {group_named(name, value), *reader->source, .is_together = reader->is_together};
    int index = 0;
    CHECK(axis.name ? SUCCESS : key_find(name, &index));
    const Key *key = axis.name ? NULL : key_at(index);
    axis.name = key ? key->name : axis.name;
    const int count_before = sweep->count;
    sweep_drop(sweep, axis.name);
    if (sweep->count < count_before && !reader->replaces) {
        return FAILURE(BAD_INPUT, "\"%s\" is given twice", axis.name);
    }
    if (read_values(&axis, key, value) != SUCCESS) {
        return FAILURE(BAD_INPUT, "\"%s\": %s", axis.name, failure_message());
    }
    sweep->axes = reallocate(sweep->axes, (size_t)sweep->count + 1, sizeof axis);
    sweep->axes[sweep->count++] = axis;
    return sweep_size(sweep) > MOST_CASES ? refuse_case_count() : SUCCESS;
}

static Outcome add_axes(const SweepReader *reader, const char *name, const cJSON *value) {
    const char *group = cJSON_IsObject(value) ? group_named(name, value) : NULL;
    if (!group) {
        return add_axis(reader, name, value);
    }
    for (const cJSON *member = value->child; member; member = member->next) {
        char dotted[NAME_BYTES];
        snprintf(dotted, sizeof dotted, "%s.%s", group, member->string);
        CHECK(add_axis(reader, dotted, member));
    }
    return SUCCESS;
}

Outcome sweep_read(Sweep *sweep, const Source *source, const char *name, const cJSON *value,
                   bool replaces) {
    const SweepReader reader = {sweep, source, !starts_with_word(name, "sweep"), replaces};
    const char *place = reader.is_together ? "\"sweep_together\"" : "\"sweep\"";
    const char *dot = strchr(name, '.');
    if (dot) {
        return at(place, add_axes(&reader, dot + 1, value));
    }
    if (!cJSON_IsObject(value)) {
        return FAILURE(BAD_INPUT, "%s must be an object, such as {\"block\": [32, 64]}", place);
    }
    for (const cJSON *member = value->child; member; member = member->next) {
        CHECK(at(place, add_axes(&reader, member->string, member)));
    }
    return SUCCESS;
}
