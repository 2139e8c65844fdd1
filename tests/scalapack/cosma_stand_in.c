/* Stands for COSMA's library with the prefixed names, and computes nothing. */
#pragma GCC visibility push(default)
void cosma_pdgemm(void);
void cosma_pdgemm(void) {}

#ifdef FOR_GPUS
void cublasCreate_v2(void);
void cublasCreate_v2(void) {}
#endif
