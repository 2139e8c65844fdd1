/* As much of MPI as a dense multiply needs, for ranks that are coroutines in simulated time.
 * Errors are fatal. There are no wildcards or statuses, so matching does not depend on timing. */
#pragma once

#include <stddef.h>

typedef struct Membership *MPI_Comm;
typedef struct Request *MPI_Request;
typedef struct {
    int MPI_SOURCE;
} MPI_Status;
typedef enum { MPI_BYTE, MPI_INT, MPI_INT64_T, MPI_FLOAT, MPI_DOUBLE } MPI_Datatype;
typedef enum { MPI_SUM, MPI_MIN, MPI_MAX, MPI_BOR } MPI_Op;
enum { MPI_SUCCESS, MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, MPI_COMM_TYPE_SHARED, MPI_PROC_NULL = -1 };

MPI_Comm cluster_world(void);
extern char cluster_in_place;

#define MPI_COMM_WORLD cluster_world()
#define MPI_IN_PLACE ((void *)&cluster_in_place)
#define MPI_COMM_NULL ((MPI_Comm)NULL)
#define MPI_REQUEST_NULL ((MPI_Request)NULL)
#define MPI_STATUS_IGNORE ((MPI_Status *)NULL)
#define MPI_STATUSES_IGNORE ((MPI_Status *)NULL)

int MPI_Init(int *count, char ***arguments);
int MPI_Initialized(int *answer);
int MPI_Finalize(void);
int MPI_Finalized(int *answer);
double MPI_Wtime(void);

int MPI_Comm_rank(MPI_Comm comm, int *rank);
int MPI_Comm_size(MPI_Comm comm, int *size);
int MPI_Comm_test_inter(MPI_Comm comm, int *answer);
int MPI_Comm_set_errhandler(MPI_Comm comm, int handler);
int MPI_Comm_split(MPI_Comm comm, int colour, int key, MPI_Comm *part);
int MPI_Comm_split_type(MPI_Comm comm, int type, int key, int info, MPI_Comm *part);
int MPI_Comm_dup(MPI_Comm comm, MPI_Comm *copy);
int MPI_Comm_free(MPI_Comm *comm);
#define MPI_Comm_f2c(handle) ((void)(handle), MPI_COMM_NULL) /* no Fortran runs here */

int MPI_Barrier(MPI_Comm comm);
int MPI_Bcast(void *data, int count, MPI_Datatype type, int root, MPI_Comm comm);
int MPI_Allreduce(const void *own, void *result, int count, MPI_Datatype type, MPI_Op op,
                  MPI_Comm comm);
int MPI_Allgather(const void *own, int count, MPI_Datatype type, void *all, int count_each,
                  MPI_Datatype type_each, MPI_Comm comm);

int MPI_Isend(const void *data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
              MPI_Request *request);
int MPI_Irecv(void *data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
              MPI_Request *request);
int MPI_Wait(MPI_Request *request, MPI_Status *status);
int MPI_Waitall(int count, MPI_Request *requests, MPI_Status *statuses);
int MPI_Test(MPI_Request *request, int *is_complete, MPI_Status *status);
int MPI_Testall(int count, MPI_Request *requests, int *are_complete, MPI_Status *statuses);
/* Only calls on a device use these, and a simulated rank has none. Both end the program. */
int MPI_Iprobe(int peer, int tag, MPI_Comm comm, int *has_arrived, MPI_Status *status);
int MPI_Abort(MPI_Comm comm, int code);

/* Only declared, so that the rest of comm/ compiles. The link fails if a multiply reaches one. */
enum { MPI_ANY_SOURCE = -2 };
int MPI_Issend(const void *data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
               MPI_Request *request);
int MPI_Ibarrier(MPI_Comm comm, MPI_Request *request);
int MPI_Waitany(int count, MPI_Request *requests, int *index, MPI_Status *status);
int MPI_Cancel(MPI_Request *request);
int MPI_Test_cancelled(const MPI_Status *status, int *answer);
int MPI_Get_count(const MPI_Status *status, MPI_Datatype type, int *count);
int MPI_Send(const void *data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm);
int MPI_Recv(void *data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
             MPI_Status *status);
int MPI_Scan(const void *own, void *result, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm);
int MPI_Alltoall(const void *sent, int sent_count, MPI_Datatype sent_type, void *received,
                 int received_count, MPI_Datatype received_type, MPI_Comm comm);
int MPI_Alltoallv(const void *sent, const int *sent_counts, const int *sent_starts,
                  MPI_Datatype sent_type, void *received, const int *received_counts,
                  const int *received_starts, MPI_Datatype received_type, MPI_Comm comm);
