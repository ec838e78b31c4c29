#include "checks/dossier.h"

enum { TESTS_MAX = 1000 };

struct dossier *dossier_of(struct dossier **all, uint64_t key) {
    struct dossier *dossier = TABLE_FIND(*all, key);
    if (!dossier) {
        dossier = NEW(struct dossier);
        dossier->key = key;
        TABLE_ADD(*all, key, dossier);
    }
    return dossier;
}

void dossier_add_former_id(struct dossier *dossier, uint32_t id) {
    ARRAY_EACH (known, dossier->former_ids)
        if (*known == id)
            return;
    ARRAY_PUSH(dossier->former_ids, id);
}

// A test that is known already is nearly always a recent one.
void dossier_add_test(struct dossier *dossier, const char *test) {
    if (dossier->tests.count == TESTS_MAX)
        return;
    for (size_t at = dossier->tests.count; at-- > 0;)
        if (strcmp(dossier->tests.items[at], test) == 0)
            return;
    ARRAY_PUSH(dossier->tests, alloc_string(test));
}

static void dossier_free(struct dossier *dossier) {
    ARRAY_EACH (test, dossier->tests)
        free(*test);
    ARRAY_FREE(dossier->tests);
    ARRAY_FREE(dossier->former_ids);
    free(dossier);
}

void dossiers_free(struct dossier **all) {
    TABLE_FREE(*all, dossier_free);
}
