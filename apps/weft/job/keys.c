#include "job/keys.h"

#include "job/block_sizes.h"
#include "spelling.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

static const char *operation_name(int index) {
    return index < OPERATIONS ? operations[index].name : NULL;
}

static const char *op_name(int index) {
    return (const char *[]){"N", "T", "C", NULL}[index];
}

static const char *order_name(int index) {
    return (const char *[]){"row", "column", NULL}[index];
}

static const char *fill_name(int index) {
    return (const char *[]){"random", "zeros", "ones", "identity", NULL}[index];
}

static const char *verify_name(int index) {
    return (const char *[]){"probe", "scalapack", "none", NULL}[index];
}

static const char *storage_name(int index) {
    return (const char *[]){"dense", "block-sparse", NULL}[index];
}

static const char *pattern_name(int index) {
    return (const char *[]){"random", "decay", "cloud", NULL}[index];
}

static const char *structure_name(int index) {
    return weft_structure_name((weft_structure)index);
}

static const char *stored_triangle_name(int index) {
    return (const char *[]){"lower", "upper", NULL}[index];
}

static const char *computed_triangle_name(int index) {
    return (const char *[]){"lower", "upper", "both", NULL}[index];
}

static const char *original_name(int index) {
    return (const char *[]){"a", NULL}[index];
}

static const char *side_name(int index) {
    return (const char *[]){"left", "right", NULL}[index];
}

static const char *type_name(int index) {
    return weft_type_name((weft_type)index);
}

static const char *algorithm_name(int index) {
    return weft_algorithm_name((weft_algorithm)index);
}

static const char *backend_name(int index) {
    return weft_backend_name((weft_backend)index);
}

static const char *offload_name(int index) {
    return weft_offload_name((weft_offload)index);
}

static const char *transport_name(int index) {
    return weft_transport_name((weft_transport)index);
}

static const char *residence_name(int index) {
    return (const char *[]){"host", "device", NULL}[index];
}

static const char *decimal_name(int index) {
    return (const char *[]){"point", "comma", NULL}[index];
}

static const char *format_name(int index) {
    return (const char *[]){"auto", "table", "lawrite", NULL}[index];
}

static const char *empty_name(int index) {
    return (const char *[]){"nan", "skip", NULL}[index];
}

/* JSON numbers are doubles, which hold whole numbers up to this. */
#define EXACT (((int64_t)1 << 53) - 1)

#define FIELD(member) offsetof(Job, member)
#define EXTENTS(from) .least = (from), .most = WEFT_MAX_EXTENT
#define RANKS(from) .least = (from), .most = INT_MAX

enum { MOST_CALLS = 1000000 };

// clang-format off
#define MATRIX_KEYS(letter, operand, conditions)                                                   \
    {letter ".file", &path_kind, FIELD(matrices[operand].file), .applies_to = (conditions)},       \
    {letter ".fill", &word_kind, FIELD(matrices[operand].fill), conditions, .words = fill_name},   \
    {letter ".grid", &pair_kind, FIELD(matrices[operand].grid), conditions, true, RANKS(1)},       \
    {letter ".block", &pair_or_one_kind, FIELD(matrices[operand].block),                           \
     (conditions) | ONLY_DENSE, true, EXTENTS(1)},                                                 \
    {letter ".first_block", &pair_or_one_kind, FIELD(matrices[operand].first_block),               \
     (conditions) | ONLY_DENSE, EXTENTS(1)},                                                       \
    {letter ".source", &pair_or_one_kind, FIELD(matrices[operand].source),                         \
     (conditions) | ONLY_DENSE, RANKS(-1)},                                                        \
    {letter ".shape", &pair_kind, FIELD(matrices[operand].shape),                                  \
     (conditions) | ONLY_DENSE, EXTENTS(0)},                                                       \
    {letter ".offset", &pair_kind, FIELD(matrices[operand].offset),                                \
     (conditions) | ONLY_DENSE, EXTENTS(0)},                                                       \
    {letter ".occupancy", &share_kind, FIELD(matrices[operand].occupancy),                         \
     .applies_to = (conditions) | ONLY_SPARSE},                                                    \
    {letter ".pattern", &word_kind, FIELD(matrices[operand].pattern),                              \
     (conditions) | ONLY_SPARSE, .words = pattern_name},                                           \
    {letter ".save", &path_kind, FIELD(matrices[operand].save), .applies_to = (conditions)}

#define FILE_KEYS(group, place, conditions)                                                        \
    {group ".header", &truth_kind, (place) + offsetof(FileKeys, header),                           \
     .applies_to = (conditions)},                                                                  \
    {group ".index", &truth_kind, (place) + offsetof(FileKeys, index), .applies_to = (conditions)},\
    {group ".decimal", &word_kind, (place) + offsetof(FileKeys, decimal), conditions,              \
     .words = decimal_name},                                                                       \
    {group ".format", &word_kind, (place) + offsetof(FileKeys, format), conditions,                \
     .words = format_name},                                                                        \
    {group ".order", &word_kind, (place) + offsetof(FileKeys, order), conditions,                  \
     .words = order_name},                                                                         \
    {group ".skip_rows", &integer_kind, (place) + offsetof(FileKeys, skip_rows), conditions,       \
     .least = 0, .most = INT_MAX / WEFT_FILE_SKIP_ROW},                                            \
    {group ".empty", &word_kind, (place) + offsetof(FileKeys, empty), conditions,                  \
     .words = empty_name},                                                                         \
    {group ".dataset", &text_kind, (place) + offsetof(FileKeys, dataset), .applies_to = (conditions)}
// clang-format on

static const Key keys[] = {
    {"name", &text_kind, .offset = FIELD(name)},
    {"notes", &any_kind, .offset = FIELD(notes)},
    {"operation", &word_kind, FIELD(operation), .words = operation_name},
    {"type", &word_kind, FIELD(type), .words = type_name, .letters = "sdcz"},
    {"size", &integer_kind, FIELD(size), EXTENTS(0)},
    {"m", &integer_kind, FIELD(sizes[M]), EXTENTS(0)},
    {"n", &integer_kind, FIELD(sizes[N]), EXTENTS(0)},
    {"k", &integer_kind, FIELD(sizes[K]), WITH_K, EXTENTS(0)},
    {"trans_a", &word_kind, FIELD(ops[A]), WITH_OP_A, .words = op_name},
    {"trans_b", &word_kind, FIELD(ops[B]), WITH_OP_B, .words = op_name},
    {"alpha", &scalar_kind, FIELD(alpha), .applies_to = WITH_ALPHA},
    {"beta", &scalar_kind, FIELD(beta), .applies_to = WITH_BETA},
    {"grid", &pair_kind, FIELD(grid), .takes_auto = true, RANKS(1)},
    {"grid_order", &word_kind, FIELD(grid_order), .words = order_name},
    {"ranks", &integer_kind, FIELD(ranks), .takes_auto = true, RANKS(1)},
    {"threads", &integer_kind, FIELD(threads), .takes_auto = true, .least = 1, .most = 1024},
    {"block", &pair_or_one_kind, FIELD(block), ONLY_DENSE, true, EXTENTS(1)},
    {"storage", &word_kind, FIELD(storage), .words = storage_name},
    {"block_sizes", &block_sizes_kind, FIELD(block_sizes), .applies_to = ONLY_SPARSE},
    {"filter_eps", &real_kind, FIELD(filter_eps), .applies_to = WITH_PRODUCTS | ONLY_SPARSE},
    {"retain_sparsity", &truth_kind, FIELD(retain_sparsity),
     .applies_to = WITH_PRODUCTS | ONLY_SPARSE},
    MATRIX_KEYS("a", A, 0),
    MATRIX_KEYS("b", B, WITH_OWN_B),
    MATRIX_KEYS("c", C, 0),
    {"seed", &integer_kind, FIELD(seed), .least = 0, .most = EXACT},
    {"algorithm", &word_kind, FIELD(algorithm), WITH_PRODUCTS | ONLY_DENSE, true,
     .words = algorithm_name},
    {"layers", &integer_kind, FIELD(layers), WITH_PRODUCTS, true, RANKS(1)},
    {"memory_limit", &bytes_kind, FIELD(memory_limit), 0, true, .least = 1, .most = EXACT},
    {"backend", &word_kind, FIELD(backend), .words = backend_name},
    {"device", &integer_kind, FIELD(device), .takes_auto = true, RANKS(0)},
    {"device_memory", &bytes_kind, FIELD(device_memory), 0, true, .least = 1, .most = EXACT},
    {"offload", &word_kind, FIELD(offload), WITH_PRODUCTS, .words = offload_name},
    {"residence", &word_kind, FIELD(residence), ONLY_DENSE, .words = residence_name},
    {"transport", &word_kind, FIELD(transport), ONLY_DENSE, .words = transport_name},
    {"verify", &word_kind, FIELD(verify), .words = verify_name},
    {"verify.file", &path_kind, .offset = FIELD(verify_file)},
    {"verify.tolerance", &real_kind, .offset = FIELD(tolerance)},
    {"warmup", &integer_kind, FIELD(warmup), .least = 0, .most = MOST_CALLS},
    {"repeat", &integer_kind, FIELD(repeat), .least = 1, .most = MOST_CALLS},
    {"a.structure", &word_kind, FIELD(matrices[A].structure), WITH_STRUCTURE_A,
     .words = structure_name},
    {"a.triangle", &word_kind, FIELD(matrices[A].triangle), WITH_STRUCTURE_A,
     .words = stored_triangle_name},
    {"b.structure", &word_kind, FIELD(matrices[B].structure), WITH_STRUCTURE_A << B,
     .words = structure_name},
    {"b.triangle", &word_kind, FIELD(matrices[B].triangle), WITH_STRUCTURE_A << B,
     .words = stored_triangle_name},
    {"b.same_as", &word_kind, FIELD(matrices[B].same_as), WITH_OP_B, .words = original_name},
    {"c.triangle", &word_kind, FIELD(matrices[C].triangle), WITH_STRUCTURE_A << C,
     .words = computed_triangle_name},
    {"side", &word_kind, FIELD(side), WITH_SIDE, .words = side_name},
    {"complex_products", &integer_kind, FIELD(complex_products), WITH_PRODUCTS | ONLY_DENSE,
     .least = 3, .most = 4},
    {"eigenproblem", &integer_kind, FIELD(eigenproblem), WITH_EIGENPROBLEM, .least = 1, .most = 3},
    FILE_KEYS("a", FIELD(matrices[A].keys), 0),
    FILE_KEYS("b", FIELD(matrices[B].keys), WITH_OWN_B),
    FILE_KEYS("c", FIELD(matrices[C].keys), 0),
    FILE_KEYS("verify", FIELD(verify_keys), 0),
};

enum { KEYS = sizeof keys / sizeof *keys };
_Static_assert((int)KEYS <= (int)MOST_KEYS, "a job's reader tracks MOST_KEYS keys");

const Key *key_at(int index) {
    return index < KEYS ? &keys[index] : NULL;
}

Outcome key_find(const char *typed, int *index) {
    for (*index = 0; *index < KEYS; ++*index) {
        if (same_word(typed, keys[*index].name)) {
            return SUCCESS;
        }
    }
    Spelling spelling = spelling_start(typed);
    for (const Key *key = keys; key < keys + KEYS; key++) {
        spelling_consider(&spelling, key->name);
    }
    spelling_consider(&spelling, "sweep");
    spelling_consider(&spelling, "sweep_together");
    return FAILURE(BAD_INPUT, "unknown key \"%.80s\"; did you mean \"%s\"?", typed,
                   spelling.nearest);
}

bool key_is_among(const char *key, const char *const *words) {
    key += key[0] && key[1] == '.' ? 2 : 0;
    while (*words && (**words != *key || strcmp(*words, key) != 0)) {
        words++;
    }
    return *words;
}

bool key_is_setting(const char *key) {
    static const char *const settings[] = {
        "name",          "notes",        "grid",        "grid_order",       "ranks",
        "threads",       "block",        "first_block", "source",           "algorithm",
        "layers",        "memory_limit", "backend",     "device",           "offload",
        "device_memory", "residence",    "transport",   "complex_products", "warmup",
        "repeat",        "save",         NULL};
    return key_is_among(key, settings) || strncmp(key, "verify", strlen("verify")) == 0;
}

static bool has_choice_of_op(const Operation *operation, int input) {
    return operation_uses(operation, input) && strlen(operation->ops[input]) > 1;
}

bool key_applies(const Key *key, const Job *job) {
    const Operation *operation = job_operation(job);
    unsigned met = job_is_sparse(job) ? ONLY_SPARSE : ONLY_DENSE;
    const bool b_is_a = job_stored_as(job, B) == A && has_choice_of_op(operation, B);
    met |= job_uses(job, B) && !b_is_a ? WITH_OWN_B : 0;
    met |= operation->takes_side ? WITH_SIDE : 0;
    met |= operation->takes_eigenproblem ? WITH_EIGENPROBLEM : 0;
    for (int operand = A; operand < OPERANDS; operand++) {
        met |= operation->takes_structure[operand] ? WITH_STRUCTURE_A << operand : 0;
    }
    met |= job_has_k(job) ? WITH_K : 0;
    met |= has_choice_of_op(operation, A) ? WITH_OP_A : 0;
    met |= has_choice_of_op(operation, B) ? WITH_OP_B : 0;
    met |= operation->takes_alpha ? WITH_ALPHA : 0;
    met |= operation->takes_beta ? WITH_BETA : 0;
    met |= job_has_products(job) ? WITH_PRODUCTS : 0;
    return (key->applies_to & ~met) == 0;
}

Job job_unset(void) {
    /* These have no keys. */
    Job job = {.matrices = {[A].same_as = UNSET, [C] = {.structure = UNSET, .same_as = UNSET}}};
    for (const Key *key = keys; key < keys + KEYS; key++) {
        key->kind->clear(key_field(key, &job));
    }
    return job;
}

cJSON *job_to_json(const Job *job) {
    cJSON *json = cJSON_CreateObject();
    for (const Key *key = keys; key < keys + KEYS; key++) {
        const bool applies = job->operation == UNSET || key_applies(key, job);
        cJSON *value = applies ? key->kind->write(key, key_field(key, job)) : NULL;
        const char *dot = strchr(key->name, '.');
        if (value && dot) {
            char name[32];
            snprintf(name, sizeof name, "%.*s", (int)(dot - key->name), key->name);
            cJSON *group = cJSON_GetObjectItem(json, name);
            json_add(group ? group : cJSON_AddObjectToObject(json, name), dot + 1, value);
        } else if (value) {
            json_add(json, key->name, value);
        }
    }
    return json;
}
