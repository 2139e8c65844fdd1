#include "plot/study.h"

#include "index.h"
#include "outcome.h"
#include "report/rows.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void read_setting(const cJSON *fields, Point *point) {
    TextBuffer label;
    text_buffer_open(&label);
    point->setting = cJSON_CreateObject();
    for (const cJSON *value = fields->child; value; value = value->next) {
        const char *key = after(value->string, "sweep.");
        if (key) {
            char *text = swept_text(value);
            fprintf(label.stream, "%s%s=%s", point->setting->child ? " " : "", key, text);
            cJSON_AddStringToObject(point->setting, key, text);
            free(text);
        }
    }
    if (!point->setting->child) {
        fputs(field_text(fields, "job.name"), label.stream);
    }
    point->label = text_buffer_close(&label);
}

static Rate read_rate(const cJSON *fields, const char *timing, double work) {
    static const char *const parts[] = {"median", "max", "min"};
    double rates[3];
    for (int i = 0; i < 3; i++) {
        char *name = format_text("%s.%s", timing, parts[i]);
        const double rate = work / field_number(fields, name);
        rates[i] = isfinite(rate) && rate >= 0 ? rate : NAN;
        free(name);
    }
    return (Rate){rates[0], fmin(rates[0], rates[1]), fmax(rates[0], rates[2])};
}

/* Takes the name. Returns CONTENDERS if there is no room for another. */
static int find_contender(Studies *studies, char *name) {
    int contender = WEFT + 1;
    while (contender < studies->contender_count &&
           strcmp(studies->contenders[contender], name) != 0) {
        contender++;
    }
    if (contender == studies->contender_count && contender < CONTENDERS) {
        studies->contenders[studies->contender_count++] = name;
    } else {
        free(name);
    }
    return contender;
}

static void read_rates(Studies *studies, const cJSON *fields, Point *point) {
    const double work = field_rate(fields) * point->seconds;
    for (int contender = 0; contender < CONTENDERS; contender++) {
        point->rates[contender] = (Rate){NAN, NAN, NAN};
    }
    point->rates[WEFT] = read_rate(fields, "seconds", work);
    for (const cJSON *value = fields->child; value; value = value->next) {
        const char *name = after(value->string, "against.");
        const char *dot = strrchr(value->string, '.');
        if (name && dot > name && strcmp(dot, ".median") == 0) {
            const int contender =
                find_contender(studies, format_text("%.*s", (int)(dot - name), name));
            if (contender < CONTENDERS) {
                char *timing = format_text("against.%s", studies->contenders[contender]);
                point->rates[contender] = read_rate(fields, timing, work);
                free(timing);
            }
        }
    }
}

static void add_rank(Point *point, const cJSON *rank) {
    static const char *const names[SHARES] = {"gemm_seconds", "copy_seconds", "wait_seconds"};
    if (point->time_count >= point->ranks) {
        return;
    }
    point->times = grow(point->times, point->time_count, sizeof(RankTime));
    for (int share = 0; share < SHARES; share++) {
        point->times[point->time_count].seconds[share] = fmax(field_number(rank, names[share]), 0);
    }
    point->time_count++;
}

static bool have_same_keys(const cJSON *first, const cJSON *second) {
    bool same = cJSON_GetArraySize(first) == cJSON_GetArraySize(second);
    for (const cJSON *value = first->child; same && value; value = value->next) {
        same = field(second, value->string);
    }
    return same;
}

/* The environment, but for what the sweep itself changes. */
static char *describe_conditions(const cJSON *fields, const cJSON *setting) {
    TextBuffer buffer;
    FILE *text = text_buffer_open(&buffer);
    fprintf(text, "%s; Weft %s; %s; %s, %s kernels; SIMD %s", field_text(fields, "environment.cpu"),
            field_text(fields, "environment.weft"), field_text(fields, "environment.mpi"),
            field_text(fields, "environment.blas"), field_text(fields, "environment.blas_core"),
            field_text(fields, "environment.simd"));
    if (!field(setting, "threads") && field_number(fields, "job.threads") > 0) {
        fprintf(text, "; threads: %.0f", field_number(fields, "job.threads"));
    }
    if (field(fields, "environment.device") && !field(setting, "backend") &&
        !field(setting, "device")) {
        fprintf(text, "; %s", field_text(fields, "environment.device"));
    }
    if (strchr(field_text(fields, "environment.variables"), '=')) {
        fprintf(text, "; %s", field_text(fields, "environment.variables"));
    }
    return text_buffer_close(&buffer);
}

/* Cases belong together if they come from one job, sweep the same keys, and have one unit and one
 * environment. */
static Study *find_study(Studies *studies, const cJSON *fields, const cJSON *setting) {
    char *conditions = describe_conditions(fields, setting);
    const char *unit = field(fields, "gflops") ? "GFLOP/s" : "GB/s";
    const char *title = !setting->child          ? "Single cases"
                        : field(setting, "name") ? "Sweep"
                                                 : field_text(fields, "job.name");
    for (int i = studies->count - 1; i >= 0; i--) {
        Study *study = &studies->studies[i];
        if (strcmp(study->unit, unit) == 0 && strcmp(study->title, title) == 0 &&
            strcmp(study->conditions, conditions) == 0 &&
            have_same_keys(study->points->setting, setting)) {
            free(conditions);
            return study;
        }
    }
    studies->studies = grow(studies->studies, studies->count, sizeof(Study));
    studies->studies[studies->count] =
        (Study){format_text("%s", title), .unit = unit, .conditions = conditions};
    return &studies->studies[studies->count++];
}

enum { MOST_STUDIES = 1000 };

static void add_case(const cJSON *fields, void *user) {
    Studies *studies = user;
    finals_read(fields, &studies->finals);
    const double seconds = field_number(fields, "seconds.median");
    if (strcmp(field_text(fields, "status"), "ok") != 0 || !(seconds > 0) ||
        !(field_rate(fields) >= 0)) {
        cJSON_AddItemToArray(studies->failures, cJSON_CreateString(field_text(fields, "message")));
        return;
    }
    if (studies->count > MOST_STUDIES) {
        return;
    }
    Point point = {subject_of(fields),
                   times_in(fields),
                   field_hash(fields, "case_id"),
                   .seconds = seconds,
                   .ranks = fmax(field_number(fields, "job.ranks"), 1),
                   .record = field_number(fields, "record")};
    point.is_disturbed = point.standing.is_disturbed;
    read_setting(fields, &point);
    read_rates(studies, fields, &point);
    const cJSON *rank = NULL;
    cJSON_ArrayForEach(rank, field(fields, "ranks")) {
        add_rank(&point, rank);
    }
    Study *study = find_study(studies, fields, point.setting);
    study->points = grow(study->points, study->count, sizeof point);
    study->points[study->count++] = point;
}

static int by_record(const void *a, const void *b) {
    return compare_reals(&((const Point *)a)->record, &((const Point *)b)->record);
}

static int by_problem_and_time(const void *a, const void *b) {
    const Point *first = a;
    const Point *second = b;
    const int order = strverscmp(first->subject.problem, second->subject.problem);
    if (order == 0 && first->subject.work != second->subject.work) {
        return first->subject.work < second->subject.work ? -1 : 1;
    }
    return order != 0 ? order : compare_reals(&first->standing.median, &second->standing.median);
}

static void sort_points(const Studies *studies, int (*order)(const void *, const void *)) {
    for (int i = 0; i < studies->count; i++) {
        qsort(studies->studies[i].points, (size_t)studies->studies[i].count, sizeof(Point), order);
    }
}

static Outcome read_csv_ranks(const Studies *studies, const char *path) {
    sort_points(studies, by_record);
    Rows rows;
    const Outcome outcome = rows_open(&rows, path, true);
    while (outcome == SUCCESS && rows_next(&rows)) {
        const Point wanted = {.record = field_number(rows.fields, "record")};
        for (int i = 0; i < studies->count && !isnan(wanted.record); i++) {
            const Study *study = &studies->studies[i];
            Point *point =
                bsearch(&wanted, study->points, (size_t)study->count, sizeof wanted, by_record);
            if (point) {
                add_rank(point, rows.fields);
            }
        }
    }
    rows_close(&rows);
    return outcome;
}

static void apply_finals(Studies *studies) {
    index_sort(&studies->finals);
    for (const Study *study = studies->studies; study < studies->studies + studies->count;
         study++) {
        for (Point *point = study->points; point < study->points + study->count; point++) {
            const Times *confirmed = finals_find(&studies->finals, point->case_id);
            point->standing = confirmed ? *confirmed : point->standing;
        }
    }
}

Outcome studies_read(const char *path, Studies *studies) {
    *studies = (Studies){
        .contenders = {format_text("Weft")}, .contender_count = 1, .failures = cJSON_CreateArray()};
    Outcome outcome = records_read(path, false, add_case, studies);
    if (outcome == SUCCESS && studies->count > MOST_STUDIES) {
        outcome =
            FAILURE(BAD_INPUT, "%s: it has more than %d different sweeps, too many for a page",
                    path, MOST_STUDIES);
    }
    if (outcome == SUCCESS && names_csv(path)) {
        char *second_path = ranks_path(path);
        outcome = access(second_path, F_OK) == 0 ? read_csv_ranks(studies, second_path) : SUCCESS;
        free(second_path);
    }
    apply_finals(studies);
    sort_points(studies, by_problem_and_time);
    return outcome;
}

void studies_free(Studies *studies) {
    for (int i = 0; i < studies->count; i++) {
        const Study *study = &studies->studies[i];
        for (const Point *point = study->points; point < study->points + study->count; point++) {
            subject_free(&point->subject);
            free(point->label);
            free(point->times);
            cJSON_Delete(point->setting);
        }
        free(study->points);
        free(study->title);
        free(study->conditions);
    }
    for (int contender = 0; contender < studies->contender_count; contender++) {
        free(studies->contenders[contender]);
    }
    free(studies->studies);
    cJSON_Delete(studies->failures);
    finals_free(&studies->finals);
}

int study_problem_end(const Study *study, int start) {
    int end = start + 1;
    while (end < study->count &&
           study->points[end].subject.work == study->points[start].subject.work) {
        end++;
    }
    return end;
}

int study_largest(const Study *study, const bool *is_taken) {
    const double rounding = 1e-6;
    int largest = -1;
    double most = -1;
    for (int i = 0; i < study->count; i++) {
        const double work = study->points[i].rates[WEFT].median * study->points[i].seconds;
        if (!(is_taken && is_taken[i]) && work > most) {
            largest = i;
            most = work * (1 + rounding);
        }
    }
    return largest;
}
