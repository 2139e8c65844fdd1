/* PBLAS's argument checks and its way of reporting them. All of it is local. */
#pragma once

#include "scalapack/call.h"

/* Of several faults the one with the smallest key counts. A key is 100 times the position of the
 * argument, plus the entry if that is a descriptor. */
typedef struct {
    int key;     /* 0 if all is well */
    int operand; /* or -1 if the fault is no matrix's */
    const char *cause;
    int64_t value;
} Fault;

Fault fault_in_context(const Call *call, int position);

/* Adds the faults of an operand whose grid this rank is in. */
void check_operand(const Call *call, int operand, Fault *fault);

/* For the routines whose operands share one grid. */
Fault check_call(const Call *call);

/* Ends the program, unless that has its own PB_Cabort. */
void fault_report(const Call *call, const Fault *fault);
