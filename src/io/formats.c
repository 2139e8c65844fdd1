#include "io/formats.h"

#include "base/status.h"

#include <string.h>
#include <strings.h>

weft_status format_of(const char *path, Format *format) {
    static const struct {
        const char *ending;
        Format format;
    } known[] = {
        {".npy", {FORMAT_NPY, false}},      {".mtx", {FORMAT_MARKET, false}},
        {".mtx.gz", {FORMAT_MARKET, true}}, {".txt", {FORMAT_LAWRITE, false}},
        {".dat", {FORMAT_LAWRITE, false}},  {".bin", {FORMAT_RAW, false}},
    };
    if (!path) {
        return FAIL(WEFT_ERROR_ARGUMENT, "the path is NULL");
    }
    for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
        const size_t length = strlen(known[i].ending);
        if (strlen(path) >= length &&
            strcasecmp(path + strlen(path) - length, known[i].ending) == 0) {
            *format = known[i].format;
            return WEFT_OK;
        }
    }
    return FAIL(WEFT_ERROR_ARGUMENT,
                "%s: the name of a matrix file must end in .npy, .mtx, .mtx.gz, .txt, .dat or .bin",
                path);
}

weft_status weft_file_check_name(const char *path) {
    Format format;
    return format_of(path, &format);
}
