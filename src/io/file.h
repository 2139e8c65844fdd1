/* Whole reads and writes, and files that appear only when they are complete. */
#pragma once

#include "comm/team.h"

#include <limits.h>

weft_status file_open_input(const char *path, int *file, int64_t *bytes);
weft_status file_read(int file, const char *path, void *data, int64_t bytes, int64_t offset);
weft_status file_write(int file, const char *path, const void *data, int64_t bytes, int64_t offset);

/* A file being written by all ranks, under a temporary name beside its final one. */
typedef struct {
    const char *path;
    char destination[PATH_MAX]; /* the path, with links followed */
    char temporary[PATH_MAX];
    int file;
} Output;

/* Collective. Whatever its status, output_finish must follow. */
weft_status output_start(Output *output, const Team *team, const char *path);

/* Collective. Renames the file into place if all ranks' status is OK, and removes it otherwise. */
weft_status output_finish(Output *output, const Team *team, weft_status status);
