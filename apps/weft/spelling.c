#include "spelling.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

enum { LONGEST = 40 };

static int least(int a, int b) {
    return a < b ? a : b;
}

/* Letters to add, drop, change or swap. */
static int edit_distance(const char *a, const char *b) {
    const int rows = (int)strnlen(a, LONGEST);
    const int columns = (int)strnlen(b, LONGEST);
    int table[LONGEST + 1][LONGEST + 1] = {{0}};
    for (int i = 0; i <= rows; i++) {
        for (int j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                table[i][j] = i + j;
                continue;
            }
            const int letter = tolower((unsigned char)a[i - 1]);
            table[i][j] = least(least(table[i - 1][j], table[i][j - 1]) + 1,
                                table[i - 1][j - 1] + (letter != b[j - 1]));
            if (i > 1 && j > 1 && letter == b[j - 2] && a[i - 2] == b[j - 1]) {
                table[i][j] = least(table[i][j], table[i - 2][j - 2] + 1);
            }
        }
    }
    return table[rows][columns];
}

Spelling spelling_start(const char *typed) {
    return (Spelling){.typed = typed, .distance = INT_MAX};
}

void spelling_consider(Spelling *spelling, const char *candidate) {
    /* People shorten and lengthen names more often than they mangle them: "op", "block_size". */
    const size_t shared =
        (size_t)least((int)strnlen(spelling->typed, LONGEST), (int)strlen(candidate));
    const int edits = 2 * edit_distance(spelling->typed, candidate);
    const int distance =
        shared > 1 && strncmp(spelling->typed, candidate, shared) == 0 ? least(edits, 3) : edits;
    if (distance < spelling->distance) {
        spelling->distance = distance;
        snprintf(spelling->nearest, sizeof spelling->nearest, "%s", candidate);
    }
}
