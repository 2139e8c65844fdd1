#include "io/formats.h"

#include "base/status.h"

#include <limits.h>
#include <string.h>
#include <strings.h>

static weft_status check_flags(unsigned flags) {
    static const unsigned pairs[] = {
        WEFT_FILE_HEADER | WEFT_FILE_NO_HEADER, WEFT_FILE_INDEX | WEFT_FILE_NO_INDEX,
        WEFT_FILE_DECIMAL_POINT | WEFT_FILE_DECIMAL_COMMA, WEFT_FILE_TABLE | WEFT_FILE_LAWRITE,
        WEFT_FILE_EMPTY_NAN | WEFT_FILE_EMPTY_SKIP};
    bool are_wrong = flags > INT_MAX || flags % WEFT_FILE_SKIP_ROW >= 2 * WEFT_FILE_EMPTY_SKIP;
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++) {
        are_wrong |= (flags & pairs[i]) == pairs[i];
    }
    return are_wrong ? FAIL(WEFT_ERROR_ARGUMENT,
                            "the file's flags, %u, are unknown or contradict each other", flags)
                     : WEFT_OK;
}

weft_status format_of(const char *path, unsigned flags, Format *format) {
    static const struct {
        const char *ending;
        Format format;
    } known[] = {
        {".npy", {.kind = FORMAT_NPY}},         {".bin", {.kind = FORMAT_RAW}},
        {".mtx", {.kind = FORMAT_MARKET}},      {".mtx.gz", {FORMAT_MARKET, .is_compressed = true}},
        {".txt", {FORMAT_LAWRITE, false, ' '}}, {".dat", {FORMAT_LAWRITE, false, ' '}},
        {".csv", {FORMAT_TABLE, false, ','}},   {".tsv", {FORMAT_TABLE, false, '\t'}},
    };
    if (!path) {
        return FAIL(WEFT_ERROR_ARGUMENT, "the path is NULL");
    }
    TRY(check_flags(flags));
    for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
        const size_t length = strlen(known[i].ending);
        if (strlen(path) >= length &&
            strcasecmp(path + strlen(path) - length, known[i].ending) == 0) {
            *format = known[i].format;
            if (format->kind == FORMAT_LAWRITE && flags & WEFT_FILE_TABLE) {
                format->kind = FORMAT_TABLE;
            }
            return WEFT_OK;
        }
    }
    return FAIL(WEFT_ERROR_ARGUMENT,
                "%s: the name of a matrix file must end in .npy, .mtx, .mtx.gz, .csv, .tsv, "
                ".txt, .dat or .bin",
                path);
}

weft_status weft_file_check_name(const char *path) {
    Format format;
    return format_of(path, 0, &format);
}
