/* Whether Weft can work on the program's MPI. */
#pragma once

/* NULL if it can, and otherwise a sentence that names both. */
const char *mpi_mismatch(void);
