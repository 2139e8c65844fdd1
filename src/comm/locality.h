/* Dealing a node's devices to its ranks, by where hwloc finds them. */
#pragma once

#include "comm/communicator.h"

enum { LOCALITY_MOST_DEVICES = 64 };

/* Bit i stands for device i. */
typedef struct {
    uint64_t visible, near;
    int64_t device; /* the answer; -1 for a rank that sees none */
} DeviceWish;

/* Pure. No device gets one more rank while another that the rank sees has fewer; among equals, near
 * ones go first. */
void locality_deal(DeviceWish *wishes, int ranks);

/* Those of the devices, named by PCI address, that hang on the cores to which this rank is bound.
 */
uint64_t locality_near(const char *const *addresses, int count);

/* Collective. */
weft_status locality_choose(const Communicator *comm, const char *const *addresses, int count,
                            int *device);

/* Collective on the node. How many of its ranks pass this identity. */
int locality_count_alike(const Communicator *comm, uint64_t identity);
