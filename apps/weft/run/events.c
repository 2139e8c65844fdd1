#include "run/result.h"

#include "outcome.h"

#include <stdlib.h>
#include <time.h>

int64_t events_clock(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (int64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

void events_add(const weft_event *event, void *user) {
    Events *events = user;
    events->list = grow(events->list, events->count, sizeof *event);
    events->list[events->count++] = *event;
}

void events_gather(const Events *own, EventsVisitor *visit, void *user) {
    MPI_Datatype event;
    MPI_Type_contiguous(sizeof(weft_event), MPI_BYTE, &event);
    MPI_Type_commit(&event);
    if (is_first_rank()) {
        visit(0, own, user);
    } else {
        MPI_Ssend(own, sizeof *own, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
        MPI_Send(own->list, own->count, event, 0, 0, MPI_COMM_WORLD);
    }
    for (int rank = 1; is_first_rank() && rank < size_of(MPI_COMM_WORLD); rank++) {
        Events events;
        MPI_Recv(&events, sizeof events, MPI_BYTE, rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        events.list = allocate((size_t)events.count, sizeof(weft_event));
        MPI_Recv(events.list, events.count, event, rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        visit(rank, &events, user);
        free(events.list);
    }
    MPI_Type_free(&event);
}
