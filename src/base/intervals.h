// An ordered set of half-open intervals that finds those overlapping a range. Embed a node as a struct's first member.
// It is a treap in which each node knows the largest end below it. A null root is an empty set.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"

struct interval {
    uint64_t start, end;
    uint64_t tag; // tells equal intervals apart; no two nodes of a set may agree in all three
    uint64_t largest_end;
    struct interval *left, *right;
};

typedef ARRAY(struct interval *) interval_list;

void intervals_insert(struct interval **root, struct interval *node);
void intervals_remove(struct interval **root, struct interval *node);
struct interval *intervals_find(struct interval *root, const struct interval *key);
// Appends them in rising order of start, and stops once the list holds `limit` in all.
void intervals_overlapping_up_to(struct interval *root, uint64_t start, uint64_t end, interval_list *found,
                                 size_t limit);
static inline void intervals_overlapping(struct interval *root, uint64_t start, uint64_t end, interval_list *found) {
    intervals_overlapping_up_to(root, start, end, found, SIZE_MAX);
}
// One that holds the address, or NULL.
struct interval *intervals_holding(struct interval *root, uint64_t address);
