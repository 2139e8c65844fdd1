/* An event-driven cluster in one thread. SimGrid solves its whole network anew at every event,
 * which is too slow for the millions of messages of 4,096 ranks.
 *
 * Each rank has its own clock, and runs ahead of the events until it must wait. What it does
 * meanwhile bears its clock's time, so nothing ever happens in the past. */
#pragma once

#include "mpi.h"

#include <stdbool.h>
#include <stdint.h>

/* events.c */

typedef void Action(void *subject);

void events_add(double time, Action *action, void *subject);
/* Until none is left, by time, and at equal times in the order of their adding. */
void events_run(void);
double events_now(void);

/* ranks.c */

int cluster_ranks(void);
int host_of(int rank);
/* Of the rank that is running. */
int rank_number(void);
double rank_clock(void);
/* Returns once rank_wake has been called for this rank, with its clock at that time or later. */
void rank_sleep(void);
void rank_wake(int rank, double time);
/* Whether it is from rank_reserve. */
bool is_reserved(const void *address);

/* network.c */

typedef struct {
    int source, target; /* hosts */
    int64_t bytes;      /* that are yet to go */
    Action *on_arrival; /* is given the flow */
} Flow;

void network_open(int hosts);
double network_latency(const Flow *flow);
void network_carry(Flow *flow, double start);

/* groups.c */

int type_bytes(MPI_Datatype type);
int world_rank(MPI_Comm comm, int rank);
/* The same for all ranks of a communicator, and for no other communicator. */
const void *group_identity(MPI_Comm comm);
