#include "job/resolve.h"

#include "job/files.h"
#include "job/keys.h"

#include <math.h>
#include <stdlib.h>

/* Where there is a choice, an op that is not among them gives way to the default. Where there is
 * none, naming the only op is not worth a warning. */
static void normalise_op(Job *job, int input) {
    const char *choices = job_operation(job)->ops[input];
    const bool is_taken = job->ops[input] != UNSET && strchr(choices, (int)job_op(job, input));
    if (strlen(choices) == 1) {
        job->ops[input] = is_taken ? UNSET : job->ops[input];
    } else if (!is_taken) {
        job->ops[input] = choices[0] == 'N' ? OP_N : choices[0] == 'T' ? OP_T : OP_C;
    }
}

static void drop_inapplicable_keys(Job *job) {
    for (int index = 0; key_at(index); index++) {
        const Key *key = key_at(index);
        if (!key_applies(key, job)) {
            key->kind->clear(key_field(key, job));
        }
    }
}

static void normalise_pattern(Job *job, int operand) {
    JobMatrix *matrix = &job->matrices[operand];
    if (matrix->file || matrix->fill == FILL_IDENTITY) {
        matrix->occupancy = NAN;
        matrix->pattern = UNSET;
        return;
    }
    matrix->occupancy =
        !isnan(matrix->occupancy) ? matrix->occupancy : operand != C || !is_zero(job->beta);
    set_default(&matrix->pattern, PATTERN_RANDOM);
}

static void normalise_sparse(Job *job) {
    static const cJSON usual_size = {.type = cJSON_Number, .valuedouble = 16};
    for (int i = 0; i < SIZES; i++) {
        job->block_sizes[i] = job->block_sizes[i] ? job->block_sizes[i] : &usual_size;
        if (job_uses(job, i)) {
            normalise_pattern(job, i);
        }
    }
    job->block_sizes[K] = job_has_k(job) ? job->block_sizes[K] : NULL;
    job->filter_eps = isnan(job->filter_eps) ? 0 : job->filter_eps;
    set_default(&job->retain_sparsity, false);
}

/* At their defaults they are unset, and so stay out of case_id. */
static void normalise_file_keys(FileKeys *keys, bool has_file) {
    keys->format = keys->format == FORMAT_BY_ENDING ? UNSET : keys->format;
    keys->order = keys->order == WEFT_COLUMN_MAJOR ? UNSET : keys->order;
    keys->skip_rows = keys->skip_rows == 0 ? UNSET : keys->skip_rows;
    *keys = has_file ? *keys : (FileKeys){UNSET, UNSET, UNSET, UNSET, UNSET, UNSET, UNSET, NULL};
}

static Outcome check_dataset(const FileKeys *keys, const char *group, const char *file,
                             const char *save) {
    return !keys->dataset || (file && file_is_hdf5(file)) || (save && file_is_hdf5(save))
               ? SUCCESS
               : FAILURE(BAD_INPUT, "\"%s.dataset\" needs a file that ends in .h5, .hdf5 or .mat",
                         group);
}

static Outcome normalise_contents(Job *job, int operand) {
    JobMatrix *matrix = &job->matrices[operand];
    if (matrix->file && matrix->fill != UNSET) {
        return FAILURE(BAD_INPUT, "\"%c\" has both a \"file\" and a \"fill\"; give one of them",
                       operand_letter(operand));
    }
    CHECK(check_dataset(&matrix->keys, (char[]){operand_letter(operand), 0}, matrix->file,
                        matrix->save));
    normalise_file_keys(&matrix->keys, matrix->file || matrix->save);
    if (!matrix->file) {
        set_default(&matrix->fill, operand == C && is_zero(job->beta) ? FILL_ZEROS : FILL_RANDOM);
    }
    set_default(&matrix->source[ROW], 0);
    set_default(&matrix->source[COLUMN], 0);
    return SUCCESS;
}

static Outcome normalise_verification(Job *job) {
    if (job->verify_file && job->verify != UNSET) {
        return FAILURE(BAD_INPUT, "\"verify\" names both a method and a file; give one of them");
    }
    if (!job->verify_file && !isnan(job->tolerance)) {
        return FAILURE(BAD_INPUT, "\"verify.tolerance\" needs \"verify.file\"");
    }
    CHECK(check_dataset(&job->verify_keys, "verify", job->verify_file, NULL));
    normalise_file_keys(&job->verify_keys, job->verify_file);
    if (!job->verify_file) {
        set_default(&job->verify, VERIFY_PROBE);
    }
    return SUCCESS;
}

double job_note(const Job *job, const char *name) {
    const cJSON *note = cJSON_GetObjectItemCaseSensitive(job->notes, name);
    char *text = note ? json_text(note) : NULL;
    char *end = text;
    const double number = text ? strtod(text, &end) : NAN;
    const bool is_number = text && end != text && !*end;
    cJSON_free(text);
    return is_number ? number : NAN;
}

static void recognise_record(Job *job) {
    const double calls = job_note(job, "calls");
    job->recorded_calls = calls >= 1 && job_note(job, "seconds") >= 0 ? calls : 0;
    job->has_plain_arrays = job->recorded_calls > 0 && !job_is_sparse(job);
}

Outcome job_normalise(Job *job, const char *place, bool has_contenders) {
    set_default(&job->operation, MULTIPLY);
    set_default(&job->storage, STORAGE_DENSE);
    if (job->operation == RANK_2K && job->ops[B] == UNSET && job_op(job, A) == WEFT_OP_N) {
        job->ops[B] = OP_T;
    }
    for (int input = A; input <= B && job_uses(job, input); input++) {
        normalise_op(job, input);
    }
    if (job_is_sparse(job) && !job_operation(job)->takes_sparse) {
        return FAILURE(BAD_INPUT,
                       "with \"block-sparse\", \"operation\" must be multiply or transpose");
    }
    CHECK(job_check_intent(job, place));
    drop_inapplicable_keys(job);
    CHECK(structure_normalise(job));
    structure_share_sizes(job);
    set_default(&job->algorithm, job_has_products(job) ? WEFT_ALGORITHM_AUTO : UNSET);
    set_default(&job->sizes[M], job->size);
    set_default(&job->sizes[N], job->size);
    set_default(&job->sizes[K], job_has_k(job) ? job->size : UNSET);
    job->size = UNSET;
    job->alpha = isnan(job->alpha.real) ? weft_real(1) : job->alpha;
    job->beta = isnan(job->beta.real) ? weft_real(0) : job->beta;
    set_default(&job->grid_order, WEFT_ROW_MAJOR);
    set_default(&job->seed, 1);
    recognise_record(job);
    set_default(&job->warmup, has_contenders ? 1 : 0);
    set_default(&job->repeat, has_contenders ? 3 : 1);
    for (int operand = A; operand < OPERANDS; operand++) {
        CHECK(job_uses(job, operand) && job_stored_as(job, operand) == operand
                  ? normalise_contents(job, operand)
                  : SUCCESS);
    }
    if (job_is_sparse(job)) {
        normalise_sparse(job);
    }
    return normalise_verification(job);
}
