#include "host/guard/budget.h"

#include "host/guard/blind_spots.h"
#include "runtime/shim.h"

enum {
    ALWAYS_WHOLE_BYTES = 64 << 10,
    WINDOW_BYTES = 16 << 10,
    FIRST_WHOLE_USES = 8, // a bug in a loop shows in its first turns
    USES_PER_MOVING_WINDOW = 8,
    SITE_SLOTS = 1 << 12,
};

// Time that may be spent: it fills by one nanosecond for every `share` that pass, up to `capacity`.
struct allowance {
    int64_t capacity, share, spent;
    uint64_t updated;
};

static struct allowance protecting = {.capacity = 5000000, .share = 50};
// A step is charged at a fixed price, so that a loaded machine watches as much as an idle one.
static const int64_t step_price = 20000;
static struct allowance stepping = {.capacity = 16384 * step_price, .share = 25};

static struct site { uint32_t stack, uses, samples; } sites[SITE_SLOTS];

static bool has_credit(struct allowance *allowance) {
    uint64_t now = streamsan_now();
    int64_t earned = (int64_t)(now - allowance->updated) / allowance->share;
    allowance->spent = allowance->spent > earned ? allowance->spent - earned : 0;
    allowance->updated = now;
    return allowance->spent < allowance->capacity;
}

// A loop over a buffer nearly always touches its start. Now and then a second window visits the rest, from the end.
void budget_choose_pages(struct span pages, uint32_t stack, struct span parts[WATCH_PARTS]) {
    parts[0] = pages;
    parts[1] = (struct span){0};
    if (span_is_empty(pages) || pages.end - pages.start <= ALWAYS_WHOLE_BYTES)
        return;
    struct site *site = &sites[stack % SITE_SLOTS];
    if (site->stack != stack)
        *site = (struct site){.stack = stack};
    bool affordable = has_credit(&protecting), early = site->uses < FIRST_WHOLE_USES;
    site->uses += early;
    if (affordable || early)
        return;
    if (site->samples == 0)
        blind_spots_count(BLIND_SAMPLED);
    uintptr_t window = page_of(WINDOW_BYTES + page_bytes() - 1);
    parts[0] = span_of_bytes(pages.start, window);
    uint32_t sample = site->samples++;
    if (sample % USES_PER_MOVING_WINDOW)
        return;
    uintptr_t later_windows = (pages.end - pages.start - 1) / window;
    uintptr_t moving = pages.start + (later_windows - sample / USES_PER_MOVING_WINDOW % later_windows) * window;
    parts[1] = span_common(pages, span_of_bytes(moving, window));
}

void budget_charge_protection(struct span pages, uint64_t nanoseconds) {
    if (pages.end - pages.start > ALWAYS_WHOLE_BYTES)
        protecting.spent += (int64_t)nanoseconds;
}

bool budget_take_step(void) {
    if (!has_credit(&stepping))
        return false;
    stepping.spent += step_price;
    return true;
}
