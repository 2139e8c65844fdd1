#include "job/sweep.h"

#include "job/values.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { FROM, TO, STEP, FACTOR, PARTS };

static const char *const part_names[PARTS] = {"from", "to", "step", "factor"};

static Outcome read_part(const cJSON *member, double parts[PARTS]) {
    for (int part = 0; part < PARTS; part++) {
        if (!same_word(member->string, part_names[part])) {
            continue;
        }
        if (!isnan(parts[part])) {
            return FAILURE(BAD_INPUT, "\"%s\" is given twice", part_names[part]);
        }
        int64_t bytes = 0;
        if (read_number(member, &parts[part])) {
            return SUCCESS;
        }
        if (cJSON_IsString(member) && weft_parse_bytes(member->valuestring, &bytes) == WEFT_OK) {
            parts[part] = (double)bytes;
            return SUCCESS;
        }
        return FAILURE(BAD_INPUT, "\"%s\" must be a number", part_names[part]);
    }
    return FAILURE(BAD_INPUT,
                   "unknown key \"%.80s\"; a range has \"from\", \"to\", and \"step\" or "
                   "\"factor\"",
                   member->string);
}

/* How many steps lead from the first value to "to". */
static Outcome count_steps(const double parts[PARTS], double *steps) {
    if (isnan(parts[FROM]) || isnan(parts[TO]) || isnan(parts[STEP]) == isnan(parts[FACTOR])) {
        return FAILURE(BAD_INPUT,
                       "a range needs \"from\", \"to\", and one of \"step\" and \"factor\"");
    }
    const bool adds = !isnan(parts[STEP]);
    const double stride = adds ? parts[STEP] : log(parts[FACTOR]);
    const double distance = adds ? parts[TO] - parts[FROM] : log(parts[TO] / parts[FROM]);
    /* Rounding must not cost a range such as 0.1 to 0.3 its last value. */
    *steps = floor(distance / stride + 1e-9);
    if (stride == 0 || !isfinite(stride) || !isfinite(distance) || *steps < 0) {
        return FAILURE(BAD_INPUT, "a \"%s\" of %g never leads from %g to %g",
                       part_names[adds ? STEP : FACTOR], parts[adds ? STEP : FACTOR], parts[FROM],
                       parts[TO]);
    }
    return *steps < MOST_CASES ? SUCCESS : refuse_case_count();
}

/* 0.1 + 2 * 0.1 should be the 0.3 that a person would have typed. */
static double as_typed(double value) {
    char text[32];
    snprintf(text, sizeof text, "%.15g", value);
    return strtod(text, NULL);
}

Outcome range_expand(const cJSON *range, bool whole, cJSON *values) {
    double parts[PARTS] = {NAN, NAN, NAN, NAN};
    for (const cJSON *member = range->child; member; member = member->next) {
        CHECK(read_part(member, parts));
    }
    double steps = 0;
    CHECK(count_steps(parts, &steps));
    const bool adds = !isnan(parts[STEP]);
    double previous = NAN;
    for (int step = 0; step <= (int)steps; step++) {
        double value =
            adds ? parts[FROM] + step * parts[STEP] : parts[FROM] * pow(parts[FACTOR], step);
        value = !whole ? as_typed(value) : adds || step == 0 ? value : round(value);
        if (value != previous) {
            cJSON_AddItemToArray(values, cJSON_CreateNumber(value));
        }
        previous = value;
    }
    return SUCCESS;
}
