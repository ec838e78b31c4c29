// What the model makes of kernels that come as machine code: when it emulates them, and what it then finds.
#include "support/twins.h"
#include "trace/measured.h"

enum { PAGE = 4096 };

static void begin_emulating(void) {
    use_nvdisasm();
    begin();
}

static void begin_in(enum form chosen) {
    form = chosen;
    begin_emulating();
}

static void count_start(void *starts) {
    ++*(unsigned *)starts;
}

// The analysis is over before the stand-in is.
static unsigned starts_of_stand_in(const char *nvdisasm, void (*run)(void)) {
    char *usual = getenv(NVDISASM_VARIABLE) ? alloc_string(getenv(NVDISASM_VARIABLE)) : NULL;
    unsigned starts = 0;
    setenv(NVDISASM_VARIABLE, nvdisasm, true);
    struct disassembler *stand_in = disassembler_in_use = disassembler_create();
    disassembler_on_first_miss(stand_in, (struct disassembler_hook){count_start, &starts});
    form = FORM_MACHINE_CODE;
    begin();
    run();
    script_end();
    disassembler_free(stand_in);
    disassembler_in_use = analysis.disassembler = NULL;
    usual ? setenv(NVDISASM_VARIABLE, usual, true) : unsetenv(NVDISASM_VARIABLE);
    free(usual);
    return starts;
}

static uint64_t new_librarys_stream(void) {
    script.module = "libcudnn.so.9";
    uint64_t stream = AT(new_stream(STREAM_NON_BLOCKING));
    script.module = NULL;
    return stream;
}

static void keep_work_in_order(void) {
    uint64_t event = new_event(), own = new_memory(MEMORY_DEVICE, BYTES), library = new_librarys_stream();
    uint64_t pinned = new_memory(MEMORY_PINNED, BYTES), pooled = new_memory_in(one, BYTES);
    AT(writes(library, own, BYTES));
    LAUNCH(one, "copy", pooled, buffer);
    AT(writes(library, own, BYTES));
    AT(free_in(one, pooled));
    AT(host_touches(ACCESS_WRITE, pinned, 1, 0));
    RECORD(event, one);
    WAIT(other, event);
    LAUNCH(other, "copy", buffer, pinned);
    AT(reads(other, buffer, BYTES));
    AT(host_waits(WAIT_CONTEXT, script.context, WAIT_IN_PRACTICE));
    AT(free_memory(buffer));
}

TEST(ordered_work_starts_no_nvdisasm_and_leaves_no_blind_spot) {
    assert_int_equal(starts_of_stand_in("/bin/false", keep_work_in_order), 0);
    EXPECT("");
    assert_int_equal(analysis.coverage.kernels, 2);
    assert_int_equal(analysis.coverage.unknown_unordered, 0);
    assert_int_equal(coverage_blind_total(&analysis.coverage), 0);
}

static void race_two_fills(void) {
    LAUNCH(one, "fill", buffer, 0);
    LAUNCH(other, "fill", buffer, 0);
}

TEST(failing_nvdisasm_leaves_a_guess_and_blind_spots) {
    assert_int_equal(starts_of_stand_in("/bin/false", race_two_fills), 1);
    EXPECT("warning stream-race");
    assert_says(first_finding()->why, "its machine code was not emulated");
    assert_int_equal(blind_spots_saying("nvdisasm"), 2);
    assert_int_equal(analysis.coverage.unknown_unordered, 2);
}

TEST(no_nvdisasm_leaves_the_guess_of_a_kernel_without_code) {
    assert_int_equal(starts_of_stand_in("none", race_two_fills), 0);
    EXPECT("warning stream-race");
    assert_says(first_finding()->why, "no PTX shows");
    assert_int_equal(blind_spots_saying("no PTX"), 2);
    assert_int_equal(analysis.coverage.unknown_unordered, 2);
}

TEST(shared_bytes_are_an_error_that_names_its_evidence) {
    for (form = 0; form < FORM_NEITHER; form++) {
        begin_emulating();
        race_two_fills();
        EXPECT("error stream-race");
        assert_int_equal(analysis.coverage.kernels_known, 2);
        assert_int_equal(coverage_blind_total(&analysis.coverage), 0);
        ARRAY_EACH (citation, first_finding()->citations) {
            assert_string_equal(citation->evidence, form == FORM_PTX ? "ptx" : "sass");
            assert_int_equal(citation->kernel_line != 0, form != FORM_MACHINE_CODE);
        }
    }
}

TEST(two_reads_an_unused_pointer_and_disjoint_halves_are_no_race) {
    for (form = 0; form < FORM_NEITHER; form++) {
        begin_emulating();
        uint64_t halves = new_memory(MEMORY_DEVICE, 3 * (uint64_t)BYTES);
        LAUNCH(one, "copy", halves, buffer);
        LAUNCH(one, "fill", halves, halves + BYTES);
        LAUNCH(other, "copy", halves + BYTES, buffer);
        LAUNCH(other, "fill_next", halves + BYTES, buffer);
        EXPECT("");
        assert_int_equal(analysis.coverage.unknown_unordered, 0);
    }
}

TEST(race_that_only_a_blocking_call_prevents_is_a_note) {
    for (int kernel_first = 0; kernel_first < 2; kernel_first++) {
        for (form = 0; form < FORM_NEITHER; form++) {
            begin_emulating();
            kernel_first ? LAUNCH(one, "fill", buffer, 0) : AT(reads(one, buffer, BYTES));
            AT(host_waits(WAIT_CONTEXT, script.context, WAIT_IN_PRACTICE));
            kernel_first ? AT(reads(other, buffer, BYTES)) : LAUNCH(other, "fill", buffer, 0);
            EXPECT("note stream-race");
        }
    }
}

TEST(spin_that_is_found_late_shields_the_work_behind_it) {
    for (int frees = 0; frees < 2; frees++) {
        for (form = 0; form < FORM_NEITHER; form++) {
            begin_emulating();
            uint64_t flag = new_memory(MEMORY_DEVICE, sizeof(int)), data = new_memory_in(one, BYTES);
            SYNCHRONISE(one);
            LAUNCH(one, "await_flag", flag, 0);
            frees ? AT(free_in(one, data)) : AT(reads(one, data, BYTES));
            AT(writes(other, data, BYTES));
            LAUNCH(other, "raise_flag", flag, 0);
            assert_null(strstr(verdict(), "error"));
            assert_says(verdict(), frees ? "warning use-after-free" : "warning stream-race");
        }
    }
}

TEST(spin_for_the_host_shields_a_free_from_an_allocation_that_is_not_behind_it) {
    for (int spin_is_over = 0; spin_is_over < 2; spin_is_over++) {
        for (form = 0; form < FORM_NEITHER; form++) {
            begin_emulating();
            LAUNCH(one, "await_flag", new_memory(MEMORY_PINNED, sizeof(int)), 0);
            if (spin_is_over)
                AT(host_waits(WAIT_CONTEXT, script.context, WAIT_IN_PRACTICE));
            uint64_t pooled = AT(new_memory_in(other, BYTES));
            AT(free_in(one, pooled));
            EXPECT(spin_is_over ? "error use-before-alloc" : "warning use-before-alloc");
        }
    }
}

TEST(spin_does_not_shield_the_work_before_it) {
    for (form = 0; form < FORM_NEITHER; form++) {
        begin_emulating();
        uint64_t flag = new_memory(MEMORY_DEVICE, sizeof(int));
        LAUNCH(one, "fill", buffer, 0);
        LAUNCH(one, "await_flag", flag, 0);
        AT(writes(other, buffer, BYTES));
        EXPECT("error stream-race");
    }
}

TEST(kernel_that_cannot_signal_excuses_no_race_behind_a_foreign_wait) {
    for (form = 0; form < FORM_NEITHER; form++) {
        begin_emulating();
        LAUNCH(one, "fill", buffer, 0);
        AT(script_handle(RECORD_FOREIGN_WAIT, other, 0));
        SYNCHRONISE(other);
        AT(reads(other, buffer, BYTES));
        EXPECT("error stream-race");
    }
}

TEST(late_launch_keeps_the_block_that_it_was_given) {
    for (form = 0; form < FORM_NEITHER; form++) {
        begin_emulating();
        uint64_t segment = new_memory(MEMORY_DEVICE, PAGE);
        LAUNCH(one, "fill", AT(place(MEMORY_BLOCK, segment + 1024, 512, 0)), 0);
        take_away(MEMORY_BLOCK, segment + 1024, 0);
        AT(writes(other, AT(place(MEMORY_BLOCK, segment, 2048, 0)), 2048));
        EXPECT("error stream-race");
    }
}

TEST(late_suspect_is_its_own_block_and_not_the_next_owners) {
    for (int meets = 0; meets < 2; meets++) {
        for (form = 0; form < FORM_NEITHER; form++) {
            begin_emulating();
            uint64_t segment = new_memory(MEMORY_DEVICE, PAGE);
            LAUNCH(one, "scatter", place(MEMORY_BLOCK, segment + 1024, 512, 0), buffer);
            take_away(MEMORY_BLOCK, segment + 1024, 0);
            place(MEMORY_BLOCK, segment, 2048, 0);
            AT(writes(other, segment + (meets ? 1500 : 0), 4));
            EXPECT(meets ? "warning stream-race" : "");
        }
    }
}

TEST(late_launch_does_not_touch_what_came_to_lie_at_its_address) {
    static const enum memory_kind kinds[] = {MEMORY_DEVICE, MEMORY_PINNED};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        for (form = 0; form < FORM_NEITHER; form++) {
            begin_emulating();
            uint64_t address = new_memory(kinds[i], BYTES);
            LAUNCH(one, "fill", address, 0);
            AT(host_waits(WAIT_CONTEXT, script.context, WAIT_IN_PRACTICE));
            take_away(kinds[i], address, 0);
            AT(writes(other, kinds[i] == MEMORY_DEVICE ? place(MEMORY_DEVICE, address, BYTES, 0) : address, BYTES));
            EXPECT("");
        }
    }
}

TEST(host_races_only_with_the_bytes_that_the_kernel_writes) {
    for (uint64_t offset = BYTES - 1; offset <= BYTES; offset++) {
        for (form = 0; form < FORM_NEITHER; form++) {
            begin_emulating();
            uint64_t pinned = new_memory(MEMORY_PINNED, PAGE);
            LAUNCH(one, "fill", pinned, 0);
            AT(host_touches(ACCESS_READ, pinned + offset, 1, 0));
            EXPECT(offset < BYTES ? "error host-race" : "");
        }
    }
}

TEST(flag_for_the_host_may_have_told_it_of_earlier_work) {
    for (int on_device = 0; on_device < 2; on_device++) {
        for (form = 0; form < FORM_NEITHER; form++) {
            begin_emulating();
            uint64_t flag = new_memory(MEMORY_PINNED, sizeof(int));
            uint64_t result = on_device ? buffer : new_memory(MEMORY_PINNED, BYTES);
            AT(writes(one, result, BYTES));
            LAUNCH(one, "raise_flag", flag, 0);
            AT(host_touches(ACCESS_READ, result, 1, 0));
            AT(host_touches(ACCESS_READ, flag, 1, 0));
            EXPECT("warning host-race");
        }
    }
}

TEST(stream_ordered_free_must_follow_only_a_real_use) {
    for (int uses = 0; uses < 2; uses++) {
        for (form = 0; form < FORM_NEITHER; form++) {
            begin_emulating();
            uint64_t pooled = new_memory_in(one, BYTES);
            SYNCHRONISE(one);
            LAUNCH(one, "fill", uses ? pooled : buffer, pooled);
            AT(free_in(other, pooled));
            EXPECT(uses ? "error use-after-free" : "");
        }
    }
}

TEST(use_after_a_free_is_found_on_one_stream) {
    for (int pooled = 0; pooled < 2; pooled++) {
        for (form = 0; form < FORM_NEITHER; form++) {
            begin_emulating();
            uint64_t freed = pooled ? new_memory_in(one, BYTES) : new_memory(MEMORY_DEVICE, BYTES);
            pooled ? AT(free_in(one, freed)) : AT(free_memory(freed));
            LAUNCH(one, "fill", buffer, freed);
            LAUNCH(one, "fill", freed, buffer);
            EXPECT("error use-after-free");
        }
    }
}

TEST(use_before_its_allocation_is_found) {
    for (form = 0; form < FORM_NEITHER; form++) {
        begin_emulating();
        uint64_t pooled = AT(new_memory_in(other, BYTES));
        LAUNCH(one, "fill", pooled, 0);
        EXPECT("error use-before-alloc");
    }
}

TEST(unmapping_must_follow_a_kernel_that_runs_on_into_the_mapping) {
    for (form = 0; form < FORM_NEITHER; form++) {
        begin_emulating();
        uint64_t first = new_memory(MEMORY_VIRTUAL, BYTES), second = new_memory(MEMORY_VIRTUAL, BYTES);
        LAUNCH(one, "fill_next", first, 0);
        AT(take_away(MEMORY_VIRTUAL, second, BYTES));
        EXPECT("error use-after-free");
    }
}

static uint64_t graph_of_fill(uint64_t first, uint64_t second, uint32_t node_flags) {
    uint32_t kernel = new_twin("fill");
    begin_node();
    AT(launch_twin(0, kernel, first, second, 0));
    struct shape_item node = {end_node(), node_flags, SHAPE_NODE};
    script_send(RECORD_EXEC, &(struct exec_record){.call = script_call(0), .exec = ++script.next_handle, .count = 1},
                &node, sizeof node);
    return script.next_handle;
}

TEST(graphs_stale_memory_is_proved_or_disproved) {
    static const enum memory_kind kinds[] = {MEMORY_DEVICE, MEMORY_PINNED};
    for (size_t i = 0; i < 2 * COUNT_OF(kinds); i++) {
        for (form = 0; form < FORM_NEITHER; form++) {
            begin_emulating();
            bool uses = i % 2;
            uint64_t freed = new_memory(kinds[i / 2], BYTES), exec = graph_of_fill(uses ? freed : buffer, freed, 0);
            AT(take_away(kinds[i / 2], freed, 0));
            LAUNCH_GRAPH(exec, one);
            EXPECT(uses ? "error graph-stale-memory" : "");
        }
    }
}

TEST(conditional_node_is_only_a_guess_early_or_late) {
    for (int late = 0; late < 2; late++) {
        for (form = 0; form < FORM_NEITHER; form++) {
            begin_emulating();
            uint64_t exec = graph_of_fill(buffer, 0, NODE_CONDITIONAL);
            late ? LAUNCH_GRAPH(exec, one) : AT(reads(other, buffer, BYTES));
            late ? AT(reads(other, buffer, BYTES)) : LAUNCH_GRAPH(exec, one);
            EXPECT("warning stream-race");
        }
    }
}

TEST(dependent_launch_needs_its_wait) {
    for (int waits = 0; waits < 2; waits++) {
        for (form = 0; form < FORM_NEITHER; form++) {
            begin_emulating();
            uint64_t out = new_memory(MEMORY_DEVICE, BYTES);
            LAUNCH(one, "fill", buffer, 0);
            AT(launch_twin(one, new_twin(waits ? "copy_after_wait" : "copy"), out, buffer, LAUNCH_PROGRAMMATIC));
            EXPECT(waits ? "" : "error stream-race");
        }
    }
}

static uint64_t look_up_variable(const char *name, enum memory_kind kind) {
    uint64_t address = (script.next_address += BYTES) - BYTES;
    script_send(RECORD_VARIABLE,
                &(struct variable_record){.address = address, BYTES, script.context, TWINS_IMAGE, kind}, name,
                strlen(name) + 1);
    return address;
}

TEST(variables_race_with_copies_to_their_symbols) {
    for (form = 0; form < FORM_NEITHER; form++) {
        begin_emulating();
        LAUNCH(one, "read_gains", buffer, 0);
        LAUNCH(one, "write_totals", 0, 0);
        uint64_t gains = look_up_variable("gains", MEMORY_DEVICE);
        AT(reads(other, gains, BYTES));
        AT(writes(other, gains, BYTES));
        AT(reads(other, look_up_variable("totals", MEMORY_DEVICE), BYTES));
        EXPECT("error stream-race, error stream-race");
        assert_says(first_finding()->memory, "the variable gains");
    }
}

TEST(managed_variable_races_with_the_host) {
    for (form = 0; form < FORM_NEITHER; form++) {
        begin_emulating();
        uint64_t totals = look_up_variable("totals", MEMORY_MANAGED);
        LAUNCH(one, "write_totals", 0, 0);
        AT(host_touches(ACCESS_READ, totals, 1, 0));
        EXPECT("error host-race");
    }
}

// Its block lies across two mappings, as in an expandable segment.
TEST(pointer_into_a_block_makes_all_of_it_suspect_and_no_more) {
    static const int64_t offsets[] = {-513, -512, 511, 512};
    for (size_t i = 0; i < COUNT_OF(offsets); i++) {
        for (enum form chosen = FORM_PTX; chosen <= FORM_NEITHER; chosen++) {
            begin_in(chosen);
            uint64_t seam = new_memory(MEMORY_VIRTUAL, PAGE) + PAGE;
            new_memory(MEMORY_VIRTUAL, PAGE);
            LAUNCH(one, "scatter", place(MEMORY_BLOCK, seam - 512, 1024, 0) + BYTES, buffer);
            AT(reads(other, seam + (uint64_t)offsets[i], 1));
            bool is_inside = offsets[i] >= -512 && offsets[i] < 512;
            EXPECT(is_inside ? "warning stream-race" : "");
            if (!is_inside)
                continue;
            assert_says(first_finding()->why, "a pointer into this block");
            assert_int_equal(strstr(first_finding()->why, "no PTX shows") != NULL, form == FORM_NEITHER);
        }
    }
}

TEST(librarys_stream_still_races_on_memory_that_it_shares) {
    for (int late = 0; late < 2; late++) {
        for (form = 0; form < FORM_NEITHER; form++) {
            begin_emulating();
            uint64_t library = new_librarys_stream();
            late ? LAUNCH(one, "fill", buffer, 0) : AT(writes(library, buffer, BYTES));
            late ? AT(writes(library, buffer, BYTES)) : LAUNCH(one, "fill", buffer, 0);
            EXPECT("error stream-race");
        }
    }
}

TEST(launch_past_the_runs_budget_is_a_blind_spot_until_time_has_paid) {
    enum { ROUNDS = 1 << 20, LAUNCHES_MAX = 200 };
    begin_in(FORM_MACHINE_CODE);
    uint64_t elsewhere = new_memory(MEMORY_DEVICE, BYTES);
    uint32_t wander = new_twin("wander");
    AT(writes(other, elsewhere, BYTES));
    for (uint64_t i = 0; i < LAUNCHES_MAX && !blind_spots_saying("the run's budget"); i++)
        AT(launch_twin(one, wander, buffer, ROUNDS + i, 0));
    LAUNCH(one, "fill", elsewhere, 0);
    script.time += UINT64_C(10000000000);
    LAUNCH(one, "fill", elsewhere, 0);
    EXPECT("warning stream-race, error stream-race");
    assert_int_equal(blind_spots_saying("the run's budget"), 2);
}

TEST(launches_that_there_was_no_room_to_defer_are_a_blind_spot_once_work_comes_beside) {
    enum { MANY = 150000 };
    for (int of_copies = 0; of_copies < 2; of_copies++) {
        begin_in(FORM_MACHINE_CODE);
        uint32_t fill = new_twin("fill");
        for (unsigned i = 0; i < MANY; i++)
            i &&of_copies ? AT(writes(one, buffer, BYTES)) : AT(launch_twin(one, fill, buffer, 0, 0));
        assert_int_equal(coverage_blind_total(&analysis.coverage), 0);
        AT(reads(other, buffer, BYTES));
        assert_true(analysis_is_consistent(&analysis));
        assert_says(verdict(), "error stream-race");
        uint64_t dropped = blind_spots_saying("too many launches");
        assert_true(dropped > 0);
        assert_int_equal(dropped + analysis.coverage.kernels_known, analysis.coverage.kernels);
    }
}

TEST(incomplete_measurement_is_joined_with_emulation) {
    for (int reads_it = 0; reads_it < 2; reads_it++) {
        begin_in(FORM_MACHINE_CODE);
        uint64_t out = new_memory(MEMORY_DEVICE, PAGE);
        AT(launch_twin(one, new_twin("scatter"), out, buffer, LAUNCH_ACCESSES_FOLLOW));
        uint64_t began = script.time;
        struct operand_item seen = operand(ACCESS_WRITE, MEMORY_DEVICE, out + 1024, 4);
        script_send(
            RECORD_ACCESSES,
            &(struct accesses_record){.call = script_call(ACCESSES_TABLE_FULL), .launch_began = began, .count = 1},
            &seen, sizeof seen);
        reads_it ? AT(reads(other, buffer, BYTES)) : AT(writes(other, buffer, BYTES));
        AT(reads(other, out + 1024, 4));
        EXPECT(reads_it ? "error stream-race" : "error stream-race, error stream-race");
    }
}

TEST(confirm_questions_only_kernels_that_emulation_left_unsettled) {
    use_nvdisasm();
    form = FORM_MACHINE_CODE;
    begin_with((struct check_options){0}, RUN_CONFIRMS);
    uint64_t out = new_memory(MEMORY_DEVICE, BYTES);
    LAUNCH(one, "wander", out, 1);
    SYNCHRONISE(one);
    LAUNCH(one, "scatter", out, buffer);
    LAUNCH(one, "fill", buffer, 0);
    LAUNCH(other, "read_gains", buffer, 0);
    assert_int_equal(confirmation_kernels(&analysis.run.confirmation).count, 0);
    AT(reads(other, out, BYTES));
    string_list kernels = confirmation_kernels(&analysis.run.confirmation);
    assert_int_equal(kernels.count, 1);
    assert_string_equal(kernels.items[0], "scatter");
    ARRAY_FREE(kernels);
}

TEST(damaged_machine_code_leaves_a_guess_and_a_blind_spot) {
    const struct twin *twin = twin_named("fill");
    for (size_t size = 0; size < twin->size; size += 7) {
        begin_in(FORM_NEITHER);
        uint32_t fill = new_twin("fill");
        send_machine_code(fill, twin->packed, size);
        AT(launch_twin(one, fill, buffer, 0, 0));
        AT(reads(other, buffer, BYTES));
        EXPECT("warning stream-race");
        assert_int_equal(blind_spots_saying("damaged"), 1);
    }
}

TEST(machine_code_that_nothing_called_for_is_ignored) {
    const struct twin *twin = twin_named("fill_next");
    for (form = 0; form < FORM_NEITHER; form++) {
        begin_emulating();
        uint32_t fill = new_twin("fill");
        send_machine_code(fill, twin->packed, twin->size);
        send_machine_code(fill + 1, twin->packed, twin->size);
        AT(launch_twin(one, fill, buffer, 0, 0));
        AT(launch_twin(other, fill + 1, buffer, 0, 0));
        AT(reads(other, buffer, BYTES));
        EXPECT("error stream-race");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ordered_work_starts_no_nvdisasm_and_leaves_no_blind_spot),
        cmocka_unit_test(failing_nvdisasm_leaves_a_guess_and_blind_spots),
        cmocka_unit_test(no_nvdisasm_leaves_the_guess_of_a_kernel_without_code),
        cmocka_unit_test(shared_bytes_are_an_error_that_names_its_evidence),
        cmocka_unit_test(two_reads_an_unused_pointer_and_disjoint_halves_are_no_race),
        cmocka_unit_test(race_that_only_a_blocking_call_prevents_is_a_note),
        cmocka_unit_test(spin_that_is_found_late_shields_the_work_behind_it),
        cmocka_unit_test(spin_for_the_host_shields_a_free_from_an_allocation_that_is_not_behind_it),
        cmocka_unit_test(spin_does_not_shield_the_work_before_it),
        cmocka_unit_test(kernel_that_cannot_signal_excuses_no_race_behind_a_foreign_wait),
        cmocka_unit_test(late_launch_keeps_the_block_that_it_was_given),
        cmocka_unit_test(late_suspect_is_its_own_block_and_not_the_next_owners),
        cmocka_unit_test(late_launch_does_not_touch_what_came_to_lie_at_its_address),
        cmocka_unit_test(host_races_only_with_the_bytes_that_the_kernel_writes),
        cmocka_unit_test(flag_for_the_host_may_have_told_it_of_earlier_work),
        cmocka_unit_test(stream_ordered_free_must_follow_only_a_real_use),
        cmocka_unit_test(use_after_a_free_is_found_on_one_stream),
        cmocka_unit_test(use_before_its_allocation_is_found),
        cmocka_unit_test(unmapping_must_follow_a_kernel_that_runs_on_into_the_mapping),
        cmocka_unit_test(graphs_stale_memory_is_proved_or_disproved),
        cmocka_unit_test(conditional_node_is_only_a_guess_early_or_late),
        cmocka_unit_test(dependent_launch_needs_its_wait),
        cmocka_unit_test(variables_race_with_copies_to_their_symbols),
        cmocka_unit_test(managed_variable_races_with_the_host),
        cmocka_unit_test(pointer_into_a_block_makes_all_of_it_suspect_and_no_more),
        cmocka_unit_test(librarys_stream_still_races_on_memory_that_it_shares),
        cmocka_unit_test(launch_past_the_runs_budget_is_a_blind_spot_until_time_has_paid),
        cmocka_unit_test(launches_that_there_was_no_room_to_defer_are_a_blind_spot_once_work_comes_beside),
        cmocka_unit_test(incomplete_measurement_is_joined_with_emulation),
        cmocka_unit_test(confirm_questions_only_kernels_that_emulation_left_unsettled),
        cmocka_unit_test(damaged_machine_code_leaves_a_guess_and_a_blind_spot),
        cmocka_unit_test(machine_code_that_nothing_called_for_is_ignored),
    };
    return cmocka_run_group_tests(tests, twins_open, twins_close);
}
