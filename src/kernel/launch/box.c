#include "kernel/launch/box.h"

bool box_add_axis(struct box *box, unsigned coordinate, uint64_t count) {
    if (count < 2)
        return true;
    if (box->axis_count == AXES)
        return false;
    box->axes[box->axis_count++] = (struct axis){.count = count, .scale = 1, .coordinate = coordinate};
    return true;
}

int box_find_trial(const struct box *box, const int64_t *factors) {
    for (int axis = (int)box->axis_count - 1; axis >= 0 && box->axes[axis].is_trial; axis--)
        if (factors[axis])
            return axis;
    return -1;
}

bool box_has_derived_axis(const struct box *box, const int64_t *factors) {
    for (unsigned axis = 0; axis < box->axis_count; axis++)
        if (factors[axis] && box->axes[axis].is_derived)
            return true;
    return false;
}

static bool may_split(const struct box *box, unsigned axis) {
    return !box->wanted.kind && !box->axes[axis].is_derived && (box->may_split || box->axes[axis].is_trial);
}

bool box_want_range(struct box *box, unsigned axis, uint64_t at) {
    if (may_split(box, axis) && at && at < box->axes[axis].count)
        box->wanted = (struct split){SPLIT_RANGE, axis, at};
    return box->wanted.kind;
}

bool box_want_digits(struct box *box, unsigned axis, uint64_t radix) {
    uint64_t count = box->axes[axis].count;
    if (box->axes[axis].is_trial)
        return box_want_range(box, axis, 1);
    if (count % radix)
        return box_want_range(box, axis, count - count % radix);
    if (may_split(box, axis) && box->axis_count < AXES && radix > 1 && radix < count)
        box->wanted = (struct split){SPLIT_DIGITS, axis, radix};
    return box->wanted.kind;
}

bool box_want_join(struct box *box, const int64_t *factors, unsigned coarser) {
    for (unsigned axis = 0; axis < box->axis_count && box->may_join && may_split(box, coarser); axis++) {
        wide count = box->axes[axis].count;
        if (may_split(box, axis) && factors[axis] && factors[axis] * count == factors[coarser] &&
            count * box->axes[coarser].count < LONGEST_AXIS)
            box->wanted = (struct split){SPLIT_JOIN, axis, coarser};
    }
    return box->wanted.kind;
}

static void set_count(struct box *box, unsigned axis, uint64_t count) {
    box->axes[axis].count = count;
    if (count == 1)
        box->axes[axis] = box->axes[--box->axis_count];
}

unsigned box_split(const struct box *box, struct box parts[2]) {
    struct split split = box->wanted;
    struct axis axis = box->axes[split.axis];
    parts[0] = *box;
    parts[0].wanted.kind = SPLIT_NONE;
    if (split.kind == SPLIT_JOIN) {
        struct axis *derived = &parts[0].axes[split.at];
        parts[0].axes[split.axis].count *= derived->count;
        derived->is_derived = true;
        derived->finer_coordinate = axis.coordinate;
        derived->finer_scale = axis.scale * axis.count;
        return 1;
    }
    if (split.kind == SPLIT_DIGITS) {
        parts[0].axes[split.axis].count = split.at;
        parts[0].axes[parts[0].axis_count++] = (struct axis){
            .count = axis.count / split.at, .scale = axis.scale * split.at, .coordinate = axis.coordinate};
        return 1;
    }
    parts[1] = parts[0];
    parts[1].first[axis.coordinate] += axis.scale * split.at;
    set_count(&parts[0], split.axis, split.at);
    set_count(&parts[1], split.axis, axis.count - split.at);
    return 2;
}
