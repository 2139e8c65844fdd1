/* Prints the parser's table of keys, for comparison with the schema and the completion. */
#include "job/keys.h"

#include <stdio.h>

int main(void) {
    cJSON *keys = cJSON_CreateObject();
    for (int index = 0; key_at(index); index++) {
        const Key *key = key_at(index);
        cJSON *facts = cJSON_AddObjectToObject(keys, key->name);
        json_add(facts, "least", json_integer(key->least));
        json_add(facts, "most", json_integer(key->most));
        cJSON_AddBoolToObject(facts, "auto", key->takes_auto);
        cJSON_AddBoolToObject(facts, "pair", key->kind == &pair_kind);
        cJSON *words = cJSON_AddArrayToObject(facts, "words");
        for (int word = 0; key->words && key->words(word); word++) {
            cJSON_AddItemToArray(words, cJSON_CreateString(key->words(word)));
        }
        cJSON_AddStringToObject(facts, "letters", key->letters ? key->letters : "");
    }
    puts(cJSON_Print(keys));
    return 0;
}
