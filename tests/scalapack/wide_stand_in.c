/* Poses as a ScaLAPACK with 64-bit integers, for width_program.c. It narrows the arguments, and
 * calls the real one, which it has opened so that the two never meet. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>

enum { MOST_ARGUMENTS = 20, DESCRIPTOR_LENGTH = 9 };

/* A letter for each argument: an integer by value (v), one that is read (i) or written (o), a
 * descriptor (d), two flags (f), or another pointer (p). */
static void forward(const char *name, const char *kinds, void **wide) {
    void *real = dlopen(SCALAPACK_FILE, RTLD_NOW | RTLD_LOCAL | RTLD_DEEPBIND);
    int narrow[MOST_ARGUMENTS][DESCRIPTOR_LENGTH];
    void *x[MOST_ARGUMENTS] = {0};
    for (int i = 0; kinds[i]; i++) {
        const int count = kinds[i] == 'd' ? DESCRIPTOR_LENGTH : kinds[i] == 'f' ? 2 : 1;
        x[i] = kinds[i] == 'p' || kinds[i] == 'v' ? wide[i] : narrow[i];
        for (int j = 0; x[i] == narrow[i] && j < count; j++) {
            const int64_t value = ((int64_t *)wide[i])[j];
            narrow[i][j] = (int)value;
            if (kinds[i] != 'o' && narrow[i][j] != value) {
                abort();
            }
        }
    }
    void (*function)(void *, ...) = NULL;
    *(void **)&function = dlsym(real, name);
    function(x[0], x[1], x[2], x[3], x[4], x[5], x[6], x[7], x[8], x[9], x[10], x[11], x[12], x[13],
             x[14], x[15], x[16], x[17], x[18], x[19]);
    for (int i = 0; kinds[i]; i++) {
        if (kinds[i] == 'o') {
            *(int64_t *)wide[i] = narrow[i][0];
        }
    }
}

/* Any argument fills one register or place on the stack, and those that are not there go unused. */
#define FORWARD(name, kinds)                                                                       \
    __attribute__((visibility("default"))) void wide_##name(PARAMETERS) __asm__(#name);            \
    void wide_##name(PARAMETERS) {                                                                 \
        forward(#name, kinds,                                                                      \
                (void *[]){a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t});           \
    }
#define PARAMETERS                                                                                 \
    void *a, void *b, void *c, void *d, void *e, void *f, void *g, void *h, void *i, void *j,      \
        void *k, void *l, void *m, void *n, void *o, void *p, void *q, void *r, void *s, void *t
#define MATRIX "piid"
#define CHECKED "iiiiiidi"

FORWARD(Cblacs_pinfo, "oo")
FORWARD(Cblacs_get, "vvo")
FORWARD(Cblacs_gridinit, "opvv")
FORWARD(Cblacs_gridinfo, "voooo")
FORWARD(Cblacs_exit, "v")
FORWARD(blacs_get_, "iio")
FORWARD(PB_Cabort, "vpv")
FORWARD(chk1mat_, CHECKED "o")
FORWARD(pchk1mat_, CHECKED "iffo")
FORWARD(pchk2mat_, CHECKED CHECKED "iffo")
FORWARD(pxerbla_, "ipiv")
FORWARD(pdgemm_, "ppiiip" MATRIX MATRIX "p" MATRIX)
FORWARD(pdtran_, "iip" MATRIX "p" MATRIX)
FORWARD(pdsymm_, "ppiip" MATRIX MATRIX "p" MATRIX)
FORWARD(pdsyrk_, "ppiip" MATRIX "p" MATRIX)
FORWARD(pdtrsm_, "ppppiip" MATRIX MATRIX)
FORWARD(pdgemr2d_, "ii" MATRIX MATRIX "i")
FORWARD(Cpdgemr2d, "vvpvvdpvvdv")
FORWARD(pdpotrf_, "pi" MATRIX "o")
FORWARD(pdpotrs_, "pii" MATRIX MATRIX "o")
FORWARD(pdtrtri_, "ppi" MATRIX "o")
FORWARD(pdsyngst_, "ipi" MATRIX MATRIX "ppio")
