/* Contexts of one rank each, as CP2K makes them, on four ranks of a node with two CUDA devices. */
#include "context/context.h"
#include "support/expect.h"

static weft_status wrap(weft_context *context, void *buffer, int64_t rows) {
    weft_matrix *matrix = NULL;
    const weft_status status = weft_matrix_wrap_on_device(
        &context->column_of_ranks, WEFT_FLOAT64, &(weft_layout){rows, 1, 1, .block_columns = 1},
        buffer, 0, rows, &matrix);
    weft_matrix_free(matrix);
    return status;
}

static void check_buffers(weft_context *context, weft_context *on_other_device) {
    enum { ROWS_OF_BUFFER = 1000 };
    const Device *device = context->backend.device;
    void *buffer = NULL;
    EXPECT_OK(device->api->allocate(device->session, ROWS_OF_BUFFER * sizeof(double), &buffer));
    EXPECT_OK(wrap(context, buffer, ROWS_OF_BUFFER));
    EXPECT_EQUAL(wrap(context, buffer, ROWS_OF_BUFFER + 1), WEFT_ERROR_ARGUMENT);
    EXPECT_EQUAL(wrap(context, &(double){0}, 1), WEFT_ERROR_ARGUMENT);
    EXPECT_EQUAL(wrap(on_other_device, buffer, 1), WEFT_ERROR_ARGUMENT);
    device->api->release(device->session, buffer);
}

int main(void) {
    MPI_Init(NULL, NULL);
    int ranks = 0;
    MPI_Comm node = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &ranks);
    weft_context *contexts[2] = {NULL, NULL};
    int number = WEFT_DEFAULT_DEVICE;
    for (int i = 0; i < 2; i++) {
        EXPECT_OK(weft_context_create(MPI_COMM_SELF, &contexts[i]));
        EXPECT_OK(weft_context_use(contexts[i], WEFT_BACKEND_CUDA, number));
        number = 1 - weft_context_device(contexts[0])->number;
    }
    int on_first_device = 0;
    MPI_Allreduce(&number, &on_first_device, 1, MPI_INT, MPI_SUM, node);
    EXPECT_EQUAL(on_first_device, (ranks + 1) / 2);
    EXPECT_EQUAL(contexts[0]->backend.device->sharers, (ranks + 1) / 2);
    EXPECT_EQUAL(contexts[0]->backend.device->sharers_in_context, 1);
    check_buffers(contexts[0], contexts[1]);
    weft_context_free(contexts[0]);
    weft_context_free(contexts[1]);
    MPI_Comm_free(&node);
    MPI_Finalize();
    return 0;
}
