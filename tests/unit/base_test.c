// The base library and C++ names.
#include "base/address_filter.h"
#include "base/intervals.h"
#include "base/key_map.h"
#include "base/range_map.h"
#include "gate/suppressions.h"
#include "support/check.h"
#include "symbols/names.h"

#include "base/text.h"

enum { SPACE = 4096 };

static uint64_t random_state;

static uint64_t roll(uint64_t sides) {
    random_state = hash_word(random_state, 1);
    return (random_state >> 33) % sides;
}

static struct region random_region(bool *bytes) {
    struct region region = {roll(200), 1 + roll(8), {{roll(24), roll(6)}, {roll(90), roll(5)}, {roll(400), roll(4)}}};
    uint64_t counts[REGION_STEPS];
    for (size_t i = 0; i < REGION_STEPS; i++)
        counts[i] = region.steps[i].count ? region.steps[i].count : 1;
    memset(bytes, 0, SPACE);
    for (uint64_t n = 0; n < counts[0] * counts[1] * counts[2]; n++)
        memset(bytes + region.start + n % counts[0] * region.steps[0].stride +
                   n / counts[0] % counts[1] * region.steps[1].stride +
                   n / counts[0] / counts[1] * region.steps[2].stride,
               true, region.width);
    assert_true(region_normalise(&region));
    return region;
}

TEST(strided_overlap_agrees_with_comparing_every_byte) {
    static bool first[SPACE], second[SPACE];
    for (int i = 0; i < 20000; i++) {
        struct region a = random_region(first), b = random_region(second);
        bool share = false, covered = true;
        uint64_t shared = 0;
        for (size_t at = 0; at < SPACE; at++) {
            share |= first[at] && second[at];
            covered &= first[at] || !second[at];
        }
        assert_int_equal(region_overlap(&a, &b, &shared), share ? OVERLAP_CERTAIN : OVERLAP_NONE);
        assert_true(!share || (first[shared] && second[shared]));
        assert_true(covered || !region_covers(&a, &b));
    }
}

TEST(interleaved_tiles_of_a_huge_matrix_are_told_apart) {
    struct region left = {0, 512, {{1024, 1 << 24}}}, right = {512, 512, {{1024, 1 << 24}}};
    assert_int_equal(region_overlap(&left, &right, NULL), OVERLAP_NONE);
    right.start--;
    assert_int_equal(region_overlap(&left, &right, NULL), OVERLAP_CERTAIN);
}

TEST(region_past_the_address_space_is_refused) {
    struct region region = {1, 1, {{UINT64_MAX / 2, 3}}};
    assert_false(region_normalise(&region));
    assert_int_equal(region.width, 0);
}

TEST(interval_set_agrees_with_a_plain_list) {
    static struct interval members[200], *root;
    static bool present[COUNT_OF(members)];
    interval_list found = {0};
    for (int i = 0; i < 20000; i++) {
        size_t index = roll(COUNT_OF(members)), expected = 0, holding = 0;
        uint64_t start = roll(3000), end = start + 1 + roll(40);
        if ((present[index] = !present[index])) {
            members[index] = (struct interval){.start = start, .end = end, .tag = index};
            intervals_insert(&root, &members[index]);
        } else {
            intervals_remove(&root, &members[index]);
        }
        for (size_t other = 0; other < COUNT_OF(members); other++) {
            expected += present[other] && members[other].start < end && members[other].end > start;
            holding += present[other] && members[other].start <= end && members[other].end > end;
        }
        found.count = 0;
        intervals_overlapping(root, start, end, &found);
        assert_int_equal(found.count, expected);
        assert_true(intervals_are_consistent(root));
        assert_int_equal(intervals_holding(root, end) != NULL, holding > 0);
    }
    ARRAY_FREE(found);
}

TEST(range_map_agrees_with_a_plain_list) {
    enum { SLOT = 10 };
    static struct byte_range ranges[600];
    struct range_map map = {0};
    for (int i = 0; i < 20000; i++) {
        // It fills and empties in waves, so that leaves both split and go.
        size_t index = roll(COUNT_OF(ranges));
        if (ranges[index].end && roll(10) < (i / 4000 % 2 ? 10 : 1)) {
            range_map_remove(&map, &ranges[index]);
            ranges[index].end = 0;
        } else if (!ranges[index].end && i / 4000 % 2 == 0) {
            ranges[index] = (struct byte_range){index * SLOT + roll(4), (index + 1) * SLOT - roll(4)};
            range_map_insert(&map, &ranges[index]);
        }
        uint64_t start = roll(COUNT_OF(ranges) * SLOT), end = start + 1 + roll(30);
        const struct byte_range *first = NULL;
        for (size_t other = COUNT_OF(ranges); other-- > 0;)
            first = ranges[other].end > start && ranges[other].start < end ? &ranges[other] : first;
        assert_ptr_equal(range_map_first(&map, start, end), first);
        assert_true(range_map_is_consistent(&map));
    }
    range_map_free(&map);
}

TEST(key_map_agrees_with_a_plain_list) {
    static bool present[300];
    struct key_map map = {0};
    for (int i = 0; i < 20000; i++) {
        size_t index = roll(COUNT_OF(present));
        uint64_t key = hash_word(0, index / 3) + index % 3; // three have each home
        assert_ptr_equal(key_map_find(&map, key), present[index] ? &present[index] : NULL);
        if ((present[index] = !present[index]))
            *key_map_place(&map, key) = &present[index];
        else
            key_map_remove(&map, key);
        assert_true(key_map_is_consistent(&map));
    }
    key_map_free(&map);
}

TEST(control_characters_and_bad_utf8_are_escaped) {
    struct text text = {0};
    text_add_printable(&text, "caf\xc3\xa9 \033[2J\n\xff\xc2\x9b\xed\xa0\x80");
    assert_string_equal(text.chars, "caf\xc3\xa9 \\x1b[2J\\x0a\\xff\\xc2\\x9b\\xed\\xa0\\x80");
    free(text.chars);
}

static void assert_part(struct name_part part, const char *expected) {
    char *text = alloc_format("%.*s", part.length, part.start);
    assert_string_equal(text, expected);
    free(text);
}

TEST(names_split_into_their_parts) {
    static const char *const cases[][3] = {
        {"main", "main", "main"},
        {"void ns::scale<float, 3>(float*, int)", "ns::scale<float, 3>", "scale"},
        {"(anonymous namespace)::Pipe::run(void (*)(int)) const", "(anonymous namespace)::Pipe::run", "run"},
        {"main::{lambda(int)#1}::operator()(int) const", "main::{lambda(int)#1}::operator()", "operator()"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_part(name_qualified(cases[i][0]), cases[i][1]);
        assert_part(name_identifier(cases[i][0]), cases[i][2]);
    }
    struct name_part types[3];
    assert_int_equal(name_parameters("f(Pair<int, char>, void (*)(int, int), int const*)", types, 3), 3);
    assert_part(types[2], "int const*");
}

TEST(suppression_patterns_match_as_thread_sanitizers_do) {
    static const struct {
        const char *pattern;
        bool matches;
    } cases[] = {{"load", true},      {"^up", true},       {"^load", false},
                 {"chunk$", true},    {"load$", false},    {"^upload_chunk$", true},
                 {"up*chunk", true},  {"chunk*up", false}, {"^*_*$", true},
                 {"^upload$", false}, {"^u*k$", true},     {"k*k$", false}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(suppression_pattern_matches(cases[i].pattern, "upload_chunk"), cases[i].matches);
}

TEST(address_filter_finds_a_pointer_at_any_place_among_other_words) {
    static struct address_filter filter;
    const uint64_t start = 0x7f00ffe00000, end = 0x7f0100200000, other = 0x7f0300000000;
    const uint64_t pointers[] = {start, end - 1, other}, others[] = {0, start - 1, end, 0x7f01, other + 8, UINT64_MAX};
    uint64_t words[3 * FILTER_GROUP + 3];
    assert_int_equal(address_filter_next(&filter, pointers, 0, COUNT_OF(pointers)), COUNT_OF(pointers));
    address_filter_add(&filter, start, end);
    address_filter_add(&filter, other, other + 8);
    for (size_t round = 0; round < 2000; round++) {
        size_t at = roll(COUNT_OF(words)), from = roll(COUNT_OF(words));
        for (size_t i = 0; i < COUNT_OF(words); i++)
            words[i] = roll(8) ? 0 : others[roll(COUNT_OF(others))];
        words[at] = pointers[roll(COUNT_OF(pointers))];
        assert_int_equal(address_filter_next(&filter, words, from, COUNT_OF(words)), at < from ? COUNT_OF(words) : at);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(strided_overlap_agrees_with_comparing_every_byte),
        cmocka_unit_test(interleaved_tiles_of_a_huge_matrix_are_told_apart),
        cmocka_unit_test(region_past_the_address_space_is_refused),
        cmocka_unit_test(interval_set_agrees_with_a_plain_list),
        cmocka_unit_test(control_characters_and_bad_utf8_are_escaped),
        cmocka_unit_test(names_split_into_their_parts),
        cmocka_unit_test(suppression_patterns_match_as_thread_sanitizers_do),
        cmocka_unit_test(address_filter_finds_a_pointer_at_any_place_among_other_words),
        cmocka_unit_test(range_map_agrees_with_a_plain_list),
        cmocka_unit_test(key_map_agrees_with_a_plain_list),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
