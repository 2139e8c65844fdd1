#include "job/values.h"

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SPACE " \t\r\n"

static int folded(char letter) {
    return letter == '-' || letter == ' ' ? '_' : tolower((unsigned char)letter);
}

bool same_word(const char *typed, const char *word) {
    typed += strspn(typed, SPACE);
    for (; *word; typed++, word++) {
        if (folded(*typed) != folded(*word)) {
            return false;
        }
    }
    return typed[strspn(typed, SPACE)] == '\0';
}

bool starts_with_word(const char *name, const char *word) {
    char head[128];
    snprintf(head, sizeof head, "%.*s", (int)strcspn(name, "."), name);
    return same_word(head, word);
}

/* Only decimal forms: to strtod, the grid "0x3" would be a number, and so would "nan". */
static const char *scan_number(const char *text, double *number) {
    char digits[64];
    text += strspn(text, SPACE);
    const size_t length = strspn(text, "0123456789+-.eE");
    snprintf(digits, sizeof digits, "%.*s", (int)length, text);
    char *end = NULL;
    *number = strtod(digits, &end);
    const bool whole = length > 0 && (size_t)(end - digits) == length;
    return whole && isfinite(*number) ? text + length + strspn(text + length, SPACE) : NULL;
}

bool read_number(const cJSON *value, double *number) {
    if (cJSON_IsString(value)) {
        const char *end = scan_number(value->valuestring, number);
        return end && *end == '\0';
    }
    *number = value->valuedouble;
    return cJSON_IsNumber(value) && isfinite(*number);
}

static bool read_two_numbers(const cJSON *value, double numbers[2]) {
    return cJSON_IsArray(value) && cJSON_GetArraySize(value) == 2 &&
           read_number(value->child, &numbers[0]) && read_number(value->child->next, &numbers[1]);
}

/* ---- Texts, paths and free JSON ---- */

static void clear_pointer(void *field) {
    *(const void **)field = NULL;
}

static Outcome read_text(const Key *key, const cJSON *value, void *field) {
    if (!cJSON_IsString(value) || (key->kind == &path_kind && value->valuestring[0] == '\0')) {
        return FAILURE(BAD_INPUT, "%s in quotes", key->kind == &path_kind ? "a path" : "a text");
    }
    if (key->kind == &path_kind && strnlen(value->valuestring, PATH_MAX) == PATH_MAX) {
        return FAILURE(BAD_INPUT, "a path of fewer than %d bytes", PATH_MAX);
    }
    *(const char **)field = value->valuestring;
    return SUCCESS;
}

static cJSON *write_text(const Key *key, const void *field) {
    (void)key;
    const char *text = *(const char *const *)field;
    return text ? cJSON_CreateString(text) : NULL;
}

static Outcome read_any(const Key *key, const cJSON *value, void *field) {
    (void)key;
    *(const cJSON **)field = value;
    return SUCCESS;
}

static cJSON *write_any(const Key *key, const void *field) {
    (void)key;
    const cJSON *value = *(const cJSON *const *)field;
    return value ? json_exact_copy(value) : NULL;
}

const Kind text_kind = {clear_pointer, read_text, write_text};
const Kind path_kind = {clear_pointer, read_text, write_text};
const Kind any_kind = {clear_pointer, read_any, write_any};

/* ---- Words and whole numbers ---- */

static void clear_integer(void *field) {
    *(int64_t *)field = UNSET;
}

static Outcome read_word(const Key *key, const cJSON *value, void *field) {
    failure_describe("one of");
    for (int index = 0; key->words(index); index++) {
        const char letter[2] = {(char)(key->letters ? key->letters[index] : 0)};
        if (cJSON_IsString(value) && (same_word(value->valuestring, key->words(index)) ||
                                      (key->letters && same_word(value->valuestring, letter)))) {
            *(int64_t *)field = index;
            return SUCCESS;
        }
        failure_describe("%s%s %s", failure_message(), index > 0 ? "," : "", key->words(index));
    }
    return BAD_INPUT;
}

static cJSON *write_word(const Key *key, const void *field) {
    const int64_t index = *(const int64_t *)field;
    return index == UNSET ? NULL : cJSON_CreateString(key->words((int)index));
}

static bool is_in_range(const Key *key, double number) {
    return number == floor(number) && number >= (double)key->least && number <= (double)key->most;
}

static Outcome read_integer(const Key *key, const cJSON *value, void *field) {
    double number = 0;
    if (!read_number(value, &number) || !is_in_range(key, number)) {
        return FAILURE(BAD_INPUT, "a whole number from %" PRId64 " to %" PRId64, key->least,
                       key->most);
    }
    *(int64_t *)field = (int64_t)number;
    return SUCCESS;
}

static cJSON *write_integer(const Key *key, const void *field) {
    (void)key;
    return *(const int64_t *)field == UNSET ? NULL : json_integer(*(const int64_t *)field);
}

static Outcome read_bytes(const Key *key, const cJSON *value, void *field) {
    if (read_integer(key, value, field) == SUCCESS ||
        (cJSON_IsString(value) && weft_parse_bytes(value->valuestring, field) == WEFT_OK)) {
        return SUCCESS;
    }
    return FAILURE(BAD_INPUT, "a whole number of bytes above 0, or a size such as \"256MiB\"");
}

static Outcome read_truth(const Key *key, const cJSON *value, void *field) {
    (void)key;
    const char *word = cJSON_IsString(value) ? value->valuestring : "";
    const bool is_true = cJSON_IsTrue(value) || same_word(word, "true");
    if (!is_true && !cJSON_IsFalse(value) && !same_word(word, "false")) {
        return FAILURE(BAD_INPUT, "true or false");
    }
    *(int64_t *)field = is_true;
    return SUCCESS;
}

static cJSON *write_truth(const Key *key, const void *field) {
    (void)key;
    return *(const int64_t *)field == UNSET ? NULL : cJSON_CreateBool(*(const int64_t *)field != 0);
}

const Kind truth_kind = {clear_integer, read_truth, write_truth};
const Kind word_kind = {clear_integer, read_word, write_word};
const Kind integer_kind = {clear_integer, read_integer, write_integer};
const Kind bytes_kind = {clear_integer, read_bytes, write_integer};

/* ---- Pairs ---- */

static void clear_pair(void *field) {
    clear_integer(field);
    clear_integer((int64_t *)field + 1);
}

/* "2x3", "2 X 3", "2×3" or "2,3". A comma before three digits could group thousands. */
static bool scan_pair(const char *text, double numbers[2]) {
    const char *rest = scan_number(text, &numbers[0]);
    if (!rest || (*rest == ',' && strspn(rest + 1, "0123456789") == 3)) {
        return false;
    }
    const size_t sign = strncmp(rest, "×", strlen("×")) == 0 ? strlen("×") : strspn(rest, "xX*,");
    rest = sign > 0 ? scan_number(rest + sign, &numbers[1]) : NULL;
    return rest && *rest == '\0';
}

static Outcome read_pair(const Key *key, const cJSON *value, void *field) {
    const bool takes_one = key->kind == &pair_or_one_kind;
    double numbers[2] = {0, 0};
    bool found = read_two_numbers(value, numbers) ||
                 (cJSON_IsString(value) && scan_pair(value->valuestring, numbers));
    if (!found && takes_one) {
        found = read_number(value, &numbers[0]);
        numbers[1] = numbers[0];
    }
    if (!found || !is_in_range(key, numbers[0]) || !is_in_range(key, numbers[1])) {
        return FAILURE(BAD_INPUT,
                       "%s[rows, columns], in whole numbers from %" PRId64 " to %" PRId64,
                       takes_one ? "a number or " : "", key->least, key->most);
    }
    ((int64_t *)field)[ROW] = (int64_t)numbers[0];
    ((int64_t *)field)[COLUMN] = (int64_t)numbers[1];
    return SUCCESS;
}

static cJSON *two_values(cJSON *first, cJSON *second) {
    cJSON *pair = cJSON_CreateArray();
    cJSON_AddItemToArray(pair, first);
    cJSON_AddItemToArray(pair, second);
    return pair;
}

static cJSON *write_pair(const Key *key, const void *field) {
    (void)key;
    const int64_t *pair = field;
    return pair[ROW] == UNSET ? NULL
                              : two_values(json_integer(pair[ROW]), json_integer(pair[COLUMN]));
}

const Kind pair_kind = {clear_pair, read_pair, write_pair};
const Kind pair_or_one_kind = {clear_pair, read_pair, write_pair};

/* ---- Real and complex numbers ---- */

static void clear_real(void *field) {
    *(double *)field = NAN;
}

static Outcome read_real(const Key *key, const cJSON *value, void *field) {
    const bool is_share = key->kind == &share_kind;
    const bool found =
        read_number(value, field) && *(double *)field >= 0 && (!is_share || *(double *)field <= 1);
    return found ? SUCCESS
                 : FAILURE(BAD_INPUT,
                           is_share ? "a number from 0 to 1" : "a number that is 0 or more");
}

static cJSON *write_real(const Key *key, const void *field) {
    (void)key;
    return isnan(*(const double *)field) ? NULL : json_real(*(const double *)field);
}

static Outcome read_scalar(const Key *key, const cJSON *value, void *field) {
    (void)key;
    double parts[2] = {0, 0};
    if (!read_number(value, &parts[0]) && !read_two_numbers(value, parts)) {
        return FAILURE(BAD_INPUT, "a number such as 1.5, or [real, imaginary]");
    }
    *(weft_scalar *)field = (weft_scalar){parts[0], parts[1]};
    return SUCCESS;
}

static cJSON *write_scalar(const Key *key, const void *field) {
    const weft_scalar *scalar = field;
    if (isnan(scalar->real) || scalar->imaginary == 0) {
        return write_real(key, &scalar->real);
    }
    return two_values(json_real(scalar->real), json_real(scalar->imaginary));
}

const Kind real_kind = {clear_real, read_real, write_real};
const Kind share_kind = {clear_real, read_real, write_real};
const Kind scalar_kind = {clear_real, read_scalar, write_scalar};
