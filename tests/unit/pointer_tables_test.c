// Kernels that load their pointers from memory, each as PTX and as machine code.
#include "support/twins.h"

#define RACE "error stream-race"

enum { TABLE_BYTES = 8192, TARGETS = 512 };

static uint64_t table, targets[TARGETS];

static void send_pointers(struct pointers_record record, const uint64_t *pointers, uint32_t count) {
    struct pointer_item items[TARGETS];
    for (uint32_t i = 0; i < count; i++)
        items[i] = (struct pointer_item){i * sizeof *pointers, pointers[i]};
    record.size = count * sizeof *pointers;
    record.count = count;
    script_send(RECORD_POINTERS, &record, items, count * sizeof *items);
}

static void upload(uint64_t address, const uint64_t *pointers, uint32_t count) {
    AT(writes(one, address, count * sizeof *pointers));
    send_pointers((struct pointers_record){.address = address}, pointers, count);
}

static void begin_with_table(uint32_t count) {
    begin();
    table = new_memory(MEMORY_DEVICE, TABLE_BYTES);
    for (size_t i = 0; i < TARGETS; i++)
        targets[i] = new_memory(MEMORY_DEVICE, 2 * BYTES);
    upload(table, targets, count);
}

static uint64_t unknown_pointers(void) {
    return blind_spots_saying("a pointer loaded from memory");
}

TEST(just_the_bytes_behind_the_loaded_pointers_are_touched) {
    static const struct {
        size_t target, offset;
        const char *verdict;
    } reads_beside[] = {{0, 0, RACE}, {299, BYTES - 4, RACE}, {299, BYTES, ""}, {300, 0, ""}};
    EACH_FORM {
        for (size_t i = 0; i < COUNT_OF(reads_beside); i++) {
            begin_with_table(TARGETS);
            LAUNCH(one, "fill_each", table, 300);
            AT(reads(other, targets[reads_beside[i].target] + reads_beside[i].offset, 4));
            EXPECT(reads_beside[i].verdict);
            assert_int_equal(unknown_pointers(), 0);
        }
    }
}

TEST(each_thread_may_load_its_own) {
    EACH_FORM {
        for (size_t target = 63; target <= 64; target++) {
            begin_with_table(TARGETS);
            LAUNCH(one, "fill_by_thread", table, 0);
            AT(reads(other, targets[target], 4));
            EXPECT(target < 64 ? RACE : "");
        }
    }
}

TEST(a_table_may_lead_to_another_whose_pointers_are_loaded_together) {
    EACH_FORM {
        for (size_t target = 0; target <= 1; target++) {
            begin_with_table(2);
            upload(buffer, &table, 1);
            LAUNCH(one, "copy_between", buffer, 0);
            AT(reads(other, targets[target], 4));
            EXPECT(target ? "" : RACE);
            assert_int_equal(unknown_pointers(), 0);
        }
    }
}

TEST(an_unknown_index_from_a_loaded_pointer_is_a_guess) {
    EACH_FORM {
        begin_with_table(1);
        LAUNCH(one, "scatter_through", table, buffer);
        AT(reads(other, targets[0], 4));
        EXPECT("warning stream-race");
        assert_int_equal(unknown_pointers(), 0);
    }
}

TEST(a_word_that_is_not_known_is_a_blind_spot_beside_those_that_are) {
    EACH_FORM {
        begin_with_table(2);
        LAUNCH(one, "fill_each", table, 3);
        AT(reads(other, targets[1], 4));
        EXPECT(RACE);
        assert_int_equal(unknown_pointers(), 1);
    }
}

TEST(a_pointer_is_forgotten_once_something_may_have_written_it) {
    enum { COPY_BESIDE, COPY, KERNEL, GUESSED_KERNEL, ITSELF, FREED };
    EACH_FORM {
        for (int by = COPY_BESIDE; by <= FREED; by++) {
            begin_with_table(1);
            if (by <= COPY)
                AT(writes(one, table + (by == COPY ? 7 : 8), 1));
            if (by == KERNEL || by == GUESSED_KERNEL)
                LAUNCH(one, by == KERNEL ? "fill" : "scatter", table, buffer);
            if (by == FREED) {
                SYNCHRONISE(one);
                free_memory(table);
                place(MEMORY_DEVICE, table, TABLE_BYTES, 0);
            }
            LAUNCH(one, by == ITSELF ? "redirect_and_fill" : "fill_each", table, by == ITSELF ? buffer : 1);
            AT(reads(other, targets[0], 4));
            EXPECT(by == COPY_BESIDE ? RACE : "");
            assert_int_equal(unknown_pointers(), by != COPY_BESIDE);
        }
    }
}

TEST(no_table_outlasts_a_kernel_with_unknown_accesses_or_a_wait_on_memory_or_a_second_mapping) {
    enum { NOTHING, BLIND_KERNEL, WAIT_BEFORE, WAIT_AFTER, SECOND_MAPPING, MAPPED = 0x100000, HANDLE = 7 };
    form = FORM_PTX;
    for (int event = NOTHING; event <= SECOND_MAPPING; event++) {
        begin_with_table(0);
        table = place(MEMORY_VIRTUAL, MAPPED, TABLE_BYTES, HANDLE);
        if (event == WAIT_BEFORE)
            AT(value(RECORD_VALUE_WAIT, one, buffer, 1));
        upload(table, targets, 1);
        if (event == BLIND_KERNEL)
            LAUNCH(one, "fill_each", buffer, 1);
        if (event == WAIT_AFTER)
            AT(value(RECORD_VALUE_WAIT, one, buffer, 1));
        if (event == SECOND_MAPPING)
            place(MEMORY_VIRTUAL, 2 * MAPPED, TABLE_BYTES, HANDLE);
        LAUNCH(one, "fill_each", table, 1);
        AT(reads(other, targets[0], 4));
        EXPECT(event == NOTHING ? RACE : "");
    }
}

TEST(pointers_in_host_memory_hold_for_one_launch_and_not_under_a_pending_write) {
    enum { THIS_LAUNCH, EARLIER_LAUNCH, PENDING_WRITE };
    EACH_FORM {
        for (int variant = THIS_LAUNCH; variant <= PENDING_WRITE; variant++) {
            begin_with_table(0);
            uint64_t managed = new_memory(MEMORY_MANAGED, BYTES);
            uint32_t kernel = new_twin("fill_each");
            if (variant == PENDING_WRITE)
                AT(writes(one, managed, sizeof managed));
            send_pointers(
                (struct pointers_record){.address = managed, .source = managed, .launch_began = script.time + 10},
                targets, 1);
            if (variant == EARLIER_LAUNCH)
                AT(launch_twin(one, kernel, managed, 0, 0));
            AT(launch_twin(one, kernel, managed, 1, 0));
            AT(reads(other, targets[0], 4));
            EXPECT(variant == THIS_LAUNCH ? RACE : "");
        }
    }
}

TEST(a_graph_takes_the_pointers_that_its_table_has_at_each_launch) {
    EACH_FORM {
        begin_with_table(1);
        uint32_t kernel = new_twin("fill_each");
        uint64_t exec = graph_of(NODE(launch_twin(0, kernel, table, 1, 0)));
        free_memory(targets[0]);
        upload(table, &targets[1], 1);
        LAUNCH_GRAPH(exec, one);
        AT(reads(other, targets[1], 4));
        EXPECT(RACE);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(just_the_bytes_behind_the_loaded_pointers_are_touched),
        cmocka_unit_test(each_thread_may_load_its_own),
        cmocka_unit_test(a_table_may_lead_to_another_whose_pointers_are_loaded_together),
        cmocka_unit_test(an_unknown_index_from_a_loaded_pointer_is_a_guess),
        cmocka_unit_test(a_word_that_is_not_known_is_a_blind_spot_beside_those_that_are),
        cmocka_unit_test(a_pointer_is_forgotten_once_something_may_have_written_it),
        cmocka_unit_test(no_table_outlasts_a_kernel_with_unknown_accesses_or_a_wait_on_memory_or_a_second_mapping),
        cmocka_unit_test(pointers_in_host_memory_hold_for_one_launch_and_not_under_a_pending_write),
        cmocka_unit_test(a_graph_takes_the_pointers_that_its_table_has_at_each_launch),
    };
    return cmocka_run_group_tests(tests, twins_open, twins_close);
}
