// Clocks that share their sets, against plain vectors with a tick for each lane.
#include <string.h>

#include "base/hash.h"
#include "order/clock.h"
#include "support/check.h"

enum { LANES = 40, STEPS = 40000 };

static struct clock clocks[LANES];
static uint64_t vectors[LANES][LANES], settled[LANES], now;

static size_t roll_lane(void) {
    static uint64_t state;
    state = hash_word(state, 1);
    return 1 + (state >> 33) % (LANES - 1);
}

static void join_vectors(uint64_t *vector, const uint64_t *other) {
    for (size_t lane = 0; lane < LANES; lane++)
        vector[lane] = other[lane] > vector[lane] ? other[lane] : vector[lane];
}

static void advance(size_t lane) {
    vectors[lane][lane] = ++now;
    clock_advance(&clocks[lane], (struct epoch){now, lane}, settled);
}

static void join_some(size_t lane, size_t count) {
    const struct clock *others[LANES];
    for (size_t i = 0; i < count; i++) {
        size_t other = roll_lane();
        others[i] = &clocks[other];
        join_vectors(vectors[lane], vectors[other]);
    }
    clock_join_all(&clocks[lane], others, count, settled);
}

TEST(clock_covers_what_its_vector_does_and_no_more) {
    for (size_t step = 0; step < STEPS; step++) {
        size_t lane = roll_lane(), choice = roll_lane();
        if (choice == 1)
            join_vectors(settled, vectors[lane]);
        else if (choice < LANES / 2)
            join_some(lane, choice == 2 ? roll_lane() : 1);
        advance(lane);
        assert_true(clock_is_consistent(&clocks[lane]));
        for (size_t other = 1; other < LANES; other++) {
            uint64_t tick = vectors[lane][other];
            assert_true(tick <= settled[other] || clock_covers_epoch(&clocks[lane], (struct epoch){tick, other}));
            assert_false(clock_covers_epoch(&clocks[lane], (struct epoch){tick + 1, other}));
        }
    }
    for (size_t lane = 0; lane < LANES; lane++)
        clock_release(&clocks[lane]);
}

TEST(lanes_that_follow_one_barrier_share_one_set) {
    memset(settled, 0, sizeof settled);
    for (size_t lane = 2; lane < LANES; lane++) {
        advance(lane);
        clock_join(&clocks[1], &clocks[lane], settled);
    }
    advance(1);
    for (size_t lane = 2; lane < LANES; lane++) {
        clock_join(&clocks[lane], &clocks[1], settled);
        advance(lane);
        assert_ptr_equal(clocks[lane].rest, clocks[2].rest);
    }
    assert_int_equal(clock_size(&clocks[2]), LANES);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(clock_covers_what_its_vector_does_and_no_more),
        cmocka_unit_test(lanes_that_follow_one_barrier_share_one_set),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
