#include "base/memory.h"

#include "base/status.h"

#include <ctype.h>
#include <fenv.h>
#include <inttypes.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20 };

/* Huge pages make the first touch cheaper and spare the TLB in strided walks. They need aligned
 * addresses, so this maps too much and trims both ends. */
static void *map_huge_pages(int64_t bytes) {
    const int64_t length = round_up(bytes, HUGE_PAGE);
    char *mapped = mmap(NULL, (size_t)(length + HUGE_PAGE), PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) {
        return NULL;
    }
    const size_t head = -(uintptr_t)mapped % HUGE_PAGE;
    if (head > 0) {
        munmap(mapped, head);
    }
    munmap(mapped + head + length, HUGE_PAGE - head);
    madvise(mapped + head, (size_t)bytes, MADV_HUGEPAGE);
    return mapped + head;
}

void *memory_allocate(int64_t bytes) {
    if (bytes >= HUGE_PAGE) {
        return map_huge_pages(bytes);
    }
    const size_t length = (size_t)round_up(larger(bytes, 1), CACHE_LINE);
    void *memory = aligned_alloc(CACHE_LINE, length);
    return memory ? memset(memory, 0, length) : NULL;
}

void memory_release(void *memory, int64_t bytes) {
    if (memory && bytes >= HUGE_PAGE) {
        munmap(memory, (size_t)round_up(bytes, HUGE_PAGE));
    } else {
        free(memory);
    }
}

/* 0 for an unknown unit. A bare K, M, G or T is binary, as it is for Slurm and ulimit. */
static double unit_bytes(const char *unit) {
    static const char prefixes[] = "KMGT";
    if (*unit == '\0' || strcasecmp(unit, "B") == 0) {
        return 1;
    }
    const char *prefix = strchr(prefixes, toupper((unsigned char)*unit));
    if (!prefix) {
        return 0;
    }
    const double power = (double)(prefix - prefixes + 1);
    if (unit[1] == '\0' || strcasecmp(unit + 1, "iB") == 0) {
        return pow(1024, power);
    }
    return strcasecmp(unit + 1, "B") == 0 ? pow(1000, power) : 0;
}

weft_status weft_parse_bytes(const char *text, int64_t *bytes) {
    fenv_t traps; /* "nan" and "1e999" must be refused without a signal */
    feholdexcept(&traps);
    char *unit = NULL;
    const double number = strtod(text, &unit);
    const double factor = unit_bytes(unit + strspn(unit, " "));
    const double value = number * factor;
    const bool is_fraction_of_byte = factor == 1 && number != floor(number);
    /* Volatile, or the compiler may put the comparisons off until the traps are back. */
    const volatile bool is_size =
        unit != text && value >= 1 && value < (double)SATURATED && !is_fraction_of_byte;
    fesetenv(&traps);
    if (!is_size) {
        return FAIL(WEFT_ERROR_ARGUMENT, "\"%s\" is not a size such as 1048576 or 256MiB", text);
    }
    *bytes = (int64_t)value;
    return WEFT_OK;
}

weft_status list_reserve(List *list, int64_t count, int64_t size) {
    if (list->items && count * size <= list->bytes) {
        return WEFT_OK;
    }
    const int64_t bytes = larger(larger(count, 1) * size, list->bytes + list->bytes / 2);
    void *items = realloc(list->items, (size_t)bytes);
    if (!items) {
        return FAIL(WEFT_ERROR_MEMORY, "out of memory for a list of %" PRId64 " bytes", bytes);
    }
    *list = (List){items, bytes};
    return WEFT_OK;
}
