// Backings, their mappings, and allocations that nest.
#include "support/verdict.h"

#define RACE "error stream-race"

enum { PAGE = 4096 };

static void assert_memory_says(const char *text) {
    if (!strstr(analysis.findings.table->memory, text))
        fail_msg("'%s' lacks '%s'", analysis.findings.table->memory, text);
}

static uint64_t roll(uint64_t sides) {
    static uint64_t state;
    state = hash_word(state, 1);
    return (state >> 33) % sides;
}

TEST(two_mappings_of_one_memory_meet_at_the_same_offset) {
    for (uint64_t handle = 7; handle <= 8; handle++) {
        for (uint64_t offset = 0; offset <= BYTES; offset += BYTES) {
            begin();
            uint64_t first = place(MEMORY_VIRTUAL, 0x100000, PAGE, 7);
            uint64_t second = place(MEMORY_VIRTUAL, 0x900000, PAGE, handle);
            AT(writes(one, first + BYTES, BYTES));
            AT(reads(other, second + offset, BYTES));
            EXPECT(handle == 7 && offset == BYTES ? RACE : "");
            assert_int_equal(coverage_blind_total(&analysis.coverage), 0);
            if (analysis.findings.table)
                assert_memory_says("bytes 256..511 of 4 KiB of virtual memory");
        }
    }
}

TEST(ring_buffer_that_is_mapped_twice_in_a_row_wraps_around) {
    for (uint64_t offset = 4; offset <= 8; offset += 4) {
        begin();
        uint64_t ring = place(MEMORY_VIRTUAL, 0x100000, PAGE, 7);
        place(MEMORY_VIRTUAL, ring + PAGE, PAGE, 7);
        AT(writes(one, ring + PAGE - 8, 16));
        AT(reads(other, ring + offset, 4));
        EXPECT(offset < 8 ? RACE : "");
    }
}

TEST(access_that_runs_past_a_short_mapping_does_not_meet_the_rest_of_its_backing) {
    begin();
    uint64_t whole = place(MEMORY_VIRTUAL, 0x100000, 2 * PAGE, 7), part = place(MEMORY_VIRTUAL, 0x900000, PAGE, 7);
    place(MEMORY_VIRTUAL, part + PAGE, PAGE, 8);
    AT(writes(one, part + PAGE - 8, 16));
    AT(reads(other, whole + PAGE, 8));
    EXPECT("");
}

TEST(unmapping_concerns_only_the_accesses_through_that_mapping) {
    begin();
    uint64_t first = place(MEMORY_VIRTUAL, 0x100000, PAGE, 7), second = place(MEMORY_VIRTUAL, 0x900000, PAGE, 7);
    AT(writes(one, first, BYTES));
    take_away(MEMORY_VIRTUAL, second, PAGE);
    AT(reads(other, first, BYTES));
    EXPECT(RACE);
}

TEST(device_address_of_host_memory_is_the_same_allocation_and_ends_with_it) {
    for (int freed = 0; freed <= 1; freed++) {
        begin();
        uint64_t host = place(MEMORY_REGISTERED, 0x100000, PAGE, 0);
        uint64_t alias = place(MEMORY_ALIAS, 0x900010, 0, host + 0x10) - 0x10;
        if (freed) {
            take_away(MEMORY_REGISTERED, host, 0);
            place(MEMORY_REGISTERED, host, PAGE, 0);
        }
        AT(writes(one, alias, BYTES));
        AT(host_touches(ACCESS_READ, host + 1, 1, 0));
        EXPECT(freed ? "" : "error host-race");
    }
}

TEST(block_nests_in_its_segment_and_names_the_bytes) {
    begin();
    uint64_t segment = new_memory(MEMORY_DEVICE, 4 * PAGE);
    AT(writes(one, segment, 4 * PAGE));
    uint64_t arena = place(MEMORY_BLOCK, segment + PAGE, 2 * PAGE, 0), block = place(MEMORY_BLOCK, arena + 512, 512, 0);
    AT(reads(other, block + 8, 8));
    EXPECT(RACE);
    assert_memory_says("bytes 8..15 of 512 bytes of a pool's memory");
}

TEST(block_may_be_given_back_while_it_is_in_use_and_its_next_owner_meets_that_use) {
    for (int same_stream = 0; same_stream <= 1; same_stream++) {
        begin();
        uint64_t segment = new_memory(MEMORY_DEVICE, PAGE);
        AT(reads(one, place(MEMORY_BLOCK, segment, 512, 0), 512));
        take_away(MEMORY_BLOCK, segment, 0);
        AT(writes(same_stream ? one : other, place(MEMORY_BLOCK, segment + BYTES, 1024, 0), 1024));
        EXPECT(same_stream ? "" : RACE);
    }
}

TEST(block_may_lie_across_two_mappings) {
    begin();
    uint64_t start = place(MEMORY_VIRTUAL, 0x100000, PAGE, 7);
    place(MEMORY_VIRTUAL, start + PAGE, PAGE, 8);
    uint64_t block = place(MEMORY_BLOCK, start + PAGE - 512, 1024, 0);
    AT(writes(one, block, 1024));
    AT(reads(other, block + 1000, 8));
    EXPECT(RACE);
    assert_memory_says("bytes 1000..1007 of 1 KiB of a pool's memory");
}

// Whatever is allocated, mapped, nested and freed, in whatever order.
TEST(address_space_and_history_keep_their_invariants) {
    static const enum memory_kind kinds[] = {MEMORY_DEVICE, MEMORY_PINNED, MEMORY_VIRTUAL, MEMORY_VIRTUAL,
                                             MEMORY_ALIAS,  MEMORY_BLOCK,  MEMORY_BLOCK,   MEMORY_BLOCK};
    size_t findings = 0;
    for (int round = 0; round < 200; round++) {
        begin();
        for (int step = 0; step < 200; step++) {
            enum memory_kind kind = kinds[roll(COUNT_OF(kinds))];
            uint64_t address = 0x100000 + 16 * roll(64), size = 16 << roll(kind == MEMORY_BLOCK ? 3 : 5);
            uint64_t choice = roll(8), stream = roll(2) ? one : other;
            script.line = 1 + (unsigned)roll(8);
            if (choice < 3)
                place(kind, address, size, kind == MEMORY_ALIAS ? 0x100000 + roll(1024) : 1 + roll(3));
            else if (choice == 3)
                take_away(kind, address, kind == MEMORY_VIRTUAL ? size : 0);
            else if (choice == 4)
                value(RECORD_VALUE_WRITE, stream, address, roll(3));
            else if (choice < 7)
                writes(stream, address + roll(16), size);
            else
                host_waits(WAIT_STREAM, stream, 0);
            assert_true(analysis_is_consistent(&analysis));
        }
        findings += HASH_COUNT(analysis.findings.table);
    }
    assert_true(findings > 200);
}

TEST(launch_that_is_repeated_goes_to_whatever_has_its_address_now) {
    begin();
    uint32_t kernel = new_kernel("fill", FILL_PTX);
    uint64_t next = script.next_address;
    for (int turn = 0; turn < 3; turn++)
        AT(launch(one, kernel, next, 0));
    SYNCHRONISE(one);
    assert_int_equal(new_memory(MEMORY_DEVICE, BYTES), next);
    AT(launch(one, kernel, next, 0));
    AT(reads(other, next, BYTES));
    EXPECT("error stream-race");
}

TEST(following_the_latest_use_of_a_buffer_is_not_following_one_that_ran_beside_it) {
    begin();
    AT(reads(one, buffer, BYTES));
    AT(reads(other, buffer, BYTES));
    AT(writes(other, buffer, BYTES));
    EXPECT("error stream-race");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_mappings_of_one_memory_meet_at_the_same_offset),
        cmocka_unit_test(ring_buffer_that_is_mapped_twice_in_a_row_wraps_around),
        cmocka_unit_test(access_that_runs_past_a_short_mapping_does_not_meet_the_rest_of_its_backing),
        cmocka_unit_test(unmapping_concerns_only_the_accesses_through_that_mapping),
        cmocka_unit_test(device_address_of_host_memory_is_the_same_allocation_and_ends_with_it),
        cmocka_unit_test(block_nests_in_its_segment_and_names_the_bytes),
        cmocka_unit_test(block_may_be_given_back_while_it_is_in_use_and_its_next_owner_meets_that_use),
        cmocka_unit_test(block_may_lie_across_two_mappings),
        cmocka_unit_test(address_space_and_history_keep_their_invariants),
        cmocka_unit_test(launch_that_is_repeated_goes_to_whatever_has_its_address_now),
        cmocka_unit_test(following_the_latest_use_of_a_buffer_is_not_following_one_that_ran_beside_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
