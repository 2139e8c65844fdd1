/* Learning the machine must not move the rank, which would land on the cores of other ranks. */
#include "comm/topology.h"
#include "support/expect.h"

#include <sched.h>

static int moves;

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
__attribute__((visibility("default"))) int sched_setaffinity(pid_t thread, size_t bytes,
                                                             const cpu_set_t *set) {
    (void)thread, (void)bytes, (void)set;
    moves++;
    return 0;
}

int main(void) {
    EXPECT(topology_node_cores() >= 1);
    locality_near((const char *[]){"0000:00:00.0"}, 1);
    EXPECT_EQUAL(moves, 0);
    return 0;
}
