// Random programs, judged twice: by the analysis, and by plain reachability. Every race reported must be real, and a
// program with a real one must have some reported.
#include "support/random_program.h"
#include "support/verdict.h"

enum { PROGRAMS = 4000, STEPS = 70 };

// `citation` moves past the access, and past its graph's launch if that is cited next.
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

// The CPU may be polling an atomic on purpose.
static bool is_only_a_warning(size_t a, size_t b) {
    return program.oracle.vertices[b].by_host && program.oracle.vertices[a].bytes[ACCESS_ATOMIC];
}

static bool has_race(void) {
    for (size_t later = 0; later < program.oracle.count; later++)
        for (size_t earlier = 0; earlier < later; earlier++)
            if (oracle_races(&program.oracle, earlier, later, VIEW_SHARED))
                return true;
    return false;
}

// Returns whether the program has a race.
static bool check_program(uint64_t seed, unsigned traits) {
    begin();
    random_program_begin(seed, traits);
    for (unsigned steps = 1 + roll(STEPS); steps && random_program_step();)
        steps--;
    random_program_end();
    script_end();
    size_t found = 0;
    HASH_EACH (finding, analysis.findings.table) {
        if (!finding->memory) // an early query with no race behind it
            continue;
        const struct citation *citation = finding->citations.items;
        size_t a = vertex_cited(finding, &citation), b = vertex_cited(finding, &citation);
        if (!oracle_races(&program.oracle, a, b, VIEW_SHARED))
            fail_msg("seed %d: a false race between %zu and %zu", (int)seed, a, b);
        if ((finding->severity != SEVERITY_ERROR) != is_only_a_warning(a, b))
            fail_msg("seed %d: the race between %zu and %zu has the wrong severity", (int)seed, a, b);
        found++;
    }
    if (has_race() && !found)
        fail_msg("seed %d: a missed race", (int)seed);
    return found;
}

static void check_programs(unsigned traits) {
    size_t racy = 0;
    for (uint64_t seed = 1; seed <= PROGRAMS; seed++)
        racy += check_program(seed, traits | (seed % 2 ? TRAIT_HABITS : 0));
    // Both kinds of program must be common, or the agreement would mean little.
    assert_in_range(racy, PROGRAMS / 5, PROGRAMS * 4 / 5);
}

TEST(streams_threads_values_and_graphs_agree_with_reachability) {
    check_programs(0);
}

TEST(so_do_events_that_are_used_before_their_record) {
    check_programs(TRAIT_FRESH_EVENTS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(streams_threads_values_and_graphs_agree_with_reachability),
        cmocka_unit_test(so_do_events_that_are_used_before_their_record),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
