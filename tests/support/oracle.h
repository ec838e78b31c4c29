// Happens-before the slow, plain way: a set of predecessors for each vertex, and a bit for each byte.
#pragma once

#include <string.h>

#include "base/region.h"

enum { VERTICES_MAX = 256, ORACLE_BYTES = 128 };

typedef unsigned __int128 byte_set;
typedef struct {
    uint64_t words[VERTICES_MAX / 64];
} vertex_set;

// Whether the threads pass on what they learn, or each knows only its own.
enum view { VIEW_SHARED, VIEW_APART, VIEWS };

struct vertex {
    byte_set bytes[ACCESS_ATOMIC + 1];
    vertex_set after[VIEWS];  // all that it follows, and itself
    uint64_t began, launched; // its call's time, and that of its graph's launch or 0
    unsigned line, launch_line;
    bool by_host;
};

struct oracle {
    struct vertex vertices[VERTICES_MAX];
    size_t count;
};

static inline bool set_has(const vertex_set *set, size_t vertex) {
    return set->words[vertex / 64] >> vertex % 64 & 1;
}

static inline void set_add(vertex_set *set, size_t vertex) {
    set->words[vertex / 64] |= 1ULL << vertex % 64;
}

static inline vertex_set set_union(vertex_set a, vertex_set b) {
    for (size_t i = 0; i < VERTICES_MAX / 64; i++)
        a.words[i] |= b.words[i];
    return a;
}

static inline vertex_set set_of(size_t vertex) {
    vertex_set set = {0};
    set_add(&set, vertex);
    return set;
}

// The members of the set, and all that they follow.
static inline vertex_set oracle_past(const struct oracle *oracle, vertex_set set, enum view view) {
    vertex_set past = {0};
    for (size_t i = 0; i < oracle->count; i++)
        if (set_has(&set, i))
            past = set_union(past, oracle->vertices[i].after[view]);
    return past;
}

// `known` holds, for each view, the vertices that were complete when it was submitted.
static inline size_t oracle_add(struct oracle *oracle, struct vertex vertex, vertex_set predecessors,
                                const vertex_set known[VIEWS]) {
    for (enum view view = 0; view < VIEWS; view++) {
        vertex.after[view] = set_union(oracle_past(oracle, predecessors, view), known[view]);
        set_add(&vertex.after[view], oracle->count);
    }
    oracle->vertices[oracle->count] = vertex;
    return oracle->count++;
}

// For an edge that leads back to a vertex that was added earlier.
static inline void oracle_add_edge(struct oracle *oracle, size_t from, size_t to) {
    for (struct vertex *vertex = oracle->vertices; vertex < oracle->vertices + oracle->count; vertex++)
        for (enum view view = 0; view < VIEWS; view++)
            if (set_has(&vertex->after[view], to))
                vertex->after[view] = set_union(vertex->after[view], oracle->vertices[from].after[view]);
}

static inline bool oracle_races(const struct oracle *oracle, size_t a, size_t b, enum view view) {
    const struct vertex *one = &oracle->vertices[a], *other = &oracle->vertices[b];
    bool conflict = false;
    for (enum access_mode mine = ACCESS_READ; mine <= ACCESS_ATOMIC; mine++)
        for (enum access_mode theirs = ACCESS_READ; theirs <= ACCESS_ATOMIC; theirs++)
            conflict |= one->bytes[mine] & other->bytes[theirs] && access_modes_conflict(mine, theirs);
    return conflict && !set_has(&one->after[view], b) && !set_has(&other->after[view], a);
}
