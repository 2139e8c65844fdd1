/* What the kernel lets this process have: the limits of its control groups, version 1 or 2, which
 * a binding mask does not show. `root` is "" but in tests, where it holds a proc and a sys. */
#pragma once

#include <stdint.h>

/* The CPU quota in cores; infinite if there is none. */
double cgroup_cores(const char *root);

/* The bytes that can still be had without swapping, or being killed for passing a limit. */
int64_t cgroup_free_bytes(const char *root);
