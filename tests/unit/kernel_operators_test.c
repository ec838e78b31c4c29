// The operators on boxes against plain arithmetic at every point, with operands chosen to wrap and change sign.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "kernel/launch/operators.h"
#include "support/random.h"

enum { TRIALS = 40000, DIMENSIONS = 2 };

struct operand {
    uint64_t base, factors[DIMENSIONS], slack;
};

struct trial {
    enum op op;
    unsigned bits, shift;
    bool is_signed;
    struct operand operands[2];
    int splits_left;
    uint64_t seed, points, exact_points;
};

static wide number_of(const struct trial *trial, uint64_t word) {
    return trial->is_signed ? (wide)bits_signed(word, trial->bits) : (wide)(word & bits_mask(trial->bits));
}

// Returns false where PTX defines no result.
static bool expected_result(const struct trial *trial, uint64_t left, uint64_t right, uint64_t *result) {
    wide a = number_of(trial, left), b = number_of(trial, right);
    unsigned amount = (uint32_t)right < trial->bits ? (uint32_t)right : trial->bits;
    unsigned __int128 product = (unsigned __int128)a * (unsigned __int128)b;
    unsigned top_shift = trial->bits + trial->shift;
    const uint64_t results[] = {
        [OP_PRODUCT_TOP] = trial->is_signed ? (uint64_t)((wide)product >> top_shift) : (uint64_t)(product >> top_shift),
        [OP_ADD] = left + right,
        [OP_SUBTRACT] = left - right,
        [OP_MULTIPLY] = left * right,
        [OP_DIVIDE] = b ? (uint64_t)(a / b) : 0,
        [OP_REMAINDER] = b ? (uint64_t)(a % b) : 0,
        [OP_SHIFT_LEFT] = (uint64_t)((unsigned __int128)left << amount),
        [OP_SHIFT_RIGHT] = (uint64_t)(a >> amount),
        [OP_AND] = left & right,
        [OP_OR] = left | right,
        [OP_XOR] = left ^ right,
        [OP_MINIMUM] = (uint64_t)(a < b ? a : b),
        [OP_MAXIMUM] = (uint64_t)(a < b ? b : a),
        [OP_LESS] = a < b,
        [OP_EQUAL] = a == b,
    };
    *result = results[trial->op];
    return b || (trial->op != OP_DIVIDE && trial->op != OP_REMAINDER);
}

static uint64_t awkward_number(uint64_t *seed, unsigned bits) {
    uint64_t small = (uint64_t)random_between(seed, -9, 40), power = 1ULL << random_between(seed, 0, (int)bits - 1);
    uint64_t reciprocal = bits_mask(bits) / (uint64_t)random_between(seed, 2, 12) + 1;
    const uint64_t choices[] = {small,
                                small,
                                small & 7,
                                power,
                                -power,
                                power + small,
                                reciprocal,
                                random_next(seed),
                                (1ULL << (bits - 1)) - small};
    return choices[random_next(seed) % COUNT_OF(choices)];
}

static struct operand random_operand(uint64_t *seed, unsigned bits) {
    struct operand operand = {.base = awkward_number(seed, bits)};
    if (random_between(seed, 0, 2) == 0)
        return operand;
    for (unsigned i = 0; i < DIMENSIONS; i++)
        operand.factors[i] =
            random_between(seed, 0, 2) ? (uint64_t)random_between(seed, -1, 4) : awkward_number(seed, bits);
    operand.slack = random_between(seed, 0, 5) ? 0 : (uint64_t)random_between(seed, 1, 9);
    return operand;
}

static struct value value_over(const struct box *box, const struct operand *operand) {
    struct value value = {.base = (int64_t)operand->base, .slack = operand->slack};
    for (unsigned i = 0; i < DIMENSIONS; i++) {
        struct value coordinate = value_of_coordinate(box, i);
        value = value_add(&value, &coordinate, (int64_t)operand->factors[i]);
    }
    return value;
}

static void check_point(struct trial *trial, const struct box *box, const struct value *result, uint64_t point) {
    uint64_t coordinates[DIMENSIONS] = {box->first[0], box->first[1]}, least = (uint64_t)result->base, words[2],
             expected;
    for (unsigned axis = 0; axis < box->axis_count; point /= box->axes[axis++].count) {
        coordinates[box->axes[axis].coordinate] += point % box->axes[axis].count * box->axes[axis].scale;
        least += point % box->axes[axis].count * (uint64_t)result->factors[axis];
    }
    for (int i = 0; i < 2; i++) {
        const struct operand *operand = &trial->operands[i];
        words[i] = operand->base + operand->factors[0] * coordinates[0] + operand->factors[1] * coordinates[1] +
                   random_next(&trial->seed) % (operand->slack + 1);
    }
    trial->points++;
    trial->exact_points += !result->slack;
    if (expected_result(trial, words[0], words[1], &expected) &&
        ((expected - least) & bits_mask(trial->bits)) > result->slack)
        fail_msg("operator %d, %u bits, signed %d, on %#lx and %#lx is %#lx, not %#lx + up to %#lx", trial->op,
                 trial->bits, trial->is_signed, words[0], words[1], expected, least, (uint64_t)result->slack);
}

static void check_box(struct trial *trial, struct box box) {
    struct value a = value_over(&box, &trial->operands[0]), b = value_over(&box, &trial->operands[1]);
    box.may_split = trial->splits_left > 0; // joins are tested on whole kernels
    struct value result = trial->op == OP_PRODUCT_TOP ? operate_product_top(&box, trial->bits, trial->is_signed,
                                                                            trial->is_signed, &a, &b, trial->shift)
                                                      : operate(&box, trial->op, trial->bits, trial->is_signed, &a, &b);
    if (box.wanted.kind) {
        struct box parts[2];
        trial->splits_left--;
        for (unsigned i = 0, count = box_split(&box, parts); i < count; i++)
            check_box(trial, parts[i]);
        return;
    }
    uint64_t points = 1;
    for (unsigned axis = 0; axis < box.axis_count; axis++)
        points *= box.axes[axis].count;
    for (uint64_t point = 0; point < points; point++)
        check_point(trial, &box, &result, point);
}

static void results_hold_at_every_point(void **state) {
    struct trial trial = {0};
    uint64_t *seed = &trial.seed, expected_points = 0;
    (void)state;
    for (int i = 0; i < TRIALS; i++) {
        uint64_t width = (uint64_t)random_between(seed, 1, 40), height = (uint64_t)random_between(seed, 1, 4);
        struct box box = {0};
        box_add_axis(&box, 0, width);
        box_add_axis(&box, 1, height);
        trial.op = (enum op)random_between(seed, OP_PRODUCT_TOP, OP_EQUAL);
        trial.bits = 16U << random_between(seed, 0, 2);
        trial.shift = (unsigned)random_between(seed, 0, 2);
        trial.is_signed = random_between(seed, 0, 1);
        trial.splits_left = random_between(seed, 0, 3) * 20;
        for (int side = 0; side < 2; side++)
            trial.operands[side] = random_operand(seed, trial.bits);
        check_box(&trial, box);
        expected_points += width * height;
    }
    assert_int_equal(trial.points, expected_points);
    assert_true(trial.exact_points > trial.points / 3); // knowing nothing would be right too
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(results_hold_at_every_point)};
    return cmocka_run_group_tests_name("kernel operators", tests, NULL, NULL) != 0;
}
