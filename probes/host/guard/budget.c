#include "host/guard/budget.h"

#include <stdatomic.h>

#include "host/guard/blind_spots.h"
#include "runtime/shim.h"

enum {
    ALWAYS_WHOLE_BYTES = 64 << 10,
    WINDOW_BYTES = 16 << 10,
    FIRST_WHOLE_USES = 8, // a bug in a loop shows in its first turns
    USES_PER_MOVING_WINDOW = 8,
    SITE_SLOTS = 1 << 12,
    TRUSTED_WAITS = 1024, // of the process; a site needs its first whole uses
    FIRST_USES_IN_CROWD = 4,
    CROWD_SLOTS = 1 << 10,
};

// Time that may be spent: it fills by one nanosecond for every `share` that pass, up to `capacity`.
struct allowance {
    int64_t capacity, share, spent;
    uint64_t updated;
};

// Protecting many pages flushes the TLB, which costs the program about twice as much again.
static struct allowance protecting = {.capacity = 5000000, .share = 150};
static _Atomic uint64_t unpaid_protection; // fault handlers add to it too
static struct allowance asking = {.capacity = 50000000, .share = 100};
// A step is charged at a fixed price, so that a loaded machine watches as much as an idle one.
static const int64_t step_price = 20000;
static struct allowance stepping = {.capacity = 16384 * step_price, .share = 25};

// With many threads, each change of a page interrupts them all, and they queue for the guard.
static const int64_t crowded_step_price = 100000, brief_use_price = 10000;
static struct allowance crowding = {.capacity = 64 * crowded_step_price, .share = 50};
static struct allowance brief_uses = {.capacity = 512 * brief_use_price, .share = 100};
static struct allowance windows = {.capacity = 512 * brief_use_price, .share = 50};

static struct site {
    uint32_t stack, uses, whole_uses, samples;
    uint32_t waits_in_a_row, conflicts_before; // the second is the count when the row began
    bool was_skipped, was_sampled;
} sites[SITE_SLOTS];
static _Atomic uint32_t conflicts, brief_uses_since_conflict;
static _Atomic uintptr_t crowded_pages[CROWD_SLOTS];
static _Atomic uint64_t crowded_until;

static struct site *site_of(uint32_t stack) {
    struct site *site = &sites[stack % SITE_SLOTS];
    if (site->stack != stack)
        *site = (struct site){.stack = stack};
    return site;
}

static _Atomic uintptr_t *crowd_slot(uintptr_t page) {
    return &crowded_pages[page / page_bytes() % CROWD_SLOTS];
}

static bool has_credit(struct allowance *allowance) {
    uint64_t now = streamsan_now();
    int64_t earned = (int64_t)(now - allowance->updated) / allowance->share;
    allowance->spent = allowance->spent > earned ? allowance->spent - earned : 0;
    allowance->updated = now;
    return allowance->spent < allowance->capacity;
}

static bool take(struct allowance *allowance, int64_t price) {
    if (!has_credit(allowance))
        return false;
    allowance->spent += price;
    return true;
}

void budget_note_sequel(uint32_t stack, bool is_wait) {
    struct site *site = site_of(stack);
    if (!is_wait || site->conflicts_before != conflicts)
        site->waits_in_a_row = 0;
    else if (site->waits_in_a_row < FIRST_WHOLE_USES)
        site->waits_in_a_row++;
    if (is_wait && brief_uses_since_conflict < TRUSTED_WAITS)
        brief_uses_since_conflict++;
    site->conflicts_before = conflicts;
}

void budget_note_conflict(void) {
    conflicts++;
    brief_uses_since_conflict = 0;
}

static bool is_crowded(struct span pages) {
    if (!crowded_until || span_is_empty(pages) || pages.end - pages.start > 2 * page_bytes())
        return false;
    uintptr_t last = pages.end - page_bytes();
    return *crowd_slot(pages.start) == pages.start && *crowd_slot(last) == last && streamsan_now() < crowded_until;
}

bool budget_passes_over(struct span pages, uint32_t stack) {
    return site_of(stack)->was_skipped && is_crowded(pages);
}

enum worth budget_judge_use(struct span pages, uint32_t stack) {
    struct site *site = site_of(stack);
    if (site->uses < FIRST_USES_IN_CROWD) {
        site->uses++;
        return WORTH_WATCH_IN_CROWD;
    }
    bool crowded = is_crowded(pages), trusted = site->waits_in_a_row == FIRST_WHOLE_USES &&
                                                site->conflicts_before == conflicts &&
                                                brief_uses_since_conflict == TRUSTED_WAITS;
    if (!crowded && (!trusted || take(&brief_uses, brief_use_price)))
        return WORTH_WATCH;
    if (!site->was_skipped)
        blind_spots_count(crowded ? BLIND_STEP_BUDGET : BLIND_BRIEF_USES);
    site->was_skipped = true;
    return WORTH_NO_WATCH;
}

bool budget_allows_question(void) {
    return has_credit(&asking);
}

void budget_charge_question(uint64_t nanoseconds) {
    asking.spent += (int64_t)nanoseconds;
}

// A loop over a buffer nearly always touches its start. Now and then a second window visits the rest, from the end.
void budget_choose_pages(struct span pages, uint32_t stack, struct span parts[WATCH_PARTS]) {
    parts[0] = pages;
    parts[1] = (struct span){0};
    if (span_is_empty(pages) || pages.end - pages.start <= ALWAYS_WHOLE_BYTES)
        return;
    struct site *site = site_of(stack);
    protecting.spent += (int64_t)atomic_exchange(&unpaid_protection, 0);
    bool affordable = has_credit(&protecting), early = site->whole_uses < FIRST_WHOLE_USES;
    site->whole_uses += early;
    if (affordable || early)
        return;
    if (!site->was_sampled)
        blind_spots_count(BLIND_SAMPLED);
    site->was_sampled = true;
    if (!take(&windows, brief_use_price)) {
        parts[0] = (struct span){0};
        return;
    }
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
        unpaid_protection += nanoseconds;
}

bool budget_take_step(void) {
    return take(&stepping, step_price);
}

// Crowded pages are tried again once there is credit for enough steps to see a use through.
bool budget_take_neighbours_step(uintptr_t address) {
    if (take(&crowding, crowded_step_price))
        return true;
    *crowd_slot(page_of(address)) = page_of(address);
    crowded_until = streamsan_now() + (uint64_t)(crowding.capacity / 4 * crowding.share);
    return false;
}
