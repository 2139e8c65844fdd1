/* Suggesting what a mistyped name was meant to be. */
#pragma once

typedef struct {
    const char *typed;
    char nearest[64];
    int distance;
} Spelling;

Spelling spelling_start(const char *typed);
void spelling_consider(Spelling *spelling, const char *candidate);
