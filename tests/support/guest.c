#include "support/guest.h"

#include "support/expect.h"

#include <fenv.h>
#include <link.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { TRAPS = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW };
enum { GUARD_BYTES = 1 << 20 }; /* a large frame would step over a single page */

/* A thread's stack also holds its copy of every library's thread-local variables. */
static int add_thread_locals(struct dl_phdr_info *object, size_t size, void *bytes) {
    (void)size;
    for (int i = 0; i < object->dlpi_phnum; i++) {
        *(size_t *)bytes +=
            object->dlpi_phdr[i].p_type == PT_TLS ? object->dlpi_phdr[i].p_memsz : 0;
    }
    return 0;
}

static void *start(void *body) {
    if (feenableexcept(TRAPS) < 0) {
        exit(SKIPPED);
    }
    (*(void (**)(void))body)();
#pragma omp parallel num_threads(2)
    EXPECT_EQUAL(fegetexcept(), TRAPS);
    return NULL;
}

void run_as_guest(void (*body)(void), size_t stack_bytes) {
    pthread_attr_t attributes;
    pthread_t thread;
    dl_iterate_phdr(add_thread_locals, &stack_bytes);
    EXPECT(pthread_attr_init(&attributes) == 0 &&
           pthread_attr_setstacksize(&attributes, stack_bytes) == 0 &&
           pthread_attr_setguardsize(&attributes, GUARD_BYTES) == 0 &&
           pthread_create(&thread, &attributes, start, &body) == 0 &&
           pthread_join(thread, NULL) == 0);
    pthread_attr_destroy(&attributes);
}

void put_signalling_nan(weft_type type, void *data, int64_t index, uint32_t mark,
                        bool is_negative) {
    const uint32_t payload = 1 + mark % ((1U << 22) - 1);
    if (type == WEFT_FLOAT32 || type == WEFT_COMPLEX64) {
        const uint32_t bits = (uint32_t)is_negative << 31 | 0xffU << 23 | payload;
        memcpy((float *)data + index, &bits, sizeof bits);
    } else {
        const uint64_t bits = (uint64_t)is_negative << 63 | (uint64_t)0x7ff << 52 | payload;
        memcpy((double *)data + index, &bits, sizeof bits);
    }
}
