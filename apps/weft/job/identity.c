#include "job/identity.h"

#include "hash.h"
#include "job/keys.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

static uint64_t hash_number(uint64_t hash, int64_t number) {
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, number);
    return hash_text(hash, text);
}

static uint64_t hash_file(uint64_t hash, const char *path) {
    struct stat facts;
    if (!path || stat(path, &facts) != 0) {
        return hash;
    }
    hash = hash_number(hash, facts.st_size);
    return hash_number(hash_number(hash, facts.st_mtim.tv_sec), facts.st_mtim.tv_nsec);
}

void job_identify(const Job *job, const Words *contenders, char id[CASE_ID_BYTES]) {
    Job anonymous = *job;
    anonymous.name = NULL;
    anonymous.notes = NULL;
    /* Keys that came after the first stored reports count only when they are not at their default.
     */
    anonymous.backend = job->backend == WEFT_BACKEND_CPU ? UNSET : job->backend;
    anonymous.offload = job->offload == WEFT_OFFLOAD_AUTO ? UNSET : job->offload;
    anonymous.residence = job->residence == RESIDENCE_HOST ? UNSET : job->residence;
    anonymous.transport = job->transport == WEFT_TRANSPORT_HOST ? UNSET : job->transport;
    anonymous.complex_products = job->complex_products == 4 ? UNSET : job->complex_products;
    cJSON *json = job_to_json(&anonymous);
    char *text = cJSON_PrintUnformatted(json);
    uint64_t hash = hash_number(hash_text(HASH_START, text), size_of(MPI_COMM_WORLD));
    cJSON_free(text);
    cJSON_Delete(json);
    uint64_t in_any_order = 0;
    for (int i = 0; i < contenders->count; i++) {
        in_any_order += hash_text(hash, contenders->items[i]);
    }
    hash ^= in_any_order;
    for (int operand = A; operand < OPERANDS; operand++) {
        hash = hash_file(hash, job->matrices[operand].file);
    }
    /* It starts with a letter, so that no spreadsheet takes it for a number. */
    snprintf(id, CASE_ID_BYTES, "%016" PRIx64,
             hash_file(hash, job->verify_file) | (uint64_t)0xc << 60);
}
