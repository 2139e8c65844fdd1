/* Quantities as people read them. The texts are returned by value, to be used within a printf. */
#pragma once

typedef struct {
    char text[32];
} Quantity;

Quantity in_bytes(double bytes);
Quantity in_seconds(double seconds);
