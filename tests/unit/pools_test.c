// Blocks that change hands under queued work and under graphs.
#include "support/twins.h"

enum { SEGMENT = 4096, CAPTURE = 1 };

static uint64_t ordinary, private;

static void begin_with_segments(void) {
    script.module = NULL;
    begin();
    ordinary = new_memory(MEMORY_DEVICE, SEGMENT);
    private = new_memory(MEMORY_DEVICE, SEGMENT);
}

static uint64_t take_with(uint64_t address, uint64_t size, uint32_t flags) {
    script_send(RECORD_ALLOC, &(struct memory_record){.call = script_call(flags), 0, address, size, 0, MEMORY_BLOCK},
                NULL, 0);
    return address;
}

#define TAKE(address) AT(take_with(address, BYTES, BLOCK_OF_POOL_FOR_GRAPHS))
#define GIVE_BACK(address) AT(take_away(MEMORY_BLOCK, address, 0))
#define BEGIN_CAPTURE() AT(script_handle(RECORD_CAPTURE_BEGIN, CAPTURE, 0))
#define END_CAPTURE() AT(script_handle(RECORD_CAPTURE_END, CAPTURE, 0))
#define STALE "error graph-stale-memory"

// It writes a temporary at the start of the private segment.
static uint64_t graph_with_temporary(void) {
    BEGIN_CAPTURE();
    TAKE(private);
    uint64_t node = NODE(writes(0, private, BYTES));
    GIVE_BACK(private);
    END_CAPTURE();
    return graph_of(node);
}

TEST(a_race_across_a_change_of_owner_names_the_free_and_the_next_allocation) {
    begin_with_segments();
    TAKE(ordinary);
    AT(reads(other, ordinary, BYTES));
    unsigned freed = (GIVE_BACK(ordinary), script.line);
    TAKE(ordinary);
    AT(writes(one, ordinary, BYTES));
    EXPECT("error stream-race");
    char *why =
        alloc_format("freed at line %u while stream 2 still read it, and given out again at line %u", freed, freed + 1);
    char *memory = alloc_format("256 bytes of a pool's memory allocated at app.cu:%u", freed + 1);
    assert_says(first_finding()->why, why);
    assert_says(first_finding()->memory, memory);
    assert_null(strstr(first_finding()->fix, "record_stream"));
    free(why);
    free(memory);
}

TEST(the_fix_is_in_the_words_of_the_package_that_made_the_calls) {
    static const char *const fixes[][2] = {{"libtorch_python.so", "x.record_stream(s)"},
                                           {"libtorch_python.so", "t.wait_stream(s)"},
                                           {"function.cpython-312.so", "t.wait_event(s.record())"},
                                           {"app", "record an event"}};
    for (size_t i = 0; i < COUNT_OF(fixes); i++) {
        begin_with_segments();
        script.module = fixes[i][0];
        AT(reads(other, TAKE(ordinary), BYTES));
        GIVE_BACK(ordinary);
        AT(writes(one, TAKE(ordinary), BYTES));
        EXPECT("error stream-race");
        assert_says(first_finding()->fix, fixes[i][1]);
    }
}

TEST(a_block_that_is_freed_after_the_capture_is_stale_with_or_without_a_new_owner) {
    for (int step = 0; step <= 2; step++) {
        begin_with_segments();
        TAKE(ordinary);
        uint64_t exec = graph_of(NODE(reads(0, ordinary, BYTES)));
        if (step >= 1)
            GIVE_BACK(ordinary);
        if (step == 2)
            TAKE(ordinary);
        LAUNCH_GRAPH(exec, one);
        EXPECT(step ? STALE : "");
    }
}

TEST(an_arena_may_give_a_buffer_its_old_place_again) {
    begin_with_segments();
    uint64_t exec = 0;
    for (int frame = 0; frame < 3; frame++) {
        AT(take_with(ordinary, BYTES, 0));
        exec = exec ? exec : graph_of(NODE(reads(0, ordinary, BYTES)));
        LAUNCH_GRAPH(exec, one);
        GIVE_BACK(ordinary);
    }
    EXPECT("");
}

TEST(a_write_over_several_nested_blocks_mends_each) {
    begin_with_segments();
    AT(take_with(private, SEGMENT, 0));
    uint64_t exec = graph_with_temporary();
    AT(writes(one, TAKE(private), BYTES));
    LAUNCH_GRAPH(exec, one);
    AT(writes(one, private, 2 * BYTES));
    AT(reads(one, private, BYTES));
    EXPECT("");
}

TEST(a_loop_that_never_waits_does_not_fill_the_history_with_dead_blocks) {
    begin_with_segments();
    for (int i = 0; i < 250000; i++) {
        AT(reads(one, TAKE(ordinary), BYTES));
        AT(reads(one, ordinary, BYTES));
        GIVE_BACK(ordinary);
    }
    AT(writes(other, TAKE(ordinary), BYTES));
    EXPECT("error stream-race");
    assert_says(first_finding()->why, "this block was freed");
    assert_int_equal(blind_spots_saying("forgotten"), 0);
}

TEST(a_resized_block_lives_on) {
    begin_with_segments();
    TAKE(ordinary);
    uint64_t exec = graph_of(NODE(reads(0, ordinary, BYTES)));
    AT(take_with(ordinary, 2 * BYTES, BLOCK_RESIZED));
    LAUNCH_GRAPH(exec, one);
    AT(writes(other, ordinary + BYTES, BYTES));
    AT(reads(one, ordinary + BYTES, BYTES));
    EXPECT("error stream-race");
    assert_says(first_finding()->memory, "bytes 256..511 of 512 bytes");
}

TEST(an_input_that_is_kept_by_address_is_stale_only_once_it_has_a_new_owner) {
    for (int variant = 0; variant < 4; variant++) {
        bool freed_in_capture = variant & 1, has_new_owner = variant & 2;
        begin_with_segments();
        TAKE(ordinary);
        BEGIN_CAPTURE();
        uint64_t node = NODE(reads(0, ordinary, BYTES));
        if (freed_in_capture)
            GIVE_BACK(ordinary);
        END_CAPTURE();
        if (!freed_in_capture) {
            GIVE_BACK(ordinary);
            AT(writes(one, ordinary, BYTES));
        }
        if (has_new_owner)
            TAKE(ordinary);
        LAUNCH_GRAPH(graph_of(node), one);
        EXPECT(has_new_owner ? STALE : "");
    }
}

TEST(a_segment_that_served_a_capture_is_the_graphs_own_only_in_a_pool_that_keeps_such) {
    for (uint32_t flags = 0; flags <= BLOCK_OF_POOL_FOR_GRAPHS; flags++) {
        begin_with_segments();
        AT(take_with(private, BYTES, flags));
        BEGIN_CAPTURE();
        AT(take_with(private + BYTES, BYTES, flags));
        uint64_t node = NODE(reads(0, private, BYTES));
        END_CAPTURE();
        GIVE_BACK(private);
        LAUNCH_GRAPH(graph_of(node), one);
        EXPECT(flags ? "" : STALE);
    }
}

TEST(a_temporary_may_overwrite_a_live_block_unless_its_value_is_then_read) {
    enum { NO_VALUE, NOT_READ, REWRITTEN, READ_ELSEWHERE, READ };
    for (int variant = NO_VALUE; variant <= READ; variant++) {
        begin_with_segments();
        uint64_t exec = graph_with_temporary();
        AT(take_with(private, 2 * BYTES, BLOCK_OF_POOL_FOR_GRAPHS));
        if (variant != NO_VALUE)
            AT(writes(one, private, 2 * BYTES));
        LAUNCH_GRAPH(exec, one);
        if (variant == REWRITTEN)
            AT(writes(one, private, BYTES));
        if (variant != NOT_READ)
            AT(reads(one, private + (variant == READ_ELSEWHERE ? BYTES : 0), BYTES));
        EXPECT(variant == READ ? STALE : "");
    }
}

TEST(graphs_that_share_a_pool_may_replay_in_turn) {
    for (int in_turn = 0; in_turn <= 1; in_turn++) {
        begin_with_segments();
        uint64_t scratching = graph_with_temporary();
        BEGIN_CAPTURE();
        TAKE(private);
        uint64_t producing = graph_of(NODE(writes(0, private, BYTES)));
        END_CAPTURE();
        for (int round = 0; round < 3; round++) {
            LAUNCH_GRAPH(in_turn ? scratching : producing, one);
            LAUNCH_GRAPH(in_turn ? producing : scratching, one);
            AT(reads(one, private, BYTES));
        }
        EXPECT(in_turn ? "" : STALE);
    }
}

TEST(an_unordered_read_of_an_overwritten_block_is_just_a_race) {
    begin_with_segments();
    uint64_t exec = graph_with_temporary();
    AT(writes(one, TAKE(private), BYTES));
    SYNCHRONISE(one);
    LAUNCH_GRAPH(exec, one);
    AT(reads(other, private, BYTES));
    EXPECT("error stream-race");
}

TEST(machine_code_is_emulated_for_an_overwrite_although_nothing_races) {
    use_nvdisasm();
    for (form = FORM_PTX; form <= FORM_MACHINE_CODE; form++) {
        for (int writes_temporary = 0; writes_temporary <= 1; writes_temporary++) {
            begin_with_segments();
            uint32_t copy = new_twin("copy");
            BEGIN_CAPTURE();
            TAKE(private);
            uint64_t node =
                NODE(launch_twin(0, copy, writes_temporary ? private : buffer, writes_temporary ? buffer : private, 0));
            GIVE_BACK(private);
            END_CAPTURE();
            AT(launch_twin(one, copy, TAKE(private), buffer, 0));
            LAUNCH_GRAPH(graph_of(node), one);
            AT(launch_twin(one, copy, buffer, private, 0));
            EXPECT(writes_temporary ? STALE : "");
        }
    }
}

TEST(a_freed_block_that_a_kernel_is_handed_and_never_uses_is_no_fault) {
    use_nvdisasm();
    form = FORM_MACHINE_CODE;
    for (int is_used = 0; is_used <= 1; is_used++) {
        begin_with_segments();
        uint32_t kernel = new_twin(is_used ? "copy" : "fill");
        uint64_t exec = graph_of(NODE(launch_twin(0, kernel, buffer, TAKE(ordinary), 0)));
        GIVE_BACK(ordinary);
        LAUNCH_GRAPH(exec, one);
        EXPECT(is_used ? STALE : "");
    }
}

TEST(each_launch_over_a_pool_that_is_not_seen_is_a_blind_spot) {
    begin_with_segments();
    script.module = "memory.cpython-312.so";
    uint64_t pooled = AT(new_memory(MEMORY_DEVICE, SEGMENT));
    script.module = NULL;
    uint64_t unseen = graph_of(NODE(reads(0, pooled, BYTES))), plain = graph_of(NODE(reads(0, buffer, BYTES)));
    for (int i = 0; i < 2; i++) {
        LAUNCH_GRAPH(unseen, one);
        LAUNCH_GRAPH(plain, one);
    }
    EXPECT("");
    assert_int_equal(blind_spots_saying("whose frees are not seen: CuPy's"), 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_race_across_a_change_of_owner_names_the_free_and_the_next_allocation),
        cmocka_unit_test(the_fix_is_in_the_words_of_the_package_that_made_the_calls),
        cmocka_unit_test(a_block_that_is_freed_after_the_capture_is_stale_with_or_without_a_new_owner),
        cmocka_unit_test(an_arena_may_give_a_buffer_its_old_place_again),
        cmocka_unit_test(a_write_over_several_nested_blocks_mends_each),
        cmocka_unit_test(a_loop_that_never_waits_does_not_fill_the_history_with_dead_blocks),
        cmocka_unit_test(a_resized_block_lives_on),
        cmocka_unit_test(an_input_that_is_kept_by_address_is_stale_only_once_it_has_a_new_owner),
        cmocka_unit_test(a_segment_that_served_a_capture_is_the_graphs_own_only_in_a_pool_that_keeps_such),
        cmocka_unit_test(a_temporary_may_overwrite_a_live_block_unless_its_value_is_then_read),
        cmocka_unit_test(graphs_that_share_a_pool_may_replay_in_turn),
        cmocka_unit_test(an_unordered_read_of_an_overwritten_block_is_just_a_race),
        cmocka_unit_test(machine_code_is_emulated_for_an_overwrite_although_nothing_races),
        cmocka_unit_test(a_freed_block_that_a_kernel_is_handed_and_never_uses_is_no_fault),
        cmocka_unit_test(each_launch_over_a_pool_that_is_not_seen_is_a_blind_spot),
    };
    return cmocka_run_group_tests(tests, twins_open, twins_close);
}
