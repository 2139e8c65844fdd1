#include "run/saves.h"

#include "job/files.h"
#include "job/identity.h"
#include "run/sweeper.h"
#include "text_buffer.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PLACEHOLDER "{case}"

static Outcome check_save(const Job *job, int operand) {
    const char *path = job->matrices[operand].save;
    CHECK(from_library(weft_file_check_name(path)));
    for (int other = A; other < operand; other++) {
        if (job->matrices[other].save && strcmp(job->matrices[other].save, path) == 0) {
            return FAILURE(BAD_INPUT, "%s is also \"%c.save\"", path, operand_letter(other));
        }
    }
    char *copy = format_text("%s", path);
    const int error = access(dirname(copy), W_OK | X_OK) == 0 ? 0 : errno;
    free(copy);
    return error ? FAILURE(NO_RESOURCE, "%s: cannot write it: %s", path, strerror(error)) : SUCCESS;
}

static const char *const save_keys[] = {"\"a.save\"", "\"b.save\"", "\"c.save\""};

static const char *with_identity(const char *path, const char *case_id, cJSON *kept) {
    TextBuffer buffer;
    FILE *stream = text_buffer_open(&buffer);
    for (const char *place = NULL; (place = strstr(path, PLACEHOLDER));
         path = place + strlen(PLACEHOLDER)) {
        fprintf(stream, "%.*s%s", (int)(place - path), path, case_id);
    }
    fputs(path, stream);
    char *text = text_buffer_close(&buffer);
    cJSON *name = cJSON_CreateString(text);
    free(text);
    cJSON_AddItemToArray(kept, name);
    return name->valuestring;
}

static Outcome prepare_save(Job *job, int operand, const char *case_id, cJSON *kept) {
    const char **path = &job->matrices[operand].save;
    if (job->setting && !strstr(*path, PLACEHOLDER)) {
        return FAILURE(BAD_INPUT,
                       "%s: in a sweep the name must contain " PLACEHOLDER
                       ", so that each case gets a file of its own",
                       *path);
    }
    char shared_id[CASE_ID_BYTES];
    memcpy(shared_id, case_id, sizeof shared_id);
    MPI_Bcast(shared_id, sizeof shared_id, MPI_CHAR, 0, MPI_COMM_WORLD);
    *path = with_identity(*path, shared_id, kept);
    return agree(MPI_COMM_WORLD, is_first_rank() ? check_save(job, operand) : SUCCESS);
}

Outcome saves_prepare(Job *job, const char *case_id, cJSON *kept) {
    for (int operand = A; operand < OPERANDS; operand++) {
        if (job->matrices[operand].save) {
            CHECK(at(save_keys[operand], prepare_save(job, operand, case_id, kept)));
        }
    }
    return SUCCESS;
}

bool saves_are_missing(const Job *job) {
    for (const JobMatrix *matrix = job->matrices; matrix < job->matrices + OPERANDS; matrix++) {
        const bool has_elements = matrix->shape[ROW] > 0 && matrix->shape[COLUMN] > 0;
        struct stat facts;
        if (matrix->save && (stat(matrix->save, &facts) != 0 || (has_elements && !facts.st_size))) {
            return true;
        }
    }
    return false;
}

static Outcome save(const Case *run, int operand) {
    const char *path = run->job->matrices[operand].save;
    const unsigned flags = file_flags(&run->job->matrices[operand].keys);
    const bool creates_file = rank_in(run->ranks) == 0;
    if (creates_file) {
        sweeper_watch(path);
    }
    const weft_status status = job_is_sparse(run->job)
                                   ? weft_sparse_save_as(run->sparse.matrices[operand], path, flags)
                                   : weft_matrix_save_as(run->matrices[operand].whole, path, flags);
    if (creates_file) {
        sweeper_watch(NULL);
    }
    return at(save_keys[operand], from_library(status));
}

Outcome saves_write(const Case *run) {
    for (int operand = A; operand < OPERANDS; operand++) {
        CHECK(run->job->matrices[operand].save ? save(run, operand) : SUCCESS);
    }
    return SUCCESS;
}
