/* A library whose pdgemm leaves C as it is, and which takes BLACS from its program. */
__attribute__((visibility("default"))) void pdgemm_(void) {}
