#include "output/print.h"
#include "output/record.h"
#include "output/text.h"

#include <inttypes.h>
#include <stdio.h>

#define LABEL "%-11s "

static void print_scalapack(void) {
    Scalapack library;
    void *routine = NULL;
    const char *file = "not found";
    if (scalapack_load(NULL, &library) == SUCCESS) {
        scalapack_find(&library, WEFT_FLOAT64, "gemm", &routine, &file);
    }
    printf(LABEL "%s\n", "scalapack", file);
}

static void print_devices(weft_backend backend) {
    const char *name = weft_backend_name(backend);
    int count = 0;
    if (weft_device_count(backend, &count) != WEFT_OK) {
        printf(LABEL "no device: %s\n", name, weft_error_message());
    }
    for (int number = 0; number < count; number++) {
        const weft_device *device = NULL;
        printf(LABEL "%d: ", name, number);
        if (weft_device_describe(backend, number, &device) != WEFT_OK) {
            printf("%s\n", weft_error_message());
            continue;
        }
        printf("%s, %s%s%s%s%s\n", device->name, in_bytes((double)device->memory_bytes).text,
               *device->pci_address ? ", at " : "", device->pci_address,
               device->has_float64 ? "" : ", no float64",
               device->is_processor ? ", the processor itself" : "");
    }
}

static void print_threads(int64_t threads) {
    printf(LABEL "%" PRId64 " per rank", "threads", threads);
    if (threads > weft_blas_most_callers()) {
        printf(", of which this BLAS lets %d multiply dense matrices", weft_blas_most_callers());
    }
    printf("\n");
}

static void print_facts(const weft_context *context) {
    printf(LABEL "%s\n", "weft", weft_about(WEFT_ABOUT_VERSION));
    printf(LABEL "%s\n", "mpi", mpi_name());
    printf(LABEL "%s\n", "blas", weft_about(WEFT_ABOUT_BLAS));
    printf(LABEL "%s\n", "blas file", weft_about(WEFT_ABOUT_BLAS_FILE));
    printf(LABEL "%s\n", "blas core", weft_about(WEFT_ABOUT_BLAS_CORE));
    printf(LABEL "%s\n", "simd", weft_about(WEFT_ABOUT_SIMD));
    print_scalapack();
    printf(LABEL "%s\n", "cpu", weft_about(WEFT_ABOUT_CPU));
    print_devices(WEFT_BACKEND_CUDA);
    print_devices(WEFT_BACKEND_OPENCL);
    printf(LABEL "%" PRId64 " cores, %s free\n", "node", weft_node(context, WEFT_NODE_CORES),
           in_bytes((double)weft_node(context, WEFT_NODE_FREE_BYTES)).text);
    printf(LABEL "%d, %" PRId64 " on this node\n", "ranks", size_of(MPI_COMM_WORLD),
           weft_node(context, WEFT_NODE_RANKS));
    print_threads(weft_context_get(context, WEFT_OPTION_THREADS));
    printf(LABEL, "algorithms");
    for (int index = 0; weft_algorithm_name((weft_algorithm)index); index++) {
        printf("%s%s", index > 0 ? ", " : "", weft_algorithm_name((weft_algorithm)index));
    }
    printf("\n");
}

Outcome print_info(void) {
    weft_context *context = NULL;
    CHECK(from_library(weft_context_create(MPI_COMM_WORLD, &context)));
    if (rank_in(MPI_COMM_WORLD) == 0) {
        print_facts(context);
    }
    weft_context_free(context);
    return SUCCESS;
}
