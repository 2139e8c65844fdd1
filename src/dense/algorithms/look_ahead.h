/* Look-ahead, for every list of steps. Arithmetic hides transfers in two ways.
 *
 * - A deferred product sinks down the list until a step needs it. On the way it is cut into pieces,
 *   one for each transfer that would otherwise have nothing to wait behind.
 * - A transfer starts as early as its source is final, and finishes at its own place in the list.
 *
 * Both follow from the steps' views alone, so all ranks start and finish the same transfers in the
 * same order. That cannot deadlock. A rank waits only for a message of the transfer that it
 * finishes, or for the readers of buffers whose transfer it has finished. Take a rank that is
 * furthest behind in that order. All others have started, or finished, what it waits for. Those
 * that must relay a message to it are finishing the same transfer, where pipeline.h applies. */
#pragma once

#include "dense/algorithms/step.h"

/* Whether their order matters. Products only add to C, so they may pass each other there. */
bool steps_conflict(const Step *first, const Step *second);

enum { MOST_PIECES = 16 };

/* Cuts a product into pieces that go among the steps from its `start` on, and gives how many. Each
 * piece's `start` is the number of the step that it goes before. They rise. */
int look_ahead_cut(const Step *steps, int64_t count, const Step *product, Step pieces[MOST_PIECES]);

/* Gives each transfer its channel, its start, and its buffers among the `room` bytes of the
 * workspace. Returns where the last buffer ends. */
int64_t look_ahead_start(Step *steps, int64_t count, Range room);
