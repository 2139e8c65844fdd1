#include "output/units.h"

#include <stdio.h>

Quantity in_bytes(double bytes) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    size_t unit = 0;
    for (; bytes >= 1024 && unit + 1 < sizeof units / sizeof *units; unit++) {
        bytes /= 1024;
    }
    Quantity quantity;
    snprintf(quantity.text, sizeof quantity.text, "%.*f %s", unit > 0, bytes, units[unit]);
    return quantity;
}

Quantity in_seconds(double seconds) {
    const char *unit = seconds >= 1 || seconds == 0 ? "s" : seconds >= 1e-3 ? "ms" : "us";
    const double value = seconds * (unit[0] == 's' ? 1 : unit[0] == 'm' ? 1e3 : 1e6);
    Quantity quantity;
    snprintf(quantity.text, sizeof quantity.text, value < 999 ? "%.3g %s" : "%.0f %s", value, unit);
    return quantity;
}
