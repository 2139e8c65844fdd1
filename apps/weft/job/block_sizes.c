#include "job/block_sizes.h"

#include <math.h>

static const char *const letters[SIZES] = {"m", "n", "k"};

static void clear_lists(void *field) {
    for (int size = M; size < SIZES; size++) {
        ((const cJSON **)field)[size] = NULL;
    }
}

static bool is_list(const cJSON *list) {
    double total = 0;
    for (const cJSON *entry = first_size(list); entry; entry = next_size(list, entry)) {
        double size = 0;
        if (!read_number(entry, &size) || size < 0 || size > WEFT_MAX_BLOCK ||
            size != floor(size)) {
            return false;
        }
        total += size;
    }
    return total > 0;
}

static bool read_members(const cJSON *object, const cJSON *lists[SIZES]) {
    for (const cJSON *member = object->child; member; member = member->next) {
        int size = M;
        while (size < SIZES && !same_word(member->string, letters[size])) {
            size++;
        }
        if (size == SIZES || lists[size] || !is_list(member)) {
            return false;
        }
        lists[size] = member;
    }
    return true;
}

static Outcome read_lists(const Key *key, const cJSON *value, void *field) {
    (void)key;
    const cJSON **lists = field;
    for (int size = M; size < SIZES; size++) {
        lists[size] = cJSON_IsObject(value) ? NULL : value;
    }
    if (cJSON_IsObject(value) ? read_members(value, lists) : is_list(value)) {
        return SUCCESS;
    }
    return FAILURE(BAD_INPUT,
                   "a list of whole numbers from 0 to %d, not all 0, or an object with such a list "
                   "for m, n and k",
                   WEFT_MAX_BLOCK);
}

static cJSON *write_lists(const Key *key, const void *field) {
    (void)key;
    const cJSON *const *lists = field;
    cJSON *json = NULL;
    for (int size = M; size < SIZES; size++) {
        if (lists[size]) {
            json = json ? json : cJSON_CreateObject();
            cJSON *array = cJSON_AddArrayToObject(json, letters[size]);
            for (const cJSON *entry = first_size(lists[size]); entry;
                 entry = next_size(lists[size], entry)) {
                cJSON_AddItemToArray(array, json_integer(size_in(entry)));
            }
        }
    }
    return json;
}

/* Two periodic lists that agree for as long as both periods together agree for ever. */
bool lists_cut_alike(const cJSON *first, const cJSON *second, int64_t extent) {
    const cJSON *a = first_size(first);
    const cJSON *b = first_size(second);
    for (int left = cJSON_GetArraySize(first) + cJSON_GetArraySize(second) + 2;
         left > 0 && extent > 0; left--, a = entry_after(first, a), b = entry_after(second, b)) {
        if (size_in(a) != size_in(b) && (size_in(a) < extent || size_in(b) < extent)) {
            return false;
        }
        extent -= size_in(a);
    }
    return true;
}

const Kind block_sizes_kind = {clear_lists, read_lists, write_lists};
