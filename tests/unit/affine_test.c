// Each operation on a box of threads against the same operation on every thread that is left in it.
#include "kernel/sass/run/regions.h"
#include "kernel/sass/run/values.h"
#include "support/byte_set.h"
#include "support/check.h"
#include "support/random.h"

enum { ROUNDS = 60000, VARIED_AXES = 3 };

static uint64_t random_number(uint64_t *seed) {
    uint64_t small = random_next(seed) % 70, power = 1ULL << random_next(seed) % 64;
    const uint64_t choices[] = {0,
                                1,
                                small,
                                -small,
                                power,
                                power - small,
                                power * small,
                                random_next(seed),
                                (uint32_t)random_next(seed),
                                0xffffffffULL / (small + 1) + 1,
                                0xffffffffULL - small};
    return choices[random_next(seed) % COUNT_OF(choices)];
}

static struct value random_value(uint64_t *seed) {
    struct value value = value_of(random_number(seed));
    for (int axis = 0; axis < VARIED_AXES; axis++)
        value.affine.slopes[axis] = random_between(seed, 0, 1) ? random_number(seed) : 0;
    value.is_high = !random_between(seed, 0, 5);
    return value;
}

static uint64_t at_thread(const struct value *value, const uint32_t index[VARIED_AXES]) {
    uint64_t number = value->affine.first;
    for (int axis = 0; axis < VARIED_AXES; axis++)
        number += value->affine.slopes[axis] * index[axis];
    return value->is_high ? number >> 32 : number;
}

static uint64_t shifted_right(uint32_t flags, uint64_t a, uint64_t distance) {
    if (flags & SHIFT_32)
        a = flags & SHIFT_SIGNED ? (uint64_t)(int32_t)a : (uint32_t)a;
    if (flags & SHIFT_SIGNED)
        return (uint64_t)((int64_t)a >> (distance < 63 ? distance : 63));
    return distance < 64 ? a >> distance : 0;
}

static uint64_t looked_up(uint32_t detail, uint64_t a, uint64_t b, uint64_t c) {
    uint64_t result = 0;
    for (int bit = 0; bit < (detail & LOGIC_ONE_BIT ? 1 : 32); bit++)
        result |= (uint64_t)(detail >> ((a >> bit & 1) * 4 + (b >> bit & 1) * 2 + (c >> bit & 1)) & 1) << bit;
    return result;
}

static uint64_t plainly(const struct micro *micro, uint64_t a, uint64_t b, uint64_t c) {
    unsigned unused_bits = (64 - micro->detail) % 64;
    switch (micro->kind) {
    case MICRO_MULTIPLY:
        return a * b;
    case MICRO_SHIFT_LEFT:
        return (uint32_t)b < 64 ? a << (uint32_t)b : 0;
    case MICRO_SHIFT_RIGHT:
        return shifted_right(micro->detail, a, (uint32_t)b);
    case MICRO_LOW:
        return a << unused_bits >> unused_bits;
    case MICRO_SIGNED_LOW:
        return (uint64_t)((int64_t)(a << unused_bits) >> unused_bits);
    case MICRO_HIGH_HALF:
        return a >> 32;
    case MICRO_PAIR:
        return (uint32_t)a | b << 32;
    case MICRO_LESS:
        return micro->detail & LESS_SIGNED ? (int64_t)a < (int64_t)b : a < b;
    case MICRO_EQUAL:
        return a == b;
    case MICRO_SELECT:
        return a & 1 ? b : c;
    case MICRO_LOGIC:
        return looked_up(micro->detail, a, b, c);
    default:
        return a + b + c;
    }
}

static struct micro random_micro(uint64_t *seed) {
    struct micro micro = {.kind = (uint32_t)random_between(seed, MICRO_ADD, MICRO_LOGIC)};
    bool counts_bits = micro.kind == MICRO_LOW || micro.kind == MICRO_SIGNED_LOW;
    micro.detail = (uint32_t)(counts_bits ? random_between(seed, 1, 63)
                                          : random_between(seed, 0, micro.kind == MICRO_LOGIC ? 511 : 3));
    return micro;
}

static void every_thread_left_in_the_box_has_the_right_result(void **state) {
    uint64_t seed = 1, kept = 0, offered = 0;
    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        struct algebra algebra = {0};
        struct micro micro = random_micro(&seed);
        struct value a = random_value(&seed), b = random_value(&seed), c = random_value(&seed), result;
        if (micro.kind == MICRO_SHIFT_LEFT || micro.kind == MICRO_SHIFT_RIGHT)
            b = value_of((uint64_t)random_between(&seed, 0, 66));
        if (micro.kind == MICRO_PAIR && round % 2)
            b.affine = a.affine;
        for (enum axis axis = 0; axis < AXES; axis++)
            box_set_count(&algebra.box, axis, (int)axis < VARIED_AXES ? (uint32_t)random_between(&seed, 1, 7) : 1);
        uint64_t threads = box_threads(&algebra.box);
        value_compute(&algebra, &micro, (const struct value *const[]){&a, &b, &c}, &result);
        assert_false(result.unknown);
        assert_int_equal(algebra.box.narrowed, box_threads(&algebra.box) < threads);
        uint64_t mask = micro.kind == MICRO_ADD_32 || (micro.kind == MICRO_LOGIC && !(micro.detail & LOGIC_ONE_BIT))
                            ? UINT32_MAX
                            : UINT64_MAX;
        const uint32_t *counts = algebra.box.counts;
        for (uint32_t i = 0; i < box_threads(&algebra.box); i++) {
            const uint32_t index[] = {i % counts[0], i / counts[0] % counts[1], i / counts[0] / counts[1]};
            uint64_t expected = plainly(&micro, at_thread(&a, index), at_thread(&b, index), at_thread(&c, index));
            if ((at_thread(&result, index) ^ expected) & mask)
                fail_msg("round %d: operation %u with detail %u is wrong in thread %u", round, micro.kind, micro.detail,
                         i);
        }
        offered += threads;
        kept += box_threads(&algebra.box);
    }
    assert_true(kept > offered / 2);
}

static struct region random_region(uint64_t *seed, const struct region *like) {
    struct region region = *like;
    if (!like->width || !random_between(seed, 0, 3)) {
        region = region_of_range(0, 4 * (uint64_t)random_between(seed, 1, 6));
        for (int i = random_between(seed, 0, REGION_STEPS); i-- > 0;)
            region.steps[i] = (struct region_step){4 * (uint64_t)random_between(seed, 1, 1 << (3 + 2 * i)),
                                                   (uint64_t)random_between(seed, 2, 4)};
    }
    region.start = random_between(seed, 0, 2) && like->width ? like->start + 8 * (uint64_t)random_between(seed, 0, 3)
                                                             : 4096 + 4 * (uint64_t)random_between(seed, 0, 300);
    region_normalise(&region);
    return region;
}

static void gathered_regions_have_the_very_same_bytes(void **state) {
    uint64_t seed = 2;
    size_t given = 0, left = 0;
    (void)state;
    for (int round = 0; round < ROUNDS / 20; round++) {
        region_list list = {0};
        byte_set before = {0}, after = {0};
        struct region_run run = {0};
        struct region region = {0};
        for (int i = random_between(&seed, 1, 40); i > 0; i--, given++) {
            region = random_region(&seed, &region);
            byte_set_add(&before, &region);
            region_run_add(&run, &region, &list);
        }
        region_run_end(&run, &list);
        regions_gather(&list);
        ARRAY_EACH (gathered, list)
            byte_set_add(&after, gathered);
        assert_int_equal(byte_set_stray(&before, &after), 0);
        assert_int_equal(byte_set_stray(&after, &before), 0);
        left += list.count;
        ARRAY_FREE(list);
        ARRAY_FREE(before);
        ARRAY_FREE(after);
    }
    assert_true(left < given / 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_thread_left_in_the_box_has_the_right_result),
        cmocka_unit_test(gathered_regions_have_the_very_same_bytes),
    };
    return cmocka_run_group_tests_name("boxes of threads", tests, NULL, NULL) != 0;
}
