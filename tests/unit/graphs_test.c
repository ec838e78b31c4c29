// Launches of graphs, with what the recorded scenarios do not reach.
#include "support/verdict.h"

TEST(one_executable_follows_itself_on_any_stream) {
    begin();
    uint64_t exec = graph_of(NODE(writes(0, buffer, BYTES)));
    LAUNCH_GRAPH(exec, one);
    LAUNCH_GRAPH(exec, other);
    EXPECT("");
}

TEST(two_executables_of_one_graph_do_not) {
    begin();
    uint64_t node = NODE(writes(0, buffer, BYTES));
    LAUNCH_GRAPH(graph_of(node), one);
    LAUNCH_GRAPH(graph_of(node), other);
    EXPECT("error graph-relaunch");
}

TEST(missing_edge_is_one_finding_wherever_it_is_launched) {
    begin();
    uint64_t nodes[2];
    nodes[0] = NODE(writes(0, buffer, BYTES));
    nodes[1] = NODE(reads(0, buffer, BYTES));
    uint64_t exec = instantiate(nodes, 2, NULL, 0);
    LAUNCH_GRAPH(exec, one);
    LAUNCH_GRAPH(exec, other);
    EXPECT("error stream-race");
    assert_int_equal(analysis.findings.table->count, 2);
}

TEST(refill_is_a_relaunch_hazard_only_if_a_launch_follows) {
    for (int again = 0; again <= 1; again++) {
        begin();
        uint64_t exec = graph_of(NODE(reads(0, buffer, BYTES)));
        LAUNCH_GRAPH(exec, one);
        AT(writes(other, buffer, BYTES));
        SYNCHRONISE(other);
        if (again)
            LAUNCH_GRAPH(exec, one);
        EXPECT(again ? "error graph-relaunch" : "error stream-race");
    }
}

TEST(record_node_covers_its_ancestors_only) {
    for (uint32_t ancestor = 0; ancestor <= 1; ancestor++) {
        begin();
        uint64_t event = new_event(), nodes[3];
        nodes[0] = NODE(writes(0, new_memory(MEMORY_DEVICE, BYTES), BYTES));
        nodes[1] = NODE(writes(0, buffer, BYTES));
        nodes[2] = NODE(pair(RECORD_EVENT_RECORD, 0, event));
        LAUNCH_GRAPH(instantiate(nodes, 3, (uint32_t[]){ancestor, 2}, 1), one);
        WAIT(other, event);
        AT(reads(other, buffer, BYTES));
        EXPECT(ancestor ? "" : "error stream-race");
    }
}

TEST(virtual_memory_mapped_again_is_not_stale) {
    static const enum memory_kind kinds[] = {MEMORY_DEVICE, MEMORY_VIRTUAL};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        begin();
        buffer = new_memory(kinds[i], BYTES);
        uint64_t exec = graph_of(NODE(writes(0, buffer, BYTES)));
        AT(free_memory(buffer));
        script.next_address = buffer;
        new_memory(kinds[i], BYTES);
        LAUNCH_GRAPH(exec, one);
        EXPECT(kinds[i] == MEMORY_VIRTUAL ? "" : "error graph-stale-memory");
    }
}

TEST(host_node_may_start_before_its_launch_is_recorded) {
    begin();
    uint64_t pinned = new_memory(MEMORY_PINNED, BYTES), nodes[2];
    nodes[0] = NODE(writes(0, pinned, BYTES));
    nodes[1] = NODE(pair(RECORD_HOST_FUNCTION, 0, 7));
    uint64_t exec = instantiate(nodes, 2, (uint32_t[]){0, 1}, 1);
    for (int turn = 0; turn < 4; turn++) {
        for (int step = 0; step <= 1; step++) {
            script.thread = step == turn % 2 ? 2 : 1;
            if (script.thread == 2)
                script_handle(RECORD_HOST_FUNCTION_START, 7, 0);
            else
                LAUNCH_GRAPH(exec, one);
        }
        script.thread = 1;
        AT(host_touches(ACCESS_READ, pinned, 1, 0));
    }
    EXPECT("");
}

TEST(relaunch_should_follow_the_free_of_its_memory) {
    for (int waits = 0; waits <= 1; waits++) {
        begin();
        uint64_t address = script.next_address, exec = graph_of(NODE(new_memory_in(0, BYTES)));
        LAUNCH_GRAPH(exec, one);
        SYNCHRONISE(one);
        AT(free_in(other, address));
        if (waits)
            SYNCHRONISE(other);
        LAUNCH_GRAPH(exec, one);
        EXPECT(waits ? "" : "warning graph-relaunch");
    }
}

static void take(void *process, const struct record *record) {
    order_begin(process, record);
    order_finish(process, record);
}

TEST(destroyed_executables_and_streams_give_their_lanes_back) {
    struct order *order = order_create(false);
    struct order_process *process = order_add_process(order, 0);
    script_begin(take, process, 0);
    uint64_t node = NODE(writes(0, new_memory(MEMORY_DEVICE, BYTES), BYTES));
    for (int i = 0; i < 1000; i++) {
        uint64_t exec = graph_of(node), stream = new_stream(0);
        LAUNCH_GRAPH(exec, stream);
        script_handle(RECORD_EXEC_END, exec, 0);
        SYNCHRONISE(stream);
        script_handle(RECORD_STREAM_END, stream, 0);
    }
    assert_in_range(order_lane_count(order), 1, 8);
    order_end_process(process);
    order_free(order);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_executable_follows_itself_on_any_stream),
        cmocka_unit_test(two_executables_of_one_graph_do_not),
        cmocka_unit_test(missing_edge_is_one_finding_wherever_it_is_launched),
        cmocka_unit_test(refill_is_a_relaunch_hazard_only_if_a_launch_follows),
        cmocka_unit_test(record_node_covers_its_ancestors_only),
        cmocka_unit_test(virtual_memory_mapped_again_is_not_stale),
        cmocka_unit_test(host_node_may_start_before_its_launch_is_recorded),
        cmocka_unit_test(relaunch_should_follow_the_free_of_its_memory),
        cmocka_unit_test(destroyed_executables_and_streams_give_their_lanes_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
