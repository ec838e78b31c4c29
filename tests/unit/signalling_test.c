// Which atomics and flags excuse two unordered kernels, each as PTX and as machine code.
#include "support/twins.h"

#define RACE "error stream-race"

TEST(atomics_conflict_unless_each_ones_scope_holds_the_other) {
    static const struct {
        const char *first, *second;
        uint32_t second_device;
        const char *advice;
    } pairs[] = {
        {"count_in_block", "count_in_block", 0, "scope of the device"},
        {"count_in_system", "count_in_block", 0, "scope of the device"},
        {"count_in_block", "count_in_device", 0, "scope of the device"},
        {"count_in_device", "count_in_system", 0, NULL},
        {"count_in_device", "count_in_device", 0, NULL},
        {"count_in_device", "count_in_system", 1, "scope of the system"},
        {"count_in_system", "count_in_system", 1, NULL},
    };
    EACH_FORM {
        for (size_t i = 0; i < COUNT_OF(pairs); i++) {
            begin();
            LAUNCH(one, pairs[i].first, buffer, 0);
            script_send(RECORD_CONTEXT,
                        &(struct context_record){.context = script.context = 0x200, .device = pairs[i].second_device},
                        NULL, 0);
            uint64_t elsewhere = new_stream(STREAM_NON_BLOCKING);
            LAUNCH(elsewhere, pairs[i].second, buffer, 0);
            EXPECT(pairs[i].advice ? RACE : "");
            if (pairs[i].advice)
                assert_says(first_finding()->fix, pairs[i].advice);
        }
    }
}

TEST(a_fence_and_an_atomic_are_no_wait) {
    EACH_FORM {
        begin();
        uint64_t ticket = new_memory(MEMORY_DEVICE, BYTES);
        LAUNCH(one, "reduce_in_one_pass", buffer, ticket);
        LAUNCH(other, "reduce_in_one_pass", buffer, ticket);
        EXPECT(RACE);
    }
}

TEST(a_wait_excuses_a_pair_only_if_the_other_writes_its_word) {
    EACH_FORM {
        for (int variant = 0; variant < 4; variant++) {
            bool same_flag = variant & 1, waiter_first = variant & 2;
            begin();
            uint64_t flags = new_memory(MEMORY_DEVICE, BYTES), awaited = flags + (same_flag ? 0 : 64);
            if (waiter_first)
                LAUNCH(other, "await_and_fill", buffer, awaited);
            LAUNCH(one, "fill_and_raise", buffer, flags);
            if (!waiter_first)
                LAUNCH(other, "await_and_fill", buffer, awaited);
            EXPECT(same_flag ? "warning stream-race" : RACE);
        }
    }
}

TEST(a_wait_that_goes_through_shared_memory_still_excuses) {
    EACH_FORM {
        begin();
        uint64_t flag = new_memory(MEMORY_DEVICE, BYTES);
        LAUNCH(one, "fill_and_raise", buffer, flag);
        LAUNCH(other, "await_together_and_fill", buffer, flag);
        EXPECT("warning stream-race");
    }
}

TEST(the_cpus_atomic_is_atomic_together_only_with_one_of_system_scope) {
    for (int system = 0; system < 2; system++) {
        begin();
        uint64_t counter = new_memory(MEMORY_MANAGED, 4);
        char *ptx = alloc_format(".version 8.0\n.target sm_90\n.address_size 64\n.visible .entry k(.param .u64 p) {\n"
                                 ".reg .b64 %%a; ld.param.u64 %%a, [p]; red.%s.global.add.u32 [%%a], 1; ret; }\n",
                                 system ? "sys" : "gpu");
        AT(launch(one, new_kernel("k", ptx), counter, 0));
        AT(host_touches(ACCESS_ATOMIC, counter, 1, 0));
        EXPECT(system ? "" : "warning host-race");
        free(ptx);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(atomics_conflict_unless_each_ones_scope_holds_the_other),
        cmocka_unit_test(a_fence_and_an_atomic_are_no_wait),
        cmocka_unit_test(a_wait_excuses_a_pair_only_if_the_other_writes_its_word),
        cmocka_unit_test(a_wait_that_goes_through_shared_memory_still_excuses),
        cmocka_unit_test(the_cpus_atomic_is_atomic_together_only_with_one_of_system_scope),
    };
    return cmocka_run_group_tests(tests, twins_open, twins_close);
}
