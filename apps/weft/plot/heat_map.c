#include "plot/charts.h"

#include <math.h>
#include <stdlib.h>

enum { PALEST = 94, DARKEST = 28 };

static double lightness(double share) {
    return PALEST - (PALEST - DARKEST) * (isfinite(share) ? share : 1);
}

typedef struct {
    const Levels *across, *upward;
    const Point **cells; /* the best case of each, row by row */
    double low, high;
} Map;

static Map fill_map(const Study *study, const Levels *across, const Levels *upward) {
    const size_t cells = (size_t)across->count * (size_t)upward->count;
    Map map = {across, upward, allocate(cells, sizeof(Point *)), INFINITY, 0};
    for (int i = 0; i < study->count; i++) {
        const Point **cell = &map.cells[upward->of_point[i] * across->count + across->of_point[i]];
        if (!*cell || study->points[i].rates[WEFT].median > (*cell)->rates[WEFT].median) {
            *cell = &study->points[i];
        }
    }
    for (size_t cell = 0; cell < cells; cell++) {
        const double rate = map.cells[cell] ? map.cells[cell]->rates[WEFT].median : NAN;
        map.low = fmin(map.low, rate);
        map.high = fmax(map.high, rate);
    }
    return map;
}

static void draw_cell(FILE *page, const Map *map, int row, int column, const char *unit) {
    const Point *point = map->cells[row * map->across->count + column];
    if (!point) {
        return;
    }
    const double width = (double)(RIGHT - LEFT) / map->across->count;
    const double height = (double)(BOTTOM - TOP) / map->upward->count;
    const double x = LEFT + column * width;
    const double y = BOTTOM - (row + 1) * height;
    const double rate = point->rates[WEFT].median;
    const double light = lightness((rate - map->low) / (map->high - map->low));
    fprintf(
        page,
        "<rect x=\"%.2f\" y=\"%.2f\" width=\"%.2f\" height=\"%.2f\" fill=\"hsl(205,75%%,%.0f%%)\">",
        x, y, width, height, light);
    write_tooltip(page, point, &point->rates[WEFT], unit);
    fputs("</rect>", page);
    if (width >= 44 && height >= 14) {
        fprintf(page, "<text class=\"%s\" x=\"%.1f\" y=\"%.1f\" text-anchor=\"middle\">",
                light < 52 ? "light" : "dark", x + width / 2, y + height / 2 + 4);
        write_figure(page, rate);
        fputs("</text>", page);
    }
    fputc('\n', page);
}

static void draw_labels(FILE *page, const Map *map) {
    double *places = allocate((size_t)map->across->count, sizeof *places);
    for (int column = 0; column < map->across->count; column++) {
        places[column] = LEFT + (column + 0.5) * (RIGHT - LEFT) / map->across->count;
    }
    draw_level_labels(page, map->across, places);
    free(places);
    const double height = (double)(BOTTOM - TOP) / map->upward->count;
    for (int row = 0; row < map->upward->count; row += (int)ceil(15 / height)) {
        draw_text(page, LEFT - 6, BOTTOM - (row + 0.5) * height, "end", map->upward->texts[row], 7);
    }
    draw_titles(page, map->across->key, map->upward->key);
}

void draw_heat_map(FILE *page, const Study *study, const Levels *across, const Levels *upward) {
    const Map map = fill_map(study, across, upward);
    chart_open(page, "heat");
    fputs("Weft's rate by ", page);
    write_escaped(page, across->key);
    fputs(" and ", page);
    write_escaped(page, upward->key);
    write_escaped(page, study->title);
    chart_start_legend(page);
    write_figure(page, map.low);
    fprintf(page,
            " <i style=\"width:10em;background:linear-gradient(90deg,hsl(205,75%%,%d%%),"
            "hsl(205,75%%,50%%) %d%%,hsl(205,75%%,%d%%))\"></i>",
            PALEST, 100 * (PALEST - 50) / (PALEST - DARKEST), DARKEST);
    write_figure(page, map.high);
    fprintf(page, " %s", study->unit);
    chart_start_drawing(page, HEIGHT);
    for (int row = 0; row < upward->count; row++) {
        for (int column = 0; column < across->count; column++) {
            draw_cell(page, &map, row, column, study->unit);
        }
    }
    draw_labels(page, &map);
    chart_close(page, "Each cell shows its best case. An empty cell has none.");
    free(map.cells);
}
