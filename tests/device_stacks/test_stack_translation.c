/* NVRTC compiles the stack kernels for Ampere and Hopper. */
#include "backend/device/stack_tiling.h"
#include "support/expect.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void translate(const Tiling *tiling, int architecture) {
    char definitions[TILING_TEXT_BYTES];
    const KernelRecipe recipe = tiling_recipe(tiling, definitions);
    expect_context("%s for sm_%d with\n%s", weft_type_name(tiling->type), architecture,
                   definitions);
    char *source = recipe_source(&recipe);
    char *cubin = NULL;
    EXPECT(source);
    EXPECT_OK(cuda_translate(source, architecture, &cubin));
    EXPECT(memcmp(cubin, "\177ELF", 4) == 0);
    free(cubin);
    free(source);
}

static bool has_nvrtc(void) {
    char *cubin = NULL;
    const weft_status status = cuda_translate("__global__ void nothing() {}", 80, &cubin);
    free(cubin);
    return status == WEFT_OK;
}

int main(void) {
    static const struct {
        weft_type type;
        int m, n, k;
        bool uses_tensor_cores;
    } kernels[] = {
        {WEFT_FLOAT64, 23, 23, 23, false},    {WEFT_FLOAT64, 23, 23, 23, true},
        {WEFT_FLOAT64, 40, 9, 70, true},      {WEFT_FLOAT32, 5, 13, 5, false},
        {WEFT_COMPLEX64, 70, 131, 45, false}, {WEFT_COMPLEX128, 0, 0, 0, false},
    };
    if (!has_nvrtc()) {
        printf("%s\n", weft_error_message());
        return SKIPPED;
    }
    for (int architecture = 80; architecture <= 90; architecture += 10) {
        const DeviceFacts facts = {.lanes = 32,
                                   .shared_bytes = 48 << 10,
                                   .most_threads = 1024,
                                   .architecture = architecture};
        for (size_t i = 0; i < sizeof kernels / sizeof *kernels; i++) {
            StackSettings settings;
            Tiling tiling;
            EXPECT_OK(
                stack_settings_read(&settings, kernels[i].uses_tensor_cores ? "tensor=1" : ""));
            EXPECT(tiling_choose(&tiling, kernels[i].type, kernels[i].m, kernels[i].n, kernels[i].k,
                                 &settings, &facts));
            EXPECT_EQUAL(tiling.share_m > 0, kernels[i].uses_tensor_cores);
            translate(&tiling, architecture);
        }
        const Tiling moves = tiling_for_moves(WEFT_COMPLEX128, &facts);
        translate(&moves, architecture);
    }
    return 0;
}
