// Random programs, judged twice: by the analysis, and by plain reachability. Every race reported must be real, and each
// pair of lines that really race must be reported, if only as a repeat: so accepting one race can hide no other.
// Every structure of the model must keep its invariant after every step.
#pragma once

#include "support/random_program.h"
#include "support/verdict.h"

enum { STEPS = 70, PAIRS_MAX = VERTICES_MAX * VERTICES_MAX / 2 };

static struct {
    uint64_t seed;
    uint64_t lines[PAIRS_MAX]; // of each reported race
    size_t count, errors, warnings;
} found;

// `citation` moves past the access. The launch of a node is cited after it, and once if both sides share it.
static size_t vertex_cited(const struct finding *finding, const struct citation **citation) {
    const struct citation *end = finding->citations.items + finding->citations.count, *launch = *citation;
    while (!(*citation)->access)
        launch = ++*citation;
    while (launch < end && launch->access)
        launch++;
    uint64_t began = (*citation)++->source.began;
    for (size_t i = 0; i < program.oracle.count; i++) {
        const struct vertex *vertex = &program.oracle.vertices[i];
        if (vertex->began == began && (!vertex->launched || (launch < end && vertex->launched == launch->source.began)))
            return i;
    }
    fail_msg("no such operation");
    return 0;
}

// A race with a node from outside its launch is that launch's.
static uint64_t lines_of(size_t a, size_t b) {
    const struct vertex *x = &program.oracle.vertices[a], *y = &program.oracle.vertices[b];
    uint64_t first = x->launched && x->launched != y->launched ? x->launch_line : x->line;
    uint64_t second = y->launched && x->launched != y->launched ? y->launch_line : y->line;
    return first < second ? first << 32 | second : second << 32 | first;
}

// The CPU may be polling an atomic on purpose.
static bool is_only_a_warning(size_t a, size_t b) {
    return program.oracle.vertices[b].by_host && program.oracle.vertices[a].bytes[ACCESS_ATOMIC];
}

static void check_finding(const struct finding *finding, enum view view) {
    if (!finding->memory) // an early query with no race behind it
        return;
    const struct citation *citation = finding->citations.items;
    size_t a = vertex_cited(finding, &citation), b = vertex_cited(finding, &citation);
    if (!oracle_races(&program.oracle, a, b, view))
        fail_msg("seed %d: a false race between %zu and %zu", (int)found.seed, a, b);
    bool is_error = oracle_races(&program.oracle, a, b, VIEW_SHARED) && !is_only_a_warning(a, b);
    if (finding->severity != (is_error ? SEVERITY_ERROR : SEVERITY_WARNING))
        fail_msg("seed %d: the race between %zu and %zu has the wrong severity", (int)found.seed, a, b);
    found.lines[found.count++] = lines_of(a, b);
    found.errors += is_error;
    found.warnings += !is_error;
}

// Threads may well hand over through an atomic.
static bool must_be_found(size_t earlier, size_t later, enum view view) {
    bool is_atomic = program.oracle.vertices[earlier].bytes[ACCESS_ATOMIC];
    return oracle_races(&program.oracle, earlier, later, is_atomic ? VIEW_SHARED : view);
}

// Races behind one unrecorded event are one finding, whatever their lines.
static bool was_found(size_t a, size_t b) {
    for (size_t i = 0; i < found.count; i++)
        if (found.lines[i] == lines_of(a, b) || program.traits & TRAIT_FRESH_EVENTS)
            return true;
    return false;
}

static void check_program(unsigned traits, enum view view) {
    begin_with((struct check_options){.strict_threads = view == VIEW_APART}, 0);
    random_program_begin(found.seed, traits);
    for (unsigned steps = 1 + roll(STEPS); steps && random_program_step(); steps--)
        if (!analysis_is_consistent(&analysis))
            fail_msg("seed %d: an invariant is broken", (int)found.seed);
    random_program_end();
    script_end();
    found.count = 0;
    HASH_EACH (finding, analysis.findings.table)
        check_finding(finding, view);
    HASH_EACH (repeat, analysis.findings.repeats) {
        check_finding(repeat, view);
        assert_true(findings_have(&analysis.findings, repeat->leader, SEVERITY_NOTE));
    }
    for (size_t later = 0; later < program.oracle.count; later++)
        for (size_t earlier = 0; earlier < later; earlier++)
            if (must_be_found(earlier, later, view) && !was_found(earlier, later))
                fail_msg("seed %d: the race between %zu and %zu is missed", (int)found.seed, earlier, later);
}

// ORACLE_ROUNDS multiplies the programs.
static size_t programs_to_check(size_t usual) {
    const char *rounds = getenv("ORACLE_ROUNDS");
    return usual * (rounds ? strtoul(rounds, NULL, 10) : 1);
}
