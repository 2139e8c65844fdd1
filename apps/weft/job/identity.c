#include "job/identity.h"

#include "hash.h"
#include "job/keys.h"

#include <sys/stat.h>

/* Takes the JSON. */
static uint64_t hash_json(cJSON *json) {
    char *text = cJSON_PrintUnformatted(json);
    const uint64_t hash = hash_text(HASH_START, text);
    cJSON_free(text);
    cJSON_Delete(json);
    return hash;
}

cJSON *job_recipe(const Job *job) {
    Job recipe = *job;
    for (int index = 0; key_at(index); index++) {
        const Key *key = key_at(index);
        if (key_is_setting(key->name)) {
            key->kind->clear(key_field(key, &recipe));
        }
    }
    for (int operand = A; operand < OPERANDS; operand++) {
        recipe.matrices[operand].save = job->matrices[operand].save;
    }
    return job_to_json(&recipe);
}

uint64_t job_hash_recipe(const Job *job) {
    Job moved = *job;
    for (JobMatrix *matrix = moved.matrices; matrix < moved.matrices + OPERANDS; matrix++) {
        matrix->file = matrix->file ? basename(matrix->file) : NULL;
        matrix->save = matrix->save ? basename(matrix->save) : NULL;
    }
    return hash_json(job_recipe(&moved));
}

uint64_t job_hash_request(const Job *job, const Words *contenders) {
    Job anonymous = *job;
    anonymous.name = NULL;
    anonymous.notes = NULL;
    /* Keys that are newer than the first stored reports count only away from their default. */
    anonymous.backend = job->backend == WEFT_BACKEND_CPU ? UNSET : job->backend;
    anonymous.offload = job->offload == WEFT_OFFLOAD_AUTO ? UNSET : job->offload;
    anonymous.residence = job->residence == RESIDENCE_HOST ? UNSET : job->residence;
    anonymous.transport = job->transport == WEFT_TRANSPORT_HOST ? UNSET : job->transport;
    anonymous.complex_products = job->complex_products == 4 ? UNSET : job->complex_products;
    const uint64_t hash = hash_number(hash_json(job_to_json(&anonymous)), size_of(MPI_COMM_WORLD));
    uint64_t in_any_order = 0;
    for (int i = 0; i < contenders->count; i++) {
        in_any_order += hash_text(hash, contenders->items[i]);
    }
    return hash ^ in_any_order;
}

uint64_t hash_file_age(uint64_t hash, const char *path) {
    struct stat facts;
    if (!path || stat(path, &facts) != 0) {
        return hash;
    }
    hash = hash_number(hash, facts.st_size);
    return hash_number(hash_number(hash, facts.st_mtim.tv_sec), facts.st_mtim.tv_nsec);
}

void job_identify(const Job *job, uint64_t request, char id[CASE_ID_BYTES]) {
    uint64_t hash = request;
    for (int number = 0; number < INPUT_FILES; number++) {
        hash = hash_file_age(hash, input_file(job, number));
    }
    /* It starts with a letter, so that no spreadsheet takes it for a number. */
    snprintf(id, CASE_ID_BYTES, "%016" PRIx64, hash | (uint64_t)0xc << 60);
}
