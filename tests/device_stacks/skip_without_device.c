/* Linked into a test, this shows it as skipped if WEFT_BACKEND names a back end without a device.
 */
#include "device/setting.h"

#include <stdlib.h>

__attribute__((constructor)) static void skip_without_device(void) {
    const char *name = getenv("WEFT_BACKEND");
    if (name && !has_device(backend_named(name))) {
        exit(SKIPPED);
    }
}
