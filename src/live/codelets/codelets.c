#include "live/codelets/codelets.h"

#include <sys/stat.h>

#include "base/table.h"
#include "base/text.h"
#include "live/codelets/functions.h"
#include "live/codelets/prologue.h"
#include "live/control.h"

// Every process of a run asks about much the same libraries.
struct plan {
    struct plan_key {
        uint64_t device, inode, request;
        struct timespec changed;
    } key;
    patch_list patches;
    UT_hash_handle hh;
};

struct codelets {
    struct patterns patterns;
    struct plan *plans;
};

static patch_list plan_long_jumps(int file) {
    static const char *const names[] = {"longjmp", "_longjmp", "siglongjmp", "__longjmp_chk"};
    bool matched[COUNT_OF(names)];
    return functions_plan(file, &(struct patterns){names, matched, COUNT_OF(names)});
}

static const struct plan *plan_for(struct codelets *codelets, int file, enum patch_request request) {
    struct stat status;
    if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    struct plan_key key = {status.st_dev, status.st_ino, request, status.st_ctim};
    struct plan *plan = TABLE_FIND(codelets->plans, key);
    if (!plan) {
        plan = NEW(struct plan);
        plan->key = key;
        plan->patches = request == PATCH_CODELETS ? functions_plan(file, &codelets->patterns) : plan_long_jumps(file);
        TABLE_ADD(codelets->plans, key, plan);
    }
    return plan;
}

// A process that gets no answer reports a blind spot itself.
static bool answer_with_patches(void *codelets, const struct question *question, struct answer *answer) {
    enum patch_request request = question->message.topic == PATCH_LONG_JUMPS ? PATCH_LONG_JUMPS : PATCH_CODELETS;
    const struct plan *plan = plan_for(codelets, question->descriptor, request);
    if (plan)
        text_add_bytes(&answer->bytes, (const char *)plan->patches.items, plan->patches.count * sizeof(struct patch));
    return plan;
}

struct codelets *codelets_start(const char *const *patterns, size_t count, char **problem) {
    if (prologue_obstacle()) {
        *problem = alloc_string(prologue_obstacle());
        return NULL;
    }
    struct codelets *codelets = NEW(struct codelets);
    codelets->patterns = (struct patterns){patterns, alloc_zeroed((count + 1) * sizeof(bool)), count};
    control_offer(SERVICE_CODELETS, answer_with_patches, codelets);
    return codelets;
}

static void plan_free(struct plan *plan) {
    ARRAY_FREE(plan->patches);
    free(plan);
}

static char *describe_unmatched(const struct patterns *patterns) {
    struct text text = {0};
    for (size_t i = 0; i < patterns->count; i++)
        if (!patterns->matched[i]) {
            text_add(&text, "%s", text.length ? ", " : "no function matches ");
            text_add(&text, "--codelet=");
            text_add_printable(&text, patterns->texts[i]);
        }
    if (!text.length)
        return NULL;
    text_add(&text, ": it may be misspelt, inlined, stripped, a kernel, or in a library that was never loaded");
    return text_take(&text);
}

char *codelets_finish(struct codelets *codelets) {
    control_withdraw(SERVICE_CODELETS);
    char *unmatched = describe_unmatched(&codelets->patterns);
    TABLE_FREE(codelets->plans, plan_free);
    free(codelets->patterns.matched);
    free(codelets);
    return unmatched;
}
