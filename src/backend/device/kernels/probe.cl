/* The least that shows that kernels compile, load and run. */

KERNEL(1)
probe(GLOBAL Value *place) {
    *place = value_zero();
}
