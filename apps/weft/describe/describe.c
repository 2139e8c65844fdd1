/* usage: describe SCHEMA COMPLETION_TEMPLATE COMPLETION
 *
 * Writes the JSON Schema of jobs and the shell's completion, both from the parser's table of keys.
 */
#include "job/block_sizes.h"
#include "job/keys.h"

#include <stdlib.h>

static const char *const descriptions[][2] = {
    {"name", "Free text, copied to the report."},
    {"notes", "Any value, copied to the report."},
    {"size", "Those of m, n and k that are not given."},
    {"m", "The rows of C."},
    {"n", "The columns of C."},
    {"k", "The length of the sums."},
    {"alpha", "The factor of the product or copy."},
    {"beta", "The factor of the old C."},
    {"grid", "Rows and columns of ranks."},
    {"ranks", "How many of the run's ranks to use."},
    {"threads", "Threads per rank."},
    {"block_sizes", "Block-sparse: sizes that repeat along m, n and k."},
    {"filter_eps", "Block-sparse: leaves out negligible products and blocks."},
    {"retain_sparsity", "Block-sparse: computes only the blocks that C has."},
    {"occupancy", "Block-sparse: the share of its blocks that a generated matrix holds."},
    {"pattern", "Block-sparse: which blocks; in decay and cloud, values fall with distance."},
    {"fill", "Generated values, instead of a file."},
    {"source", "The grid position of the first block; -1 replicates."},
    {"shape", "The size of the matrix that the operand is a part of."},
    {"offset", "Where the operand starts in that matrix."},
    {"save", "A matrix file to write; in a sweep it contains {case}."},
    {"algorithm", "Which matrix stays in place; layered rearranges the ranks instead."},
    {"layers", "Among how many groups of ranks k is split."},
    {"memory_limit", "The most workspace on a rank."},
    {"offload", "With all, the device also gets work that is too small to pay."},
    {"residence", "In which memory dense matrices lie during the timed calls."},
    {"transport", "How matrices in device memory reach other ranks."},
    {"tolerance", "The largest error, relative to the largest expected element."},
    {"warmup", "Untimed calls."},
    {"repeat", "Timed calls."},
    {"structure", "One triangle stands for the whole; antisymmetric is only for block-sparse."},
    {"same_as", "B is the same stored matrix as A."},
    {"triangle", "The triangle that is stored of A or B, or computed of C."},
    {"complex_products", "The real products in a complex one; 3 is faster and less accurate."},
    {"dataset", "The matrix's path inside an HDF5 file."},
    {"skip_rows", "Lines to leave out at the top of a table."},
    {"empty", "Whether empty cells are NaN, or rows of them are left out."},
    {"order", "How a .bin file lists its values."}};

/* JSON with ' for its quotes. */
#define PARSED(...) parsed(format_text(__VA_ARGS__))
#define PAIR_OF(item) "{'type': 'array', 'minItems': 2, 'maxItems': 2, 'items': " item "}"
#define WHOLE "{'type': 'integer', 'minimum': %1$.0f, 'maximum': %2$.0f}"
#define SIZES_OF_BLOCKS "{'type': ['array', 'integer'], 'items': " WHOLE "}"

static cJSON *parsed(char *text) {
    for (char *quote = text; (quote = strchr(quote, '\''));) {
        *quote = '"';
    }
    cJSON *json = or_abort(cJSON_Parse(text));
    free(text);
    return json;
}

static cJSON *words_schema(const Key *key) {
    cJSON *schema = cJSON_CreateObject();
    cJSON *words = cJSON_AddArrayToObject(schema, "enum");
    for (int index = 0; key->words(index); index++) {
        cJSON_AddItemToArray(words, cJSON_CreateString(key->words(index)));
    }
    for (const char *letter = key->letters; letter && *letter; letter++) {
        cJSON_AddItemToArray(words, cJSON_CreateString((char[]){*letter, '\0'}));
    }
    return schema;
}

static cJSON *kind_schema(const Key *key) {
    const struct {
        const Kind *kind;
        const char *schema;
    } table[] = {
        {&text_kind, "{'type': 'string'}"},
        {&path_kind, "{'type': 'string', 'minLength': 1}"},
        {&truth_kind, "{'type': 'boolean'}"},
        {&real_kind, "{'type': 'number', 'minimum': 0}"},
        {&share_kind, "{'type': 'number', 'minimum': 0, 'maximum': 1}"},
        {&scalar_kind, "{'anyOf': [{'type': 'number'}, " PAIR_OF("{'type': 'number'}") "]}"},
        {&integer_kind, WHOLE},
        {&bytes_kind,
         "{'anyOf': [" WHOLE ", {'type': 'string', 'pattern': '^[0-9.]+ ?[A-Za-z]*$'}]}"},
        {&pair_kind, PAIR_OF(WHOLE)},
        {&pair_or_one_kind, "{'anyOf': [" WHOLE ", " PAIR_OF(WHOLE) "]}"},
        {&block_sizes_kind,
         "{'anyOf': [" SIZES_OF_BLOCKS ", {'type': 'object', 'propertyNames': "
         "{'enum': ['m', 'n', 'k']}, 'additionalProperties': " SIZES_OF_BLOCKS "}]}"}};
    const double most = key->kind == &block_sizes_kind ? WEFT_MAX_BLOCK : (double)key->most;
    for (size_t i = 0; i < sizeof table / sizeof *table; i++) {
        if (table[i].kind == key->kind) {
            return PARSED(table[i].schema, (double)key->least, most);
        }
    }
    return key->words ? words_schema(key) : cJSON_CreateObject();
}

static cJSON *value_schema(const Key *key) {
    cJSON *schema = kind_schema(key);
    if (key->takes_auto && !key->words) {
        cJSON *choice = PARSED("{'anyOf': [{'const': 'auto'}]}");
        cJSON_AddItemToArray(choice->child, schema);
        schema = choice;
    }
    for (size_t i = 0; i < sizeof descriptions / sizeof *descriptions; i++) {
        const char *dot = strchr(key->name, '.');
        if (strcmp(dot ? dot + 1 : key->name, descriptions[i][0]) == 0) {
            cJSON_AddStringToObject(schema, "description", descriptions[i][1]);
        }
    }
    return schema;
}

static cJSON *use_schema(const Key *key, bool is_swept) {
    return !is_swept ? PARSED("{'$ref': '#/definitions/%s'}", key->name)
                     : PARSED("{'anyOf': [{'type': 'array', 'minItems': 1, 'items': {'$ref': "
                              "'#/definitions/%s'}}, {'$ref': '#/definitions/range'}%s]}",
                              key->name, key->kind == &pair_kind ? ", {'const': 'all'}" : "");
}

#define CLOSED "'type': 'object', 'additionalProperties': false, 'properties': {}"

/* Each dotted key may also stand inside its group. "verify" is both a key and a group. */
static cJSON *keys_schema(bool is_swept) {
    cJSON *schema = PARSED("{" CLOSED "}");
    cJSON *properties = cJSON_GetObjectItem(schema, "properties");
    static const char *const groups[] = {"a", "b", "c", "verify"};
    for (const char *const *name = groups; name < groups + sizeof groups / sizeof *groups; name++) {
        cJSON *choice =
            PARSED("{'anyOf': [{" CLOSED "}%s]}", is_swept ? ", {'type': 'array'}" : "");
        cJSON *members = cJSON_GetObjectItem(choice->child->child, "properties");
        for (int index = 0; key_at(index); index++) {
            const Key *key = key_at(index);
            if (strcmp(key->name, *name) == 0) {
                cJSON_AddItemToArray(choice->child, use_schema(key, is_swept));
            } else if (starts_with_word(key->name, *name)) {
                json_add(members, strchr(key->name, '.') + 1, use_schema(key, is_swept));
            }
        }
        json_add(properties, *name, choice);
    }
    for (int index = 0; key_at(index); index++) {
        if (!cJSON_HasObjectItem(properties, key_at(index)->name)) {
            json_add(properties, key_at(index)->name, use_schema(key_at(index), is_swept));
        }
    }
    return schema;
}

static void write_schema(FILE *file) {
    cJSON *schema = PARSED(
        "{'$schema': 'http://json-schema.org/draft-07/schema#', 'title': 'Weft job', "
        "'description': "
        "'A job in its clean form. The page jobs.md of the manual explains the keys.', 'if': "
        "{'type': "
        "'array'}, 'then': {'items': {'$ref': '#/definitions/job'}, 'minItems': 1}, 'else': "
        "{'$ref': "
        "'#/definitions/job'}, 'definitions': {'range': {'type': 'object', 'required': ['from', "
        "'to'], 'propertyNames': {'enum': ['from', 'to', 'step', 'factor']}}}}");
    cJSON *definitions = cJSON_GetObjectItem(schema, "definitions");
    cJSON *job = keys_schema(false);
    cJSON *properties = cJSON_GetObjectItem(job, "properties");
    json_add(properties, "$schema", PARSED("{'type': 'string'}"));
    json_add(properties, "sweep", PARSED("{'$ref': '#/definitions/sweep'}"));
    json_add(properties, "sweep_together", PARSED("{'$ref': '#/definitions/sweep'}"));
    json_add(definitions, "job", job);
    json_add(definitions, "sweep", keys_schema(true));
    for (int index = 0; key_at(index); index++) {
        json_add(definitions, key_at(index)->name, value_schema(key_at(index)));
    }
    cJSON *exact = json_exact_copy(schema);
    char *text = cJSON_Print(exact);
    fprintf(file, "%s\n", text);
    cJSON_free(text);
    cJSON_Delete(exact);
    cJSON_Delete(schema);
}

static void write_completion(FILE *file, FILE *template) {
    for (int letter = 0; (letter = fgetc(template)) != EOF;) {
        fputc(letter, file);
    }
    for (int index = 0; key_at(index); index++) {
        const Key *key = key_at(index);
        fprintf(file, "_weft_words[%s]='", key->name);
        for (int word = 0; key->words && key->words(word); word++) {
            fprintf(file, "%s ", key->words(word));
        }
        fputs("'\n", file);
    }
}

int main(int count, char **arguments) {
    FILE *files[3] = {NULL};
    for (int i = 0; i < 3; i++) {
        files[i] = count == 4 ? fopen(arguments[i + 1], i == 1 ? "r" : "w") : NULL;
        if (!files[i]) {
            perror("describe");
            exit(1);
        }
    }
    write_schema(files[0]);
    write_completion(files[2], files[1]);
    fclose(files[1]);
    return (fclose(files[0]) | fclose(files[2])) != 0;
}
