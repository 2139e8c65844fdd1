/* The simulated machine. It judges the planner, so nothing here may come from the planner's tuning.
 * Products follow the measurements in product_speeds.c. The rest are assumed: round figures for a
 * 64-core server on InfiniBand. scripts/simulate repeats the core's speed and the link. */
#pragma once

#define FLOPS_PER_SECOND 40e9
#define SOLVE_FLOPS_PER_SECOND 25e9
#define CHOLESKY_FLOPS_PER_SECOND 15e9
/* A 64th of the 384 GB/s that twelve channels of DDR5 deliver. Reads and writes both count. */
#define MEMORY_BYTES_PER_SECOND 6e9
/* About a dozen cycles to find a run, and to leave its loop. */
#define SECONDS_PER_RUN 4e-9

#define LINK_BYTES_PER_SECOND 12.5e9
#define NETWORK_LATENCY 2e-6
#define HOST_LATENCY 0.3e-6
/* The processor's time to post a send or a receive, and to test requests. */
#define SECONDS_PER_NETWORK_POST 0.5e-6
#define SECONDS_PER_HOST_POST 0.2e-6
#define SECONDS_PER_TEST 0.1e-6

/* A longer message does not leave until its receiver has asked for it. */
enum { MOST_EAGER_BYTES = 8 << 10 };

/* The node that hwloc shows the library, so that no plan depends on the real one's caches. */
#define NODE_TOPOLOGY "pack:1 l3:8(size=33554432) l2:8(size=1048576) l1d:1(size=32768) core:1 pu:1"
