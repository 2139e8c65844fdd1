/* A job of any bytes is refused, or its cases resolve to jobs that can be read again. */
#include "fuzz.h"
#include "job/values.h"

#include "job/keys.h"
#include "job/list.h"
#include "job/resolve.h"

#include <string.h>

enum { CASES_RESOLVED = 8 };

/* Frees the text. */
static Outcome parse(char *text, size_t length, JobList *list) {
    *list = job_list_start("fuzz.json");
    Outcome outcome = job_list_parse(list, text, length, "/absent");
    outcome = outcome == SUCCESS ? job_list_expand(list) : outcome;
    REQUIRE(outcome == SUCCESS || (outcome == BAD_INPUT && *failure_message()));
    free(text);
    return outcome;
}

static void read_again(const Job *job) {
    cJSON *json = job_to_json(job);
    char *text = cJSON_PrintUnformatted(json);
    JobList list;
    REQUIRE(parse(text, strlen(text), &list) == SUCCESS && list.count == 1);
    job_list_free(&list);
    cJSON_Delete(json);
}

static void resolve(Job *job, const char *place) {
    /* The fuzzer must not open the files that it invents. */
    for (int operand = A; operand < OPERANDS; operand++) {
        job->matrices[operand].file = NULL;
    }
    job->verify_file = NULL;
    if (job_normalise(job, place, false) == SUCCESS &&
        job_resolve_shapes(job, fuzz_context()) == SUCCESS &&
        job_resolve_layouts(job, place, fuzz_context()) == SUCCESS) {
        read_again(job);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_context();
    JobList list;
    if (parse(memcpy(allocate(size + 1, 1), data, size), size, &list) == SUCCESS) {
        REQUIRE(list.count >= 1 && list.count <= MOST_CASES);
        for (int index = 0; index < list.count && index < CASES_RESOLVED; index++) {
            resolve(&list.jobs[index], job_list_place(&list, index));
        }
    }
    job_list_free(&list);
    return 0;
}
