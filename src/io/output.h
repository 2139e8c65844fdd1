/* A file that all ranks save together, and that appears only when it is complete. */
#pragma once

#include "comm/communicator.h"

#include <limits.h>
#include <stdbool.h>

typedef struct {
    const Communicator *comm;
    const char *path;
    char destination[PATH_MAX]; /* the path, with links followed */
    char temporary[PATH_MAX];   /* beside it */
    int file;                   /* -1 on a rank that does not write */
    bool has_one_writer;        /* the first rank writes for all */
    bool replaces;              /* an earlier file */
} Output;

/* Collective. Whatever its status, output_finish must follow. */
weft_status output_start(Output *output, const Communicator *comm, const char *path);

/* Collective. Writes each rank's bytes at its offset; the status is not yet agreed. The first
 * rank's buffer may be overwritten, and must have room for any rank's bytes. */
weft_status output_write(const Output *output, void *buffer, int64_t bytes, int64_t offset);

/* Collective. Renames the file into place if all ranks' status is OK, and removes it otherwise. */
weft_status output_finish(Output *output, weft_status status);
