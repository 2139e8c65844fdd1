/* All of the CUDA path that the real toolkit can check without a GPU. The test runs with the
 * toolkit's stub in place of the driver. */
#include "backend/device/registry.h"
#include "support/expect.h"

#include <stdlib.h>
#include <string.h>

extern const char kernel_text_copy[];

static void check_translation(weft_type type, int architecture) {
    char *source = recipe_source(&(KernelRecipe){kernel_text_copy, "copy_runs", type, NULL});
    char *cubin = NULL;
    EXPECT_OK(cuda_translate(source, architecture, &cubin));
    EXPECT(memcmp(cubin, "\177ELF", 4) == 0);
    free(cubin);
    free(source);
}

int main(void) {
    for (weft_type type = 0; weft_type_name(type); type++) {
        check_translation(type, 80);
        check_translation(type, 90);
    }
    char *cubin = NULL;
    EXPECT_EQUAL(cuda_translate("void f() { return missing; }", 90, &cubin), WEFT_ERROR_DEVICE);
    EXPECT(strstr(weft_error_message(), "missing") && !cubin);

    /* These fail only after every function of their library has been found. */
    EXPECT_EQUAL(cuda_api.count(&(int){0}), WEFT_ERROR_UNAVAILABLE);
    EXPECT(strstr(weft_error_message(), "cuInit failed"));
    DeviceSession *session = NULL;
    EXPECT_EQUAL(cuda_api.open(0, &session), WEFT_ERROR_DEVICE);
    EXPECT_EQUAL(cuda_api.open_blas(session), WEFT_ERROR_DEVICE);
    EXPECT(strstr(weft_error_message(), "cuCtxPushCurrent"));
    cuda_api.close(session);
    return 0;
}
