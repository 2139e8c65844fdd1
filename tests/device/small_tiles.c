/* Loaded into a test, this gives CLBlast's kernels the smallest tiles on PoCL. With those tuned for
 * speed, PoCL takes several seconds to compile each of the sixteen. */
#define CL_TARGET_OPENCL_VERSION 120
#include <clblast_c.h>

#include <stddef.h>

enum { MOST_PLATFORMS = 16, MOST_PARAMETERS = 16 };

static struct {
    const char *kernel;
    size_t count;
    const char *names[MOST_PARAMETERS];
    size_t values[MOST_PARAMETERS];
} settings[] = {
    {"XgemmDirect",
     10,
     {"KWID", "MDIMAD", "MDIMCD", "NDIMBD", "NDIMCD", "PADA", "PADB", "VWMD", "VWND", "WGD"},
     {1, 1, 1, 1, 1, 0, 0, 1, 1, 1}},
    {"Xgemm",
     16,
     {"GEMMK", "KREG", "KWG", "KWI", "MDIMA", "MDIMC", "MWG", "NDIMB", "NDIMC", "NWG", "SA", "SB",
      "STRM", "STRN", "VWM", "VWN"},
     {0, 1, 1, 1, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0, 1, 1}},
    {"Copy", 4, {"COPY_DIMX", "COPY_DIMY", "COPY_VW", "COPY_WPT"}, {1, 1, 1, 1}},
    {"Pad", 4, {"PAD_DIMX", "PAD_DIMY", "PAD_WPTX", "PAD_WPTY"}, {1, 1, 1, 1}},
    {"Transpose", 4, {"TRA_DIM", "TRA_PAD", "TRA_SHUFFLE", "TRA_WPT"}, {1, 0, 0, 1}},
    {"Padtranspose", 3, {"PADTRA_PAD", "PADTRA_TILE", "PADTRA_WPT"}, {0, 1, 1}},
};

static void shrink(cl_device_id device) {
    const CLBlastPrecision precisions[] = {CLBlastPrecisionSingle, CLBlastPrecisionDouble,
                                           CLBlastPrecisionComplexSingle,
                                           CLBlastPrecisionComplexDouble};
    for (size_t p = 0; p < sizeof precisions / sizeof *precisions; p++) {
        for (size_t i = 0; i < sizeof settings / sizeof *settings; i++) {
            CLBlastOverrideParameters(device, settings[i].kernel, precisions[p], settings[i].count,
                                      settings[i].names, settings[i].values);
        }
    }
}

__attribute__((constructor)) static void shrink_on_processors(void) {
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint count = 0;
    clGetPlatformIDs(MOST_PLATFORMS, platforms, &count);
    for (cl_uint i = 0; i < count && i < MOST_PLATFORMS; i++) {
        cl_device_id device = NULL;
        if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_CPU, 1, &device, NULL) == CL_SUCCESS) {
            shrink(device);
        }
    }
}
