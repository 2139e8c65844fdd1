/* The contender without arithmetic: one message from the first rank to the last. Its length is the
 * job's note "link_bytes". */
#include "contenders/contenders.h"

#include <limits.h>

static double message_bytes(const Job *job, int rank) {
    (void)rank;
    return job_note(job, "link_bytes");
}

static Outcome check_job(const Job *job) {
    const double bytes = message_bytes(job, 0);
    return job->ranks > 1 && bytes >= 0 && bytes <= INT_MAX
               ? SUCCESS
               : FAILURE(BAD_INPUT, "--against link needs two ranks or more, and \"notes\" whose "
                                    "\"link_bytes\" is below 2 GiB");
}

static Outcome open_link(ContenderCall *call) {
    call->state = allocate((size_t)message_bytes(call->run->job, 0) + 1, 1);
    call->file = "MPI_Send";
    return SUCCESS;
}

static Outcome send_message(const ContenderCall *call) {
    const Case *run = call->run;
    const int bytes = (int)message_bytes(run->job, 0);
    const int last = size_of(run->ranks) - 1;
    if (rank_in(run->ranks) == 0) {
        MPI_Send(call->state, bytes, MPI_BYTE, last, 0, run->ranks);
    } else if (rank_in(run->ranks) == last) {
        MPI_Recv(call->state, bytes, MPI_BYTE, 0, 0, run->ranks, MPI_STATUS_IGNORE);
    }
    return SUCCESS;
}

const Adapter link_adapter = {.name = "link",
                              .check_job = check_job,
                              .bytes = message_bytes,
                              .open = open_link,
                              .call = send_message};
