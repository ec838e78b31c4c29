// Polls that a library or a pool makes for its own ends, and waits that come before their record.
#include "support/verdict.h"

#define RACE "error stream-race"
#define BY(caller, call) (script.module = (caller), AT(call), script.module = NULL)

static const char BLAS[] = "libcublas.so.13", PINNED_POOL[] = "pinned_memory.cpython-312.so";

static void poll_first_stream(const char *caller) {
    uint64_t event = new_event();
    RECORD(event, one);
    BY(caller, host_waits(WAIT_EVENT, event, WAIT_QUERY));
}

TEST(only_the_programs_own_poll_orders_two_uses_of_a_live_buffer) {
    const char *const callers[] = {NULL, "libstarpu-1.4.so", BLAS, PINNED_POOL};
    for (size_t i = 0; i < COUNT_OF(callers); i++) {
        begin();
        AT(writes(one, buffer, BYTES));
        poll_first_stream(callers[i]);
        AT(reads(other, buffer, BYTES));
        EXPECT(i < 2 ? "" : RACE);
    }
}

TEST(a_librarys_blocking_wait_counts) {
    begin();
    AT(writes(one, buffer, BYTES));
    BY(BLAS, host_waits(WAIT_STREAM, one, 0));
    AT(reads(other, buffer, BYTES));
    EXPECT("");
}

TEST(a_librarys_poll_orders_its_own_memory_as_far_as_it_saw) {
    for (int written_after = 0; written_after <= 1; written_after++) {
        begin();
        uint64_t own;
        BY(BLAS, own = new_memory(MEMORY_DEVICE, BYTES));
        AT(writes(one, own, BYTES));
        poll_first_stream(BLAS);
        if (written_after)
            AT(writes(one, own, BYTES));
        AT(writes(other, own, BYTES));
        EXPECT(written_after ? RACE : "");
    }
}

TEST(a_pools_poll_orders_a_blocks_passing_to_its_next_owner) {
    for (int variant = 0; variant < 4; variant++) {
        bool by_pool = variant & 1, changes_hands = variant & 2;
        begin();
        AT(reads(one, place(MEMORY_BLOCK, buffer, BYTES, 0), BYTES));
        if (changes_hands)
            AT(take_away(MEMORY_BLOCK, buffer, 0));
        poll_first_stream(by_pool ? PINNED_POOL : BLAS);
        if (changes_hands)
            AT(place(MEMORY_BLOCK, buffer, BYTES, 0));
        AT(writes(other, buffer, BYTES));
        EXPECT(by_pool && changes_hands ? "" : RACE);
    }
}

TEST(and_any_reuse_in_a_pool_whose_blocks_are_not_seen) {
    begin();
    uint64_t pinned;
    BY(PINNED_POOL, pinned = new_memory(MEMORY_PINNED, BYTES));
    AT(reads(one, pinned, BYTES));
    poll_first_stream(PINNED_POOL);
    AT(host_touches(ACCESS_WRITE, pinned, BYTES, 0));
    EXPECT("");
}

TEST(a_first_turns_wait_is_not_blamed_if_its_stream_offers_the_writer_an_event) {
    for (int offers = 0; offers <= 1; offers++) {
        begin();
        uint64_t refilled = new_event(), used = new_event();
        WAIT(one, refilled);
        AT(reads(one, buffer, BYTES));
        if (offers)
            RECORD(used, one);
        AT(writes(other, buffer, BYTES));
        RECORD(refilled, other);
        EXPECT(offers ? RACE : "error unrecorded-event");
    }
}

TEST(a_wait_in_a_third_stream_is_drawn_under_neither_side) {
    begin();
    uint64_t third = new_stream(STREAM_NON_BLOCKING), ready = new_event(), relayed = new_event();
    WAIT(third, ready);
    RECORD(relayed, third);
    WAIT(one, relayed);
    AT(reads(one, buffer, BYTES));
    AT(writes(other, buffer, BYTES));
    RECORD(ready, other);
    EXPECT("error unrecorded-event");
    assert_int_not_equal(first_finding()->diagram.count, 0);
    ARRAY_EACH (line, first_finding()->diagram)
        assert_null(strstr(*line, "waits for event"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_programs_own_poll_orders_two_uses_of_a_live_buffer),
        cmocka_unit_test(a_librarys_blocking_wait_counts),
        cmocka_unit_test(a_librarys_poll_orders_its_own_memory_as_far_as_it_saw),
        cmocka_unit_test(a_pools_poll_orders_a_blocks_passing_to_its_next_owner),
        cmocka_unit_test(and_any_reuse_in_a_pool_whose_blocks_are_not_seen),
        cmocka_unit_test(a_first_turns_wait_is_not_blamed_if_its_stream_offers_the_writer_an_event),
        cmocka_unit_test(a_wait_in_a_third_stream_is_drawn_under_neither_side),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
