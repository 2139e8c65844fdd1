/* From the kinds of number that files hold to the four element types. */
#include "io/array.h"

#include "base/element.h"

#include <math.h>
#include <string.h>

bool values_are_supported(ValueFormat format) {
    const int bytes = format.bytes;
    switch (format.kind) {
    case VALUE_BOOLEAN:
        return bytes == 1;
    case VALUE_SIGNED:
    case VALUE_UNSIGNED:
        return bytes == 1 || bytes == 2 || bytes == 4 || bytes == 8;
    case VALUE_REAL:
        return bytes == 2 || bytes == 4 || bytes == 8;
    case VALUE_COMPLEX:
        return bytes == 8 || bytes == 16;
    }
    return false;
}

ValueFormat values_of_type(weft_type type) {
    return (ValueFormat){elements[type].is_complex ? VALUE_COMPLEX : VALUE_REAL,
                         elements[type].bytes, false};
}

weft_type values_smallest_type(ValueFormat format) {
    if (format.kind == VALUE_COMPLEX) {
        return format.bytes == 8 ? WEFT_COMPLEX64 : WEFT_COMPLEX128;
    }
    return format.kind == VALUE_REAL && format.bytes <= 4 ? WEFT_FLOAT32 : WEFT_FLOAT64;
}

static uint64_t read_bits(const unsigned char *value, int bytes, bool swapped) {
    const bool big_endian = (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__) != swapped;
    uint64_t bits = 0;
    for (int i = 0; i < bytes; i++) {
        bits = bits << 8 | value[big_endian ? i : bytes - 1 - i];
    }
    return bits;
}

static double half_from_bits(uint64_t bits) {
    const int exponent = (int)(bits >> 10 & 31);
    const double fraction = (double)(bits & 1023);
    const double finite =
        exponent == 0 ? ldexp(fraction, -24) : ldexp(1024 + fraction, exponent - 25);
    const double magnitude = exponent < 31 ? finite : fraction == 0 ? INFINITY : NAN;
    return bits >> 15 ? -magnitude : magnitude;
}

static double real_from_bits(uint64_t bits, int bytes) {
    if (bytes == 2) {
        return half_from_bits(bits);
    }
    if (bytes == 4) {
        const uint32_t narrow = (uint32_t)bits;
        float value = 0;
        memcpy(&value, &narrow, sizeof value);
        return value;
    }
    double value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static weft_scalar read_value(ValueFormat format, const unsigned char *value) {
    const int bytes = format.kind == VALUE_COMPLEX ? format.bytes / 2 : format.bytes;
    const uint64_t bits = read_bits(value, bytes, format.swapped);
    const int unused_bits = 64 - 8 * bytes;
    switch (format.kind) {
    case VALUE_BOOLEAN:
        return weft_real(bits != 0);
    case VALUE_SIGNED:
        return weft_real((double)((int64_t)(bits << unused_bits) >> unused_bits));
    case VALUE_UNSIGNED:
        return weft_real((double)bits);
    case VALUE_REAL:
        return weft_real(real_from_bits(bits, bytes));
    default:
        return (weft_scalar){
            real_from_bits(bits, bytes),
            real_from_bits(read_bits(value + bytes, bytes, format.swapped), bytes)};
    }
}

void values_convert(ValueFormat format, const void *values, int64_t count, weft_type type,
                    void *converted) {
    for (int64_t i = 0; i < count; i++) {
        element_store(type, converted, i,
                      read_value(format, (const unsigned char *)values + i * format.bytes));
    }
}
