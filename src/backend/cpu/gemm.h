#pragma once

#include <stdbool.h>

/* The sequential build of OpenBLAS must not be called from several threads. */
bool blas_is_thread_safe(void);
