#include "layout/arrangement.h"

static int digit_value(const Coordinate *coordinate, int direction, const int position[2]) {
    const Digit *digit = &coordinate->digits[direction];
    return position[direction] / digit->stride % digit->radix;
}

void arrangement_coordinates(const Arrangement *arrangement, const int position[2],
                             int coordinates[DIRECTIONS]) {
    for (int direction = ROWS; direction < DIRECTIONS; direction++) {
        const Coordinate *coordinate = &arrangement->coordinates[direction];
        const int lead = coordinate->lead;
        coordinates[direction] =
            digit_value(coordinate, lead, position) +
            coordinate->digits[lead].radix * digit_value(coordinate, !lead, position);
    }
}

void arrangement_position(const Arrangement *arrangement, const int coordinates[DIRECTIONS],
                          int position[2]) {
    position[ROWS] = position[COLUMNS] = 0;
    for (int direction = ROWS; direction < DIRECTIONS; direction++) {
        const Coordinate *coordinate = &arrangement->coordinates[direction];
        const int lead = coordinate->lead;
        const Digit *digits = coordinate->digits;
        position[lead] += coordinates[direction] % digits[lead].radix * digits[lead].stride;
        position[!lead] += coordinates[direction] / digits[lead].radix * digits[!lead].stride;
    }
}
