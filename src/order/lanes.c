#include "order/lanes.h"

#include <string.h>

enum { REUSE_TRIES = 4, PLENTY_OF_LANES = 256 };

static uint64_t *grown(uint64_t *ticks, size_t old_count, size_t new_count) {
    ticks = alloc_resize(ticks, new_count * sizeof *ticks);
    memset(ticks + old_count, 0, (new_count - old_count) * sizeof *ticks);
    return ticks;
}

// The latest release is the likeliest to fit; the others get their turns.
uint32_t lanes_acquire_after(struct lanes *lanes, const struct clock *clock) {
    for (size_t tries = 0; tries < REUSE_TRIES && tries < lanes->released.count; tries++) {
        size_t index = tries ? lanes->next_released++ % lanes->released.count : lanes->released.count - 1;
        struct point last = {lanes->released.items[index], lanes->last[lanes->released.items[index]]};
        // A program that waits only through cudaFree would pile lanes up. Taking its word costs only notes.
        if (lanes->count > PLENTY_OF_LANES && lanes_known(lanes, last) == GRADE_PRACTICAL)
            lanes_learn_point(lanes, last);
        if (lanes_known(lanes, last) == GRADE_GUARANTEED || clock_covers(clock, last)) {
            ARRAY_SWAP_OUT(lanes->released, index);
            return last.lane;
        }
    }
    if (lanes->count == lanes->capacity) {
        lanes->capacity = lanes->capacity ? 2 * lanes->capacity : 16;
        lanes->last = grown(lanes->last, lanes->count, lanes->capacity);
        for (enum grade grade = GRADE_POSSIBLE; grade < GRADE_LIMIT; grade++)
            lanes->known[grade] = grown(lanes->known[grade], lanes->count, lanes->capacity);
    }
    return lanes->count++;
}

void lanes_release(struct lanes *lanes, uint32_t lane) {
    ARRAY_PUSH(lanes->released, lane);
}

struct point lanes_advance(struct lanes *lanes, uint32_t lane) {
    lanes->last[lane] = ++lanes->tick;
    return (struct point){lane, lanes->tick};
}

void lanes_free(struct lanes *lanes) {
    free(lanes->last);
    for (enum grade grade = GRADE_POSSIBLE; grade < GRADE_LIMIT; grade++)
        free(lanes->known[grade]);
    ARRAY_FREE(lanes->released);
}

void lanes_learn(struct lanes *lanes, const struct clock *clock, enum grade grade) {
    if (grade == GRADE_NONE)
        return;
    ARRAY_EACH (point, clock->points) {
        for (enum grade weaker = grade; weaker > GRADE_NONE; weaker--) {
            if (lanes->known[weaker][point->lane] >= point->tick)
                break;
            lanes->known[weaker][point->lane] = point->tick;
            lanes->lessons++;
        }
    }
}

enum grade lanes_known(const struct lanes *lanes, struct point point) {
    enum grade grade = GRADE_GUARANTEED;
    while (grade > GRADE_NONE && point.tick && lanes->known[grade][point.lane] < point.tick)
        grade--;
    return grade;
}

bool lanes_all_known(const struct lanes *lanes, const struct clock *clock) {
    ARRAY_EACH (point, clock->points)
        if (lanes_known(lanes, *point) != GRADE_GUARANTEED)
            return false;
    return true;
}
