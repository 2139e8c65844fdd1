/* Runs the program's main once for each rank, as a coroutine.
 * usage: PROGRAM RANKS RANKS_PER_HOST [ARGUMENTS] */
#include "base/integers.h"
#include "cluster.h"
#include "costs.h"
#include "rank.h"
#include "support/expect.h"

#include <math.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <ucontext.h>
#include <unistd.h>

enum { STACK_BYTES = 1 << 20 };
#define RESERVED_BYTES ((int64_t)1 << 45)

int program_main(int count, char **arguments) __asm__("__real_main");
int cluster_main(int count, char **arguments) __asm__("__wrap_main");

typedef struct {
    ucontext_t context;
    double clock;
} Rank;

static Rank *ranks, *running;
static int rank_count, ranks_per_host, finished_ranks;
static ucontext_t scheduler;
static int program_count;
static char **program_arguments;
/* Touching it faults, so work that the model has missed cannot pass as free. */
static char *reserved;

int cluster_ranks(void) {
    return rank_count;
}

int host_of(int rank) {
    return rank / ranks_per_host;
}

int rank_number(void) {
    return (int)(running - ranks);
}

double rank_clock(void) {
    return running->clock;
}

void rank_spend(double seconds) {
    running->clock += seconds;
}

void rank_sleep(void) {
    swapcontext(&running->context, &scheduler);
}

static void resume(void *rank) {
    running = rank;
    running->clock = events_now();
    swapcontext(&scheduler, &running->context);
}

void rank_wake(int rank, double time) {
    events_add(fmax(time, ranks[rank].clock), resume, &ranks[rank]);
}

static char *take_addresses(int64_t bytes) {
    static int64_t used;
    char *memory = reserved + used;
    used += round_up(bytes, getpagesize()) + getpagesize();
    EXPECT(used <= RESERVED_BYTES);
    return memory;
}

void *rank_reserve(int64_t bytes) {
    char *memory = take_addresses(bytes);
    EXPECT(mprotect(memory, 1, PROT_READ | PROT_WRITE) == 0);
    return memory;
}

bool is_reserved(const void *address) {
    return (uintptr_t)address - (uintptr_t)reserved < (uintptr_t)RESERVED_BYTES;
}

static char *map(int64_t bytes, int protection) {
    char *memory =
        mmap(NULL, (size_t)bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    EXPECT(memory != MAP_FAILED);
    return memory;
}

static void run_rank(void) {
    EXPECT(program_main(program_count, program_arguments) == 0);
    finished_ranks++;
}

static void start_rank(int rank) {
    char *stack = map(STACK_BYTES, PROT_READ | PROT_WRITE);
    EXPECT(mprotect(stack, 1, PROT_NONE) == 0); /* or it could overflow into the next one */
    ucontext_t *context = &ranks[rank].context;
    getcontext(context);
    context->uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES};
    context->uc_link = &scheduler;
    makecontext(context, run_rank, 0);
    rank_wake(rank, 0);
}

int cluster_main(int count, char **arguments) {
    EXPECT(count >= 3);
    rank_count = (int)strtol(arguments[1], NULL, 10);
    ranks_per_host = (int)strtol(arguments[2], NULL, 10);
    EXPECT(rank_count > 0 && ranks_per_host > 0);
    arguments[2] = arguments[0];
    program_count = count - 2;
    program_arguments = arguments + 2;
    /* Stacks and the contexts' lists are mostly untouched, and huge pages would fill them. */
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);

    reserved = map(RESERVED_BYTES, PROT_NONE);
    ranks = test_allocate(rank_count, sizeof *ranks);
    network_open(host_of(rank_count - 1) + 1);
    for (int rank = 0; rank < rank_count; rank++) {
        start_rank(rank);
    }
    events_run();
    expect_context("a deadlock: the other ranks still wait");
    EXPECT_EQUAL(finished_ranks, rank_count);
    return 0;
}

int MPI_Init(int *count, char ***arguments) {
    (void)count, (void)arguments;
    return MPI_SUCCESS;
}

int MPI_Initialized(int *answer) {
    *answer = true;
    return MPI_SUCCESS;
}

int MPI_Finalize(void) {
    return MPI_SUCCESS;
}

int MPI_Finalized(int *answer) {
    *answer = false;
    return MPI_SUCCESS;
}

double MPI_Wtime(void) {
    return rank_clock();
}
