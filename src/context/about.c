/* What a program can ask about the build and the machine. */
#include "backend/blas/blas.h"
#include "comm/cgroup.h"
#include "comm/topology.h"
#include "context/context.h"

#define QUOTE(text) #text
#define VERSION(major, minor, patch) QUOTE(major) "." QUOTE(minor) "." QUOTE(patch)

static const char *simd_name(void) {
    Backend backend;
    return backend_open(&backend) == WEFT_OK ? backend_simd_name(&backend) : "unavailable";
}

static const char *about_blas(const char *(*fact)(void)) {
    return blas_open() == WEFT_OK ? fact() : "unavailable";
}

const char *weft_about(weft_topic topic) {
    switch (topic) {
    case WEFT_ABOUT_VERSION:
        return VERSION(WEFT_VERSION_MAJOR, WEFT_VERSION_MINOR, WEFT_VERSION_PATCH);
    case WEFT_ABOUT_BLAS:
        return about_blas(blas_name);
    case WEFT_ABOUT_BLAS_CORE:
        return about_blas(blas_core);
    case WEFT_ABOUT_BLAS_FILE:
        return about_blas(blas_file);
    case WEFT_ABOUT_SIMD:
        return simd_name();
    case WEFT_ABOUT_CPU:
        return topology_cpu_model();
    }
    return NULL;
}

int64_t weft_node(const weft_context *context, weft_node_fact fact) {
    switch (fact) {
    case WEFT_NODE_LEADER:
        return context->comm.node_members[0];
    case WEFT_NODE_RANKS:
        return context->comm.node_ranks;
    case WEFT_NODE_CORES:
        return topology_node_cores();
    case WEFT_NODE_FREE_BYTES:
        return cgroup_free_bytes("");
    }
    return -1;
}
