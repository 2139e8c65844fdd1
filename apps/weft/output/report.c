#include "output/report.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

static Outcome write_failure(const Report *report) {
    return FAILURE(NO_RESOURCE, "%s: cannot write the report: %s", report->path, strerror(errno));
}

/* A slip on the command line must not append records to a job or a matrix. */
static Outcome open_file(Report *report) {
    static const char start[] = "{\"schema\":";
    const char *ending = strrchr(report->path, '.');
    if (ending && strcasecmp(ending, ".csv") == 0) {
        return FAILURE(BAD_INPUT, "%s: reports are JSON Lines, not CSV", report->path);
    }
    report->file = open(report->path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (report->file < 0) {
        return write_failure(report);
    }
    char head[sizeof start - 1];
    const bool has_content = lseek(report->file, 0, SEEK_END) > 0;
    const ssize_t length = has_content ? pread(report->file, head, sizeof head, 0) : 0;
    if (length > 0 && memcmp(head, start, (size_t)length) != 0) {
        return FAILURE(BAD_INPUT, "%s: it exists and is not a report; choose another name",
                       report->path);
    }
    return SUCCESS;
}

Outcome report_open(Report *report, const Options *options) {
    *report = (Report){options->report_path, -1};
    const bool writes = report->path && rank_in(MPI_COMM_WORLD) == 0;
    return agree(MPI_COMM_WORLD, writes ? open_file(report) : SUCCESS);
}

static Outcome append(const Report *report, const cJSON *record) {
    /* A run that was killed may have left its last line open. */
    const off_t size = lseek(report->file, 0, SEEK_END);
    char last = '\n';
    const bool is_open = size > 0 && pread(report->file, &last, 1, size - 1) == 1 && last != '\n';
    char *json = cJSON_PrintUnformatted(record);
    char *line = format_text("%s%s\n", is_open ? "\n" : "", json);
    cJSON_free(json);
    Outcome outcome = SUCCESS;
    for (size_t done = 0, length = strlen(line); outcome == SUCCESS && done < length;) {
        const ssize_t written = write(report->file, line + done, length - done);
        done += written > 0 ? (size_t)written : 0;
        if (written < 0 && errno != EINTR) {
            outcome = write_failure(report);
            if (done > 0 && ftruncate(report->file, size) != 0) {
                warn("%s: its last line is incomplete", report->path);
            }
        }
    }
    free(line);
    return outcome;
}

Outcome report_add(const Report *report, const cJSON *record) {
    return agree(MPI_COMM_WORLD, report->file >= 0 ? append(report, record) : SUCCESS);
}

void report_close(const Report *report) {
    if (report->path && report->file >= 0) {
        close(report->file);
    }
}
