#include "measure/selection.h"

#include <fnmatch.h>

#include "base/text.h"
#include "protocol/digest.h"
#include "protocol/variables.h"

// A mangled name holds each identifier as it was written, with other letters around it.
static char *glob_for_mangled(const char *pattern) {
    struct text glob = {0};
    text_add(&glob, "*");
    for (const char *scope; (scope = strstr(pattern, "::")); pattern = scope + 2)
        text_add(&glob, "%.*s*", (int)(scope - pattern), pattern);
    text_add(&glob, "%s*", pattern);
    return text_take(&glob);
}

static int compare_digests(const void *a, const void *b) {
    uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
    return (first > second) - (first < second);
}

struct selection selection_of_environment(void) {
    const char *pattern = getenv(MEASURE_PATTERN_VARIABLE), *digests = getenv(MEASURE_DIGESTS_VARIABLE);
    struct selection selection = {.glob = pattern ? glob_for_mangled(pattern) : NULL};
    for (size_t at = 0, length = digests ? strlen(digests) : 0; at + NAME_DIGEST_DIGITS <= length;
         at += NAME_DIGEST_DIGITS) {
        char digits[NAME_DIGEST_DIGITS + 1] = "";
        memcpy(digits, digests + at, NAME_DIGEST_DIGITS);
        ARRAY_PUSH(selection.digests, (uint32_t)strtoul(digits, NULL, 16));
    }
    if (selection.digests.count)
        qsort(selection.digests.items, selection.digests.count, sizeof(uint32_t), compare_digests);
    return selection;
}

bool selection_has(const struct selection *selection, const char *mangled) {
    if (selection->glob)
        return fnmatch(selection->glob, mangled, 0) == 0;
    uint32_t digest = name_digest(mangled);
    return selection->digests.count &&
           bsearch(&digest, selection->digests.items, selection->digests.count, sizeof digest, compare_digests);
}

void selection_free(struct selection *selection) {
    free(selection->glob);
    ARRAY_FREE(selection->digests);
}
