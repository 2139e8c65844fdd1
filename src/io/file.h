/* Whole reads and writes. */
#pragma once

#include "weft.h"

weft_status file_open_input(const char *path, int *file, int64_t *bytes);
weft_status file_read(int file, const char *path, void *data, int64_t bytes, int64_t offset);
weft_status file_write(int file, const char *path, const void *data, int64_t bytes, int64_t offset);

/* For a call that has just set errno. */
weft_status file_write_failure(const char *path);
