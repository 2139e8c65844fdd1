/* flock has only one lock a file, so these are two of fcntl's. They belong to the descriptor, since
 * a process's locks go when it closes any descriptor of the file. */
#include "report/lock.h"

#include <errno.h>
#include <fcntl.h>

/* Far past the end: SMB bars others from reading and writing what is locked. */
#define CLAIM_BYTE ((off_t)1 << 48)
#define TURN_BYTE (CLAIM_BYTE + 2)

static bool lock_byte(int file, int command, short type, off_t byte) {
    const struct flock range = {.l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
    while (fcntl(file, command, &range) != 0) {
        if (errno != EINTR) {
            return false;
        }
    }
    return true;
}

Claim lock_claim(int file, bool alone) {
    if (lock_byte(file, F_OFD_SETLK, alone ? F_WRLCK : F_RDLCK, CLAIM_BYTE)) {
        return CLAIMED;
    }
    return errno == EAGAIN || errno == EACCES ? IN_USE : NO_LOCKS;
}

bool lock_start_turn(int file) {
    return lock_byte(file, F_OFD_SETLKW, F_WRLCK, TURN_BYTE);
}

void lock_end_turn(int file) {
    lock_byte(file, F_OFD_SETLK, F_UNLCK, TURN_BYTE);
}
