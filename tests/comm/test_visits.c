/* On a crowded node a rank keeps its neighbours' pages within its limit, and loses few of them.
 * Here the neighbours are private memory, in which a page that was let go reads as zero. */
#include "comm/workspace.h"
#include "support/expect.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { RANKS = 128, ALLOWED = RANKS * 9 / 10, ROUNDS = 20 };

static char *neighbours[RANKS];

static int resident_count(void) {
    int count = 0;
    for (int rank = 0; rank < RANKS; rank++) {
        count += *neighbours[rank];
    }
    return count;
}

/* Whether the page had to be mapped. */
static bool visit(const Workspace *workspace, const Communicator *comm, int rank) {
    workspace_visit(workspace, comm, rank, 0, GRANULE);
    const bool was_absent = !*neighbours[rank];
    *neighbours[rank] = 1;
    return was_absent;
}

int main(void) {
    int members[RANKS];
    for (int rank = 0; rank < RANKS; rank++) {
        members[rank] = rank;
        neighbours[rank] =
            mmap(NULL, GRANULE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        EXPECT(neighbours[rank] != MAP_FAILED);
    }
    const Communicator comm = {.ranks = RANKS, .node_ranks = RANKS, .node_members = members};
    Visits *visits = test_allocate(1, sizeof(Visits) + sizeof(int[RANKS]));
    visits->is_visited = (bool[RANKS]){false};
    visits->allowed = ALLOWED;
    const Workspace workspace = {.bytes = GRANULE, .neighbours = neighbours, .visits = visits};

    visit(&workspace, &comm, 0); /* and is still being read */
    int faults = 0;
    for (int round = 0; round < ROUNDS; round++) {
        for (int rank = 1; rank < RANKS; rank++) {
            faults += visit(&workspace, &comm, rank);
            workspace_leave(&workspace, &comm, rank);
            EXPECT(resident_count() <= ALLOWED && *neighbours[0]);
        }
    }
    EXPECT(faults < ROUNDS * RANKS / 3);
    free(visits);
    return 0;
}
