#include "output/trace.h"

#include "job/label.h"
#include "outcome.h"
#include "report/fields.h"
#include "report/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define OPENING "{\"traceEvents\":["
#define FIRST_EVENT                                                                                \
    "\n{\"ph\":\"M\",\"name\":\"process_sort_index\",\"pid\":0,\"tid\":0,\"args\":{\"sort_"        \
    "index\":0}}"
#define CLOSING "\n]}\n"

static Outcome write_failure(const Trace *trace) {
    return FAILURE(NO_RESOURCE, "%s: cannot write the trace: %s", trace->path, strerror(errno));
}

static bool write_at(int file, const char *text, int64_t offset) {
    for (size_t done = 0, length = strlen(text); done < length;) {
        const ssize_t written = pwrite(file, text + done, length - done, offset + (off_t)done);
        if (written < 0) {
            return false;
        }
        done += (size_t)written;
    }
    return true;
}

/* The text goes over the closing brackets, which come back if it does not fit. */
static Outcome extend(Trace *trace, const char *text) {
    const int64_t end = trace->length + (int64_t)strlen(text);
    if (write_at(trace->file, text, trace->length) && write_at(trace->file, CLOSING, end) &&
        flush_to_server(trace->file)) {
        trace->length = end;
        return SUCCESS;
    }
    const Outcome outcome = write_failure(trace);
    if (ftruncate(trace->file, trace->length) == 0 && trace->length > 0) {
        write_at(trace->file, CLOSING, trace->length);
    }
    return outcome;
}

static int64_t one_after(int64_t count, double number) {
    return number >= (double)count && number < 0x1p62 ? (int64_t)number + 1 : count;
}

/* Each event has a line. Finds the end of the last whole one, and where its successors' times and
 * numbers start. */
static Outcome read_events(Trace *trace) {
    FILE *file = fopen(trace->path, "rbe");
    int64_t nanoseconds = 0;
    char *line = NULL;
    size_t capacity = 0;
    for (int64_t start = 0; file && getline(&line, &capacity, file) > 0; start = ftello(file)) {
        const char *end = NULL;
        cJSON *event = cJSON_ParseWithOpts(line, &end, false);
        if (cJSON_IsObject(event)) {
            trace->length = start + (end - line);
            const double duration = fmax(field_number(event, "dur"), 0);
            nanoseconds = one_after(nanoseconds, 1e3 * (field_number(event, "ts") + duration));
            trace->messages = one_after(trace->messages, field_number(event, "id"));
            if (strcmp(field_text(event, "name"), "thread_name") == 0) {
                trace->named_ranks = one_after(trace->named_ranks, field_number(event, "pid"));
            }
        }
        cJSON_Delete(event);
    }
    trace->origin -= nanoseconds;
    const Outcome outcome = file && !ferror(file) ? SUCCESS : write_failure(trace);
    free(line);
    if (file) {
        fclose(file);
    }
    return outcome;
}

static Outcome open_file(Trace *trace, bool continues) {
    trace->file = open(trace->path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (trace->file < 0) {
        return write_failure(trace);
    }
    if (lock_claim(trace->file, true) == IN_USE) {
        return FAILURE(BAD_INPUT, "%s: it is in use as a report or a trace; choose another name",
                       trace->path);
    }
    char head[sizeof OPENING];
    const bool has_content = lseek(trace->file, 0, SEEK_END) > 0;
    const ssize_t length = has_content ? pread(trace->file, head, sizeof head, 0) : 0;
    if (length > 0 && memcmp(head, OPENING "\n", (size_t)length) != 0) {
        return FAILURE(BAD_INPUT, "%s: it exists and is not a trace of Weft's; choose another name",
                       trace->path);
    }
    CHECK(continues && length > 0 ? read_events(trace) : SUCCESS);
    if (length < 0 || (length > 0 && ftruncate(trace->file, trace->length) != 0)) {
        return write_failure(trace);
    }
    return extend(trace, trace->length > 0 ? "" : OPENING FIRST_EVENT);
}

Outcome trace_open(Trace *trace, const char *path, bool continues) {
    *trace = (Trace){.path = path, .file = -1, .origin = events_clock()};
    return agree(MPI_COMM_WORLD, path && is_first_rank() ? open_file(trace, continues) : SUCCESS);
}

void trace_close(const Trace *trace) {
    if (trace->path && trace->file >= 0) {
        close(trace->file);
    }
}

typedef struct {
    Trace *trace;
    const Result *result;
    Outcome outcome;
    FILE *stream;
    int rank;
} TraceWriter;

static void write_string(FILE *stream, const char *text) {
    cJSON *string = cJSON_CreateString(text);
    char *json = cJSON_PrintUnformatted(string);
    fputs(json, stream);
    cJSON_free(json);
    cJSON_Delete(string);
}

/* Leaves the event open for more members. The format counts in microseconds. */
static void start_event(const TraceWriter *writer, char phase, const char *name, int64_t time) {
    fprintf(writer->stream, ",\n{\"ph\":\"%c\",\"pid\":%d,\"tid\":%d,\"ts\":%.3f,\"name\":", phase,
            writer->rank, writer->rank, (double)time / 1e3);
    write_string(writer->stream, name);
}

static void name_track(const TraceWriter *writer) {
    char *name =
        format_text("rank %d on %s", writer->rank, writer->result->ranks[writer->rank].host);
    for (int is_thread = 0; is_thread <= 1; is_thread++) {
        start_event(writer, 'M', is_thread ? "thread_name" : "process_name", 0);
        fputs(",\"args\":{\"name\":", writer->stream);
        write_string(writer->stream, name);
        fputs("}}", writer->stream);
    }
    free(name);
}

static const char *event_name(weft_event_kind kind) {
    static const char *const names[] = {
        [WEFT_EVENT_GEMM] = "gemm",       [WEFT_EVENT_COPY] = "copy",
        [WEFT_EVENT_WAIT] = "wait",       [WEFT_EVENT_PACK] = "pack",
        [WEFT_EVENT_UNPACK] = "unpack",   [WEFT_EVENT_SEND] = "send",
        [WEFT_EVENT_RECEIVE] = "receive", [WEFT_EVENT_STACKS] = "stacks"};
    return (size_t)kind < sizeof names / sizeof *names ? names[kind] : "other";
}

/* Messages overlap each other and the work, which only the format's asynchronous events may. */
static void write_message(const TraceWriter *writer, const weft_event *event) {
    const int64_t number = writer->trace->messages++;
    for (int is_end = 0; is_end <= 1; is_end++) {
        start_event(writer, is_end ? 'e' : 'b', event_name(event->kind),
                    event->start + is_end * event->nanoseconds);
        fprintf(writer->stream,
                ",\"cat\":\"transfer\",\"id\":%" PRId64 ",\"args\":{\"peer\":%" PRId64
                ",\"bytes\":%" PRId64 "}}",
                number, event->peer, event->bytes);
    }
}

static void write_work(const TraceWriter *writer, const weft_event *event) {
    start_event(writer, 'X', event_name(event->kind), event->start);
    fprintf(writer->stream, ",\"cat\":\"work\",\"dur\":%.3f", (double)event->nanoseconds / 1e3);
    if (event->kind != WEFT_EVENT_WAIT) {
        fprintf(writer->stream, ",\"args\":{\"m\":%" PRId64 ",\"n\":%" PRId64, event->m, event->n);
        if (event->flops > 0) {
            fprintf(writer->stream, ",\"k\":%" PRId64 ",\"flops\":%" PRId64, event->k,
                    event->flops);
        }
        fputc('}', writer->stream);
    }
    fputc('}', writer->stream);
}

static void write_call(const TraceWriter *writer, const Events *events) {
    const Job *job = &writer->result->job;
    start_event(writer, 'X', problem_label(job).text, events->start);
    fprintf(writer->stream, ",\"cat\":\"case\",\"dur\":%.3f,\"args\":{\"case_id\":\"%s\",\"name\":",
            (double)(events->end - events->start) / 1e3, writer->result->case_id);
    write_string(writer->stream, job->name);
    fputs("}}", writer->stream);
    for (const weft_event *event = events->list; event && event < events->list + events->count;
         event++) {
        const bool is_message = event->kind == WEFT_EVENT_SEND || event->kind == WEFT_EVENT_RECEIVE;
        (is_message ? write_message : write_work)(writer, event);
    }
}

static void write_rank(int rank, const Events *events, void *user) {
    TraceWriter *writer = user;
    TextBuffer buffer;
    writer->stream = text_buffer_open(&buffer);
    writer->rank = rank;
    if (rank >= writer->trace->named_ranks) {
        name_track(writer);
    }
    if (rank < writer->result->job.ranks) {
        write_call(writer, events);
    }
    char *text = text_buffer_close(&buffer);
    writer->outcome = writer->outcome == SUCCESS ? extend(writer->trace, text) : writer->outcome;
    free(text);
}

/* Nodes have clocks of their own, which are aligned at the barrier before the call. */
static void move_to_timeline(const Trace *trace, Events *events, MPI_Comm node) {
    int64_t node_start = events->start > 0 ? events->start : INT64_MAX;
    MPI_Allreduce(MPI_IN_PLACE, &node_start, 1, MPI_INT64_T, MPI_MIN, node);
    int64_t call_start = node_start - trace->origin;
    MPI_Bcast(&call_start, 1, MPI_INT64_T, 0, MPI_COMM_WORLD);
    const int64_t shift = events->start > 0 ? call_start - node_start : 0;
    events->start += shift;
    events->end += shift;
    for (int i = 0; i < events->count; i++) {
        events->list[i].start += shift;
    }
}

Outcome trace_add(Trace *trace, Result *result, MPI_Comm node) {
    int is_measured = result->is_measured;
    MPI_Bcast(&is_measured, 1, MPI_INT, 0, MPI_COMM_WORLD);
    if (!is_measured) {
        return SUCCESS;
    }
    move_to_timeline(trace, &result->events, node);
    TraceWriter writer = {.trace = trace, .result = result};
    events_gather(&result->events, write_rank, &writer);
    trace->named_ranks = size_of(MPI_COMM_WORLD);
    return agree(MPI_COMM_WORLD, writer.outcome);
}
