/* Each host has a link to a switch that never blocks, and one back. A link is a queue of packets.
 * A flow has one packet under way at a time, so the flows on a link take turns, and one that is
 * held up at its target leaves its source's link to the others. */
#include "base/integers.h"
#include "cluster.h"
#include "costs.h"
#include "support/expect.h"

#include <math.h>

enum { PACKET_BYTES = 16 << 10 };

/* When each link will have carried all that is in its queue. */
static double *outward_free, *inward_free;

void network_open(int hosts) {
    outward_free = test_allocate(hosts, sizeof(double));
    inward_free = test_allocate(hosts, sizeof(double));
}

double network_latency(const Flow *flow) {
    return flow->source == flow->target ? HOST_LATENCY : NETWORK_LATENCY;
}

/* Returns when the packet starts on the link. */
static double queue_packet(const Flow *flow, double *link_free) {
    const double start = fmax(*link_free, events_now());
    *link_free = start + (double)smaller(flow->bytes, PACKET_BYTES) / LINK_BYTES_PER_SECOND;
    return start;
}

static void leave_source(void *subject);

static void enter_target(void *subject) {
    Flow *flow = subject;
    queue_packet(flow, &inward_free[flow->target]);
    flow->bytes -= smaller(flow->bytes, PACKET_BYTES);
    if (flow->bytes > 0) {
        events_add(inward_free[flow->target], leave_source, flow);
    } else {
        events_add(inward_free[flow->target] + NETWORK_LATENCY, flow->on_arrival, flow);
    }
}

/* The switch passes a packet on while it is still coming in. */
static void leave_source(void *subject) {
    Flow *flow = subject;
    events_add(queue_packet(flow, &outward_free[flow->source]), enter_target, flow);
}

void network_carry(Flow *flow, double start) {
    if (flow->source == flow->target) {
        const double copy_seconds = 2 * (double)flow->bytes / MEMORY_BYTES_PER_SECOND;
        events_add(start + HOST_LATENCY + copy_seconds, flow->on_arrival, flow);
    } else {
        events_add(start, leave_source, flow);
    }
}
