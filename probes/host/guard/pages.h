// Which pages are protected, and why. A watch protects the pages under one use of memory by queued work.
// An opening overrides all watches on its pages, for someone who cannot take a fault: the kernel, the driver, MPI.
// Invariant: a page has the strictest level of the watches on it, unless an opening covers it.
// Call these under the guard's lock, unless said otherwise.
#pragma once

#include "host/guard/budget.h"
#include "host/guard/protection.h"
#include "order/clock.h"

struct use {
    struct region region;
    enum access_mode mode;
    bool exact; // false for a bound, such as the whole allocation that a kernel has a pointer into
};

struct watch {
    struct use use;
    struct timestamp timestamp;     // of the latest work that makes this use
    struct span parts[WATCH_PARTS]; // the pages that it protects, if any
    struct span holes[WATCH_HOLES]; // but for these
    uint32_t thread;                // that queued it
    bool keyed;
    bool outlasts_crowd;
    bool trimmed; // it has given up pages, and takes them back on its next use
    int steps_left;
    uintptr_t last_pc, last_address; // of the latest access that was recorded
};

// Any other owner is the address of something that lives as long as the opening.
enum { OWNER_LASTING = 1, OWNER_DRIVER };

size_t pages_watch_count(void); // needs no lock
struct watch *pages_watch(size_t index);
// Returns NULL if the table is full. The new watch protects nothing yet.
struct watch *pages_add_watch(struct watch watch);
// Moves the last watch into its place.
void pages_remove_watch(struct watch *watch);
// Makes the watch protect `pages` in place of that part's present ones.
void pages_assign(struct watch *watch, size_t part, struct span pages);
// The watch gives up the page at this address, and some beyond it if accesses are sweeping that way.
void pages_give_up(struct watch *watch, uintptr_t address);
void pages_disarm(struct watch *watch);
bool watch_protects(const struct watch *watch, uintptr_t address);
bool watch_conflicts(const struct watch *watch, const struct region *region, enum access_mode mode);

enum level pages_level(uintptr_t address);
void pages_open(struct span pages, uintptr_t owner);
void pages_close(uintptr_t owner);
// These two need no lock.
bool pages_have_openings(void);
bool pages_open_for_driver(void);
// Drops openings that lie in `pages`, and the parts of those that reach into them from one side.
void pages_forget_openings(struct span pages);
void pages_clear_in_child(void);
