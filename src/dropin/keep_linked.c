/* An object file for the program's link line. The build sets KEPT to a name of the drop-in.
 *
 * A program that calls only pdgetrf names nothing of Weft's, so the linker would pass over an
 * archive and, under --as-needed, drop a shared library. No one option prevents both. */

void KEPT(void);

/* A constructor, since --gc-sections removes any other function that nobody calls. */
__attribute__((constructor)) static void keep_linked(void) {
    __asm__ volatile("" : : "r"(KEPT));
}
