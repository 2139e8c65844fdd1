#include "backend/device/stack_settings.h"

#include "backend/device/stack_lists.h"
#include "base/status.h"

#include <inttypes.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *name;
    size_t offset;
    int64_t usual, least, most;
} Setting;

#define NAMED(name) #name, offsetof(StackSettings, name)

/* The defaults follow from an H100's data sheet. None has been tuned on hardware. */
static const Setting table[] = {
    /* The longest edge of a work-group's part of C. Larger blocks are divided evenly. */
    {NAMED(tile), 64, 1, 128},
    /* The general kernel's, which holds the usual blocks of chemistry whole. */
    {NAMED(mixed_tile), 24, 1, 128},
    /* Pairs of registers that a thread spends on C, and on the next slabs of A and B. With these
     * one warp takes a whole 23 x 23 x 23 product, and twelve such fit a multiprocessor. */
    {NAMED(sums), 24, 2, 64},
    {NAMED(held), 36, 2, 64},
    {NAMED(threads), 0, 0, 1024},
    {NAMED(threads_m), 0, 0, 1024},
    {NAMED(depth), 0, 0, 128},
    {NAMED(unroll), 0, 0, 128},
    /* Off until it has run on a GPU. Squares of 2 x 2 halve the traffic for A and B. */
    {NAMED(tensor), 0, 0, 1},
    {NAMED(share_m), 2, 1, MOST_SHARED},
    {NAMED(share_n), 2, 1, MOST_SHARED},
    /* Compiling takes a good part of a second, so a shape gets a kernel only with one part in
     * `shapes` of its batch's flops, and with `uniform_flops`. */
    {NAMED(shapes), 32, 0, MOST_UNIFORM_SHAPES},
    {NAMED(uniform_flops), 1 << 24, 0, INT64_MAX},
    /* A core does this many in the time of an upload and a launch. */
    {NAMED(least_flops), 1 << 20, 0, INT64_MAX},
    /* A few cores do this many flops in the time that a byte takes to be packed and sent. */
    {NAMED(intensity), 16, 0, 1 << 20},
    /* Every stack with a number that this divides is left to the CPU. */
    {NAMED(decline), 0, 0, INT32_MAX},
    /* Products found at a time: enough groups to fill the device even if each is 1000 long. */
    {NAMED(batch), 1 << 21, 1, 1 << 24},
    /* A strip of B should stay in the second-level cache, of which a multiprocessor is near half.
     */
    {NAMED(strip_bytes), 16 << 20, 1, INT64_MAX},
    /* GEMM has its full speed at the first, and fills too few multiprocessors below the second. */
    {NAMED(region_edge), 4096, 0, 16384},
    {NAMED(least_edge), 512, 1, 16384},
    /* The block size at which stacks would have half of GEMM's speed. */
    {NAMED(region_block), 64, 0, WEFT_MAX_BLOCK},
};

enum { SETTINGS = sizeof table / sizeof *table };

static int64_t *field(StackSettings *settings, const Setting *setting) {
    return (int64_t *)((char *)settings + setting->offset);
}

static weft_status override(StackSettings *settings, const char *text, int length) {
    const size_t name_length = strcspn(text, "=,");
    for (const Setting *setting = table; setting < table + SETTINGS; setting++) {
        if (strlen(setting->name) != name_length || memcmp(setting->name, text, name_length) != 0) {
            continue;
        }
        const char *digits = text + name_length + (text[name_length] == '=');
        char *end = NULL;
        const int64_t value = strtoll(digits, &end, 10);
        if (end == digits || end != text + length || value < setting->least ||
            value > setting->most) {
            return FAIL(WEFT_ERROR_ARGUMENT,
                        "WEFT_STACKS has \"%.*s\", but %s takes a whole number from %" PRId64
                        " to %" PRId64,
                        length, text, setting->name, setting->least, setting->most);
        }
        *field(settings, setting) = value;
        return WEFT_OK;
    }
    return FAIL(WEFT_ERROR_ARGUMENT, "WEFT_STACKS has \"%.*s\", which names no setting", length,
                text);
}

weft_status stack_settings_read(StackSettings *settings, const char *overrides) {
    for (const Setting *setting = table; setting < table + SETTINGS; setting++) {
        *field(settings, setting) = setting->usual;
    }
    while (overrides && *overrides) {
        const int length = (int)strcspn(overrides, ",");
        TRY(override(settings, overrides, length));
        overrides += length + (overrides[length] == ',');
    }
    if (settings->threads_m > 0 &&
        (settings->threads == 0 || settings->threads % settings->threads_m != 0)) {
        return FAIL(WEFT_ERROR_ARGUMENT,
                    "in WEFT_STACKS, threads_m needs threads, a multiple of it");
    }
    return WEFT_OK;
}
