/* Nothing that the user gave is dropped, and nothing is made up, unless the job says so. This is
 * what the keys show of that; run/contents.c has what only the values do. */
#include "job/files.h"
#include "job/keys.h"
#include "job/resolve.h"

#include <math.h>
#include <stdlib.h>

/* ---- Keys that do not apply ---- */

static bool changes_result(const Key *key, const char *value) {
    static const char *const keys[] = {"trans_a",    "trans_b",         "alpha",     "beta",
                                       "side",       "eigenproblem",    "file",      "fill",
                                       "save",       "same_as",         "structure", "triangle",
                                       "shape",      "offset",          "occupancy", "pattern",
                                       "filter_eps", "retain_sparsity", "dataset",   NULL};
    /* These say what is done anyway. */
    static const char *const neutral[] = {"trans_a=N",
                                          "trans_b=N",
                                          "alpha=1",
                                          "beta=0",
                                          "side=left",
                                          "eigenproblem=1",
                                          "fill=random",
                                          "structure=general",
                                          "triangle=both",
                                          "offset=[0,0]",
                                          "occupancy=1",
                                          "pattern=random",
                                          "filter_eps=0",
                                          "retain_sparsity=false",
                                          NULL};
    char *setting = format_text("%s=%s", key->name, value);
    const bool changes = key_is_among(key->name, keys) && !key_is_among(setting, neutral);
    free(setting);
    return changes;
}

/* A sweep that only times several kinds of work has keys that are meant for some of them. */
static bool only_compares_kinds(const Job *job) {
    return !job_has_files(job) && (cJSON_HasObjectItem(job->setting, "operation") ||
                                   cJSON_HasObjectItem(job->setting, "storage"));
}

static Outcome refuse_key(const Job *job, const Key *key) {
    const char *name = job_operation(job)->name;
    Job other = *job;
    other.storage = !job->storage;
    if (key_applies(key, &other)) {
        return FAILURE(BAD_INPUT, "\"%s\" does not apply to a %s %s; remove it, or %s \"storage\"",
                       key->name, job_is_sparse(job) ? "block-sparse" : "dense", name,
                       job_is_sparse(job) ? "change" : "set block-sparse as the");
    }
    other = *job;
    other.matrices[B].same_as = UNSET;
    if (key_applies(key, &other)) {
        return FAILURE(BAD_INPUT, "\"%s\" does not apply with \"b.same_as\"; remove one of them",
                       key->name);
    }
    return FAILURE(BAD_INPUT, "\"%s\" does not apply to a %s; remove it, or change \"operation\"",
                   key->name, name);
}

static Outcome check_key(const Job *job, const Key *key, const char *place) {
    cJSON *value = key_applies(key, job) ? NULL : key->kind->write(key, key_field(key, job));
    if (!value) {
        return SUCCESS;
    }
    char *text = json_text(value);
    const bool is_refused = changes_result(key, text) && !only_compares_kinds(job);
    free(text);
    cJSON_Delete(value);
    if (is_refused) {
        return refuse_key(job, key);
    }
    warn_once(place, "\"%s\" does not apply to a %s %s, and is ignored", key->name,
              job_is_sparse(job) ? "block-sparse" : "dense", job_operation(job)->name);
    return SUCCESS;
}

static Outcome check_pattern(const Job *job, int operand) {
    const JobMatrix *matrix = &job->matrices[operand];
    const bool is_thinned = matrix->occupancy < 1 || matrix->pattern > PATTERN_RANDOM;
    if (job_is_sparse(job) && is_thinned && (matrix->file || matrix->fill == FILL_IDENTITY)) {
        return FAILURE(BAD_INPUT, "\"%c.%s\" does not apply to %s; remove it",
                       operand_letter(operand), matrix->occupancy < 1 ? "occupancy" : "pattern",
                       matrix->file ? "a file" : "the identity");
    }
    return SUCCESS;
}

static Outcome check_triangle(const Job *job, int input) {
    const Operation *operation = job_operation(job);
    const JobMatrix *matrix = &job->matrices[input];
    if (operation->takes_structure[input] && operation->requirements[input] == ANY_MATRIX &&
        matrix->triangle != UNSET && matrix->structure == UNSET &&
        job->matrices[job_stored_as(job, input)].structure == UNSET) {
        return FAILURE(BAD_INPUT,
                       "\"%c.triangle\" does not say what the other triangle is; set "
                       "\"%c.structure\", such as %ssymmetric",
                       operand_letter(input), operand_letter(input),
                       job_is_sparse(job) ? "" : "triangular or ");
    }
    return SUCCESS;
}

/* ---- C's first values ---- */

static bool are_one_file(const char *first, const char *second) {
    char *names[] = {first ? file_true_name(first) : NULL, second ? file_true_name(second) : NULL};
    const bool are = names[0] && names[1] && strcmp(names[0], names[1]) == 0;
    free(names[0]);
    free(names[1]);
    return are;
}

static bool adds_to_c(const Job *job) {
    return job_operation(job)->takes_beta && !isnan(job->beta.real) && !is_zero(job->beta);
}

static bool retains_sparsity(const Job *job) {
    return job_is_sparse(job) && job_has_products(job) && job->retain_sparsity == true;
}

static Outcome check_c_is_used(const Job *job) {
    const Operation *operation = job_operation(job);
    const JobMatrix *c = &job->matrices[C];
    const bool is_given = c->file || (c->save && c->fill > FILL_ZEROS);
    const bool is_partly_kept = c->shape[ROW] != UNSET || c->offset[ROW] != UNSET ||
                                (c->triangle != UNSET && c->triangle != TRIANGLE_BOTH);
    if (!is_given || is_partly_kept || (retains_sparsity(job) && !are_one_file(c->file, c->save))) {
        return SUCCESS;
    }
    const char *key = c->file ? "c.file" : "c.fill";
    if (operation->takes_beta) {
        return !isnan(job->beta.real)
                   ? SUCCESS
                   : FAILURE(BAD_INPUT,
                             "the values of \"%s\" would be overwritten; set \"beta\" to 1 to add "
                             "to them, or to 0 to drop them",
                             key);
    }
    return are_one_file(c->file, job->matrices[operation->starts_as].file)
               ? SUCCESS
               : FAILURE(BAD_INPUT,
                         "the values of \"%s\" would be overwritten: a %s works on those of "
                         "\"%c.file\"; remove it, or move it there",
                         key, operation->name, operand_letter(operation->starts_as));
}

static Outcome check_c_has_blocks(const Job *job) {
    const JobMatrix *c = &job->matrices[C];
    return !retains_sparsity(job) || adds_to_c(job) || c->file || c->fill == FILL_IDENTITY ||
                   !isnan(c->occupancy)
               ? SUCCESS
               : FAILURE(BAD_INPUT, "\"retain_sparsity\" computes only the blocks that C has, and "
                                    "it has none; give \"c.file\" or \"c.occupancy\"");
}

/* ---- Random values ---- */

static bool is_random_by_default(const Job *job, int operand) {
    const JobMatrix *matrix = &job->matrices[operand];
    return job_uses(job, operand) && job_stored_as(job, operand) == operand && !matrix->file &&
           matrix->fill == UNSET && (operand != C || adds_to_c(job));
}

/* A job whose inputs are all generated asks for random ones. One that reads a file does not, nor
 * does one that adds inputs of its own choosing to C. */
static Outcome check_random_values(const Job *job) {
    bool reads_file = false;
    bool has_random_input = false;
    for (int operand = A; operand < OPERANDS; operand++) {
        reads_file |= job->matrices[operand].file != NULL;
        has_random_input |= operand != C && (is_random_by_default(job, operand) ||
                                             job->matrices[operand].fill == FILL_RANDOM);
    }
    for (int operand = A; operand < OPERANDS && (reads_file || !has_random_input); operand++) {
        const char letter = operand_letter(operand);
        const int saved = job->matrices[operand].save ? operand : C;
        if (is_random_by_default(job, operand) && job->matrices[saved].save) {
            return FAILURE(BAD_INPUT,
                           "%c is not given, so \"%c.save\" would get random values; give "
                           "\"%c.file\", or set \"%c.fill\" to random if that is meant",
                           'A' + operand, operand_letter(saved), letter, letter);
        }
    }
    return SUCCESS;
}

Outcome job_check_intent(const Job *job, const char *place) {
    for (int index = 0; key_at(index); index++) {
        CHECK(check_key(job, key_at(index), place));
    }
    for (int operand = A; operand < OPERANDS; operand++) {
        CHECK(check_pattern(job, operand));
        CHECK(operand != C ? check_triangle(job, operand) : SUCCESS);
    }
    CHECK(check_c_is_used(job));
    CHECK(check_c_has_blocks(job));
    return check_random_values(job);
}
