/* What a job's files hold, or will hold once an earlier case has saved them. */
#pragma once

#include "job/job.h"

/* In the name of a save, this becomes the case_id. */
#define CASE_PLACEHOLDER "{case}"

typedef struct {
    weft_type type;
    int64_t shape[2];     /* -1 and -1 if the file tells neither that nor its type */
    const char *left_out; /* of a table, in words; NULL if nothing is */
} FileFacts;

unsigned file_flags(const FileKeys *keys);
bool file_has_ending(const char *path, const char *ending);
bool file_is_text(const char *path);
bool file_is_hdf5(const char *path);

/* As the library takes it. The text lasts to the end of the run. */
const char *file_with_dataset(const char *path, const FileKeys *keys);

/* Whether two saves to one file go to different datasets. */
bool datasets_differ(const char *path, const FileKeys *first, const FileKeys *second);

/* One name for a file however it is reached, also before it exists. The caller frees it. */
char *file_true_name(const char *path);

/* Collective. A complex type settles whether text is p?lawrite's or a table of two columns. */
Outcome file_inspect(weft_context *world, const char *path, const FileKeys *keys,
                     bool wants_complex, FileFacts *facts);

/* The length of a raw file, or -1. */
double file_bytes(const char *path);

/* Until they are forgotten, the files that this resolved job saves count as being there. */
void files_promise(const Job *job);

/* For when files may have changed since they were looked at. */
void files_forget(void);
