// An ordered set of half-open intervals that finds those overlapping a range. Embed one as a struct's first member.
// A null root is an empty set.
// Invariant: it is a treap, ordered by start, end and tag, in which each interval knows the largest end below it.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"

struct interval {
    uint64_t start, end;
    uint64_t tag; // tells equal intervals apart; no two of a set may agree in all three
    uint64_t largest_end;
    struct interval *left, *right;
};

typedef ARRAY(struct interval *) interval_list;

void intervals_insert(struct interval **root, struct interval *interval);
void intervals_remove(struct interval **root, struct interval *interval);
// Appends them in rising order of start.
void intervals_overlapping(struct interval *root, uint64_t start, uint64_t end, interval_list *found);
// One that holds the address, or NULL.
struct interval *intervals_holding(struct interval *root, uint64_t address);
bool intervals_are_consistent(const struct interval *root);
