#include "job/label.h"

#include "job/keys.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

__attribute__((format(printf, 2, 3))) static void extend(Label *label, const char *format, ...) {
    const size_t length = strlen(label->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(label->text + length, sizeof label->text - length, format, arguments);
    va_end(arguments);
    /* A cut must not split a letter: labels reach reports, which are UTF-8. */
    size_t end = strlen(label->text);
    const bool is_cut = end + 1 == sizeof label->text;
    while (is_cut && end > 0 && (label->text[end - 1] & 0x80)) {
        label->text[--end] = '\0';
    }
}

Label structure_label(const Job *job) {
    Label label = {""};
    for (int operand = A; operand < OPERANDS; operand++) {
        const weft_structure structure = job_structure(job, operand);
        if (structure != WEFT_GENERAL) {
            extend(&label, ", %c %s %s", 'A' + operand,
                   job_triangle(job, operand) == WEFT_LOWER ? "lower" : "upper",
                   operand == C ? "triangle" : weft_structure_name(structure));
        }
    }
    extend(&label, "%s%s", job_stored_as(job, B) == A ? ", B is A" : "",
           job->side == SIDE_RIGHT ? ", on the right" : "");
    if (job_operation(job)->takes_eigenproblem) {
        extend(&label, ", eigenproblem %d", (int)job->eigenproblem);
    }
    return label;
}

Label problem_label(const Job *job) {
    Label label = {""};
    extend(&label, "%s %s %" PRId64 "x%" PRId64, job_operation(job)->name,
           weft_type_name((weft_type)job->type), job->sizes[M], job->sizes[N]);
    if (job_has_k(job)) {
        extend(&label, "x%" PRId64 " %c%c", job->sizes[K], job_op(job, A), job_op(job, B));
    } else if (job_op(job, A) == WEFT_OP_C) {
        extend(&label, " conjugated");
    }
    extend(&label, "%s", structure_label(job).text);
    extend(&label, "%s", job_is_sparse(job) ? " block-sparse" : "");
    return label;
}

Label setting_label(const Job *job) {
    Label label = {""};
    for (const cJSON *value = job->setting ? job->setting->child : NULL; value;
         value = value->next) {
        extend(&label, "%s%s=", *label.text ? " " : "", value->string);
        int index = 0;
        const bool is_pair =
            cJSON_IsArray(value) && key_find(value->string, &index) == SUCCESS &&
            (key_at(index)->kind == &pair_kind || key_at(index)->kind == &pair_or_one_kind);
        if (is_pair) {
            extend(&label, "%sx%s", value->child->valuestring, value->child->next->valuestring);
        } else {
            char *text = json_text(value);
            extend(&label, "%s", text);
            cJSON_free(text);
        }
    }
    return label;
}
