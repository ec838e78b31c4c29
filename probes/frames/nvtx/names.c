// Takes no lock, so that it works in a forked child. Two threads may then enter one name twice, which does no harm.
#include "frames/nvtx/names.h"

#include <stdatomic.h>
#include <stdbool.h>

#include "base/hash.h"
#include "runtime/stacks.h"
#include "trace/script_frames.h"

enum { SLOTS = 2 * RANGE_NAME_LIMIT, NUMBERED_LIMIT = 16 };

static struct name {
    char text[RANGE_NAME_MAX];
    atomic_uint numbered; // of a pattern such as "step #": how many names of that form were kept
    void *_Atomic address;
} names[RANGE_NAME_LIMIT];
static atomic_uint name_count;
static _Atomic range_name slots[SLOTS];

static range_name find(const char *text, _Atomic range_name **slot) {
    for (size_t index = hash_string(0, text) >> 32;; index++) {
        *slot = &slots[index % SLOTS];
        range_name name = **slot;
        if (!name || strcmp(names[name].text, text) == 0)
            return name;
    }
}

static range_name find_or_add(const char *text) {
    _Atomic range_name *slot;
    range_name name = find(text, &slot);
    if (name || name_count >= RANGE_NAME_LIMIT)
        return name;
    unsigned fresh = ++name_count;
    if (fresh >= RANGE_NAME_LIMIT)
        return 0;
    memcpy(names[fresh].text, text, strlen(text) + 1);
    atomic_compare_exchange_strong(slot, &name, (range_name)fresh);
    return (range_name)fresh;
}

static void replace_numbers(char *pattern, const char *text) {
    while (*text) {
        size_t digits = strspn(text, "0123456789");
        *pattern++ = (char)(digits ? '#' : *text);
        text += digits ? digits : 1;
    }
    *pattern = '\0';
}

range_name range_name_of(const char *text) {
    char kept[RANGE_NAME_MAX] = "", pattern[RANGE_NAME_MAX] = "";
    if (!text || !*text)
        return 0;
    memcpy(kept, text, strnlen(text, sizeof kept - 1));
    _Atomic range_name *slot;
    range_name name = find(kept, &slot);
    if (name)
        return name;
    replace_numbers(pattern, kept);
    range_name general = find_or_add(pattern);
    if (!general || names[general].numbered >= NUMBERED_LIMIT)
        return general;
    names[general].numbered++;
    return find_or_add(kept);
}

void *range_name_address(range_name name) {
    if (!names[name].address) {
        struct script_frame frame = {.function = name ? names[name].text : "...", .file = "", .module = NVTX_MODULE};
        names[name].address = stacks_script_address(&frame);
    }
    return names[name].address;
}
