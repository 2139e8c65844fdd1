#include "contenders/contenders.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

/* A name picks its adapter by the part before any hyphen: dbm-old is a DBM. */
static const Adapter *adapter_named(const char *name) {
    static const Adapter *const table[] = {
        &limit_adapter, &link_adapter,  &elpa_adapter, &spla_adapter,
        &dbm_adapter,   &dbcsr_adapter, NULL};
    const size_t length = strcspn(name, "-");
    for (const Adapter *const *row = table; *row; row++) {
        if (strlen((*row)->name) == length && strncasecmp((*row)->name, name, length) == 0) {
            return *row;
        }
    }
    return &scalapack_adapter;
}

static const Contender *find(const Contenders *contenders, const char *name) {
    for (int i = 0; i < contenders->count; i++) {
        if (strcasecmp(contenders->list[i].name, name) == 0) {
            return &contenders->list[i];
        }
    }
    return NULL;
}

static bool have_one_folder(const char *first, const char *second) {
    char paths[2][PATH_MAX];
    return realpath(first, paths[0]) && realpath(second, paths[1]) &&
           strncmp(paths[0], paths[1], (size_t)(basename(paths[0]) - paths[0])) == 0;
}

/* The loader gives a drop-in the libweft that is already there, whichever it was built with. */
static void warn_of_another_weft(const Contender *contender, const char *path) {
    void *found = dlsym(contender->handle, "weft_multiply");
    Dl_info own;
    if (found && found == dlsym(RTLD_DEFAULT, "weft_multiply") && dladdr(found, &own) &&
        strchr(path, '/') && !have_one_folder(path, own.dli_fname)) {
        warn("--against %s runs on this command's %s, and not on a libweft of its own",
             contender->name, own.dli_fname);
    }
}

/* dlopen looks for a bare name on the library path only, but a user may mean a file right here. */
static Outcome load_library(const char *path, Contender *contender) {
    char here[256];
    if (path && !strchr(path, '/') && access(path, R_OK) == 0) {
        snprintf(here, sizeof here, "./%s", path);
        path = here;
    }
    if (contender->adapter == &scalapack_adapter) {
        CHECK(scalapack_load(path, &contender->scalapack));
        contender->handle = contender->scalapack.handle;
    } else {
        contender->handle = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
        if (!contender->handle || !dlsym(contender->handle, contender->adapter->symbol)) {
            return FAILURE(NO_RESOURCE, "cannot load %s", dlerror());
        }
    }
    if (!library_suits_mpi(contender->handle)) {
        return FAILURE(NO_RESOURCE, "%s was built with another MPI than Weft", path);
    }
    warn_of_another_weft(contender, path ? path : "");
    return SUCCESS;
}

static Outcome add(Contenders *contenders, const char *argument) {
    const char *equals = strchr(argument, '=');
    Contender contender = {0};
    snprintf(contender.name, sizeof contender.name, "%.*s", (int)strcspn(argument, "="), argument);
    contender.adapter = adapter_named(contender.name);
    const bool is_built_in = adapter_is_built_in(contender.adapter);
    if ((is_built_in || contender.adapter == &scalapack_adapter) &&
        strcasecmp(contender.name, contender.adapter->name) == 0) {
        snprintf(contender.name, sizeof contender.name, "%s", contender.adapter->name);
    }
    if (equals ? is_built_in || equals == argument || !equals[1]
               : !is_built_in && strcmp(contender.name, "scalapack") != 0) {
        return FAILURE(BAD_INPUT, "a contender is scalapack, limit, or NAME=LIB.so");
    }
    if (find(contenders, contender.name)) {
        return FAILURE(BAD_INPUT, "that name is given twice");
    }
    if (contenders->count == MOST_CONTENDERS) {
        return FAILURE(BAD_INPUT, "there can be at most %d contenders", MOST_CONTENDERS);
    }
    CHECK(is_built_in ? SUCCESS : load_library(equals ? equals + 1 : NULL, &contender));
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
        contenders->reference = named->scalapack;
    } else if (!contenders->reference.handle) {
        CHECK(agree(MPI_COMM_WORLD, scalapack_load(NULL, &contenders->reference)));
    }
    return agree(MPI_COMM_WORLD, scalapack_check_independent(&contenders->reference));
}

/* The call's file is that of the last function. */
Outcome contender_find_symbols(ContenderCall *call, const Symbol *symbols) {
    Dl_info place = {0};
    for (; symbols->name; symbols++) {
        void *found = dlsym(call->contender->handle, symbols->name);
        if (!found || !dladdr(found, &place)) {
            break;
        }
        *(void **)symbols->pointer = found;
    }
    call->file = place.dli_fname;
    return agree(call->run->ranks, symbols->name ? FAILURE(NO_RESOURCE, "%s", dlerror()) : SUCCESS);
}

Outcome contenders_check_job(const Contenders *contenders, const Job *job) {
    CHECK(job->verify == VERIFY_SCALAPACK ? scalapack_adapter.check_job(job) : SUCCESS);
    for (int i = 0; i < contenders->count; i++) {
        const Adapter *adapter = contenders->list[i].adapter;
        CHECK(adapter->check_job ? adapter->check_job(job) : SUCCESS);
    }
    return SUCCESS;
}

double contenders_bytes(const Contenders *contenders, const Job *job, int rank) {
    double bytes = 0;
    for (int i = 0; i < contenders->count; i++) {
        const Adapter *adapter = contenders->list[i].adapter;
        bytes += adapter->bytes ? adapter->bytes(job, rank) : 0;
    }
    return bytes;
}

bool contenders_include(const Contenders *contenders, const Adapter *adapter) {
    for (int i = 0; i < contenders->count; i++) {
        if (contenders->list[i].adapter == adapter) {
            return true;
        }
    }
    return false;
}

int contenders_rival(const Contenders *contenders) {
    for (int i = 0; i < contenders->count; i++) {
        if (!adapter_is_built_in(contenders->list[i].adapter)) {
            return i;
        }
    }
    return -1;
}
