#include "run/contenders.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

static const Contender *find(const Contenders *contenders, const char *name) {
    for (int i = 0; i < contenders->count; i++) {
        if (strcasecmp(contenders->list[i].name, name) == 0) {
            return &contenders->list[i];
        }
    }
    return NULL;
}

/* dlopen looks for a bare name on the library path only, but a user may mean a file right here. */
static Outcome load_library(const char *path, Contender *contender) {
    char here[256];
    if (path && !strchr(path, '/') && access(path, R_OK) == 0) {
        snprintf(here, sizeof here, "./%s", path);
        path = here;
    }
    if (!contender->is_dbm) {
        return scalapack_load(path, &contender->library);
    }
    void *handle = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    return handle && dbm_find(handle, &contender->dbm)
               ? SUCCESS
               : FAILURE(NO_RESOURCE, "cannot load %s", dlerror());
}

static Outcome add(Contenders *contenders, const char *argument) {
    const char *equals = strchr(argument, '=');
    Contender contender = {0};
    snprintf(contender.name, sizeof contender.name, "%.*s", (int)strcspn(argument, "="), argument);
    contender.is_limit = strcasecmp(contender.name, "limit") == 0;
    contender.is_dbm = strcasecmp(contender.name, "dbm") == 0;
    const bool is_scalapack = strcasecmp(contender.name, "scalapack") == 0;
    if (contender.is_limit || is_scalapack) {
        snprintf(contender.name, sizeof contender.name, "%s", is_scalapack ? "scalapack" : "limit");
    }
    if (equals ? contender.is_limit || equals == argument || !equals[1]
               : !contender.is_limit && !is_scalapack) {
        return FAILURE(BAD_INPUT, "a contender is scalapack, limit, or NAME=LIB.so");
    }
    if (find(contenders, contender.name)) {
        return FAILURE(BAD_INPUT, "that name is given twice");
    }
    if (contenders->count == MOST_CONTENDERS) {
        return FAILURE(BAD_INPUT, "there can be at most %d contenders", MOST_CONTENDERS);
    }
    CHECK(contender.is_limit ? SUCCESS : load_library(equals ? equals + 1 : NULL, &contender));
    contenders->list[contenders->count++] = contender;
    return SUCCESS;
}

Outcome contenders_load(const Words *arguments, Contenders *contenders) {
    *contenders = (Contenders){0};
    for (int i = 0; i < arguments->count; i++) {
        const Outcome outcome = agree(MPI_COMM_WORLD, add(contenders, arguments->items[i]));
        if (outcome != SUCCESS) {
            return FAILURE(outcome, "--against %s: %s", arguments->items[i], failure_message());
        }
    }
    return SUCCESS;
}

Outcome contenders_load_reference(Contenders *contenders) {
    const Contender *named = find(contenders, "scalapack");
    if (named) {
        contenders->reference = named->library;
    } else if (!contenders->reference.handle) {
        CHECK(agree(MPI_COMM_WORLD, scalapack_load(NULL, &contenders->reference)));
    }
    return agree(MPI_COMM_WORLD, scalapack_check_independent(&contenders->reference));
}

bool contenders_include_limit(const Contenders *contenders) {
    return find(contenders, "limit") != NULL;
}

bool contenders_include_dbm(const Contenders *contenders) {
    return find(contenders, "dbm") != NULL;
}

bool contenders_include_library(const Contenders *contenders) {
    return contenders->count >
           contenders_include_limit(contenders) + contenders_include_dbm(contenders);
}
