#include "order/lanes.h"

enum { FIRST_CAPACITY = 16, REUSE_TRIES = 4, PLENTY_OF_LANES = 256 };

static void *grown(void *items, size_t item_size, size_t old_count, size_t new_count) {
    items = alloc_resize(items, new_count * item_size);
    memset((char *)items + old_count * item_size, 0, (new_count - old_count) * item_size);
    return items;
}

static uint32_t add_lane(struct lanes *lanes) {
    if (lanes->count == lanes->capacity) {
        lanes->capacity = lanes->capacity ? 2 * lanes->capacity : FIRST_CAPACITY;
        lanes->last = grown(lanes->last, sizeof *lanes->last, lanes->count, lanes->capacity);
        lanes->witnesses = grown(lanes->witnesses, sizeof *lanes->witnesses, lanes->count, lanes->capacity);
        for (enum grade grade = GRADE_POSSIBLE; grade < GRADE_LIMIT; grade++)
            lanes->known[grade] = grown(lanes->known[grade], sizeof(uint64_t), lanes->count, lanes->capacity);
    }
    return lanes->count++;
}

void lanes_init(struct lanes *lanes) {
    *lanes = (struct lanes){0};
    add_lane(lanes);
}

void lanes_free(struct lanes *lanes) {
    free(lanes->last);
    free(lanes->witnesses);
    for (enum grade grade = GRADE_POSSIBLE; grade < GRADE_LIMIT; grade++)
        free(lanes->known[grade]);
    ARRAY_FREE(lanes->released);
}

// A program that waits only through cudaFree would pile lanes up. Taking its word costs only notes.
bool lanes_can_forget(struct lanes *lanes, struct epoch epoch) {
    if (lanes->count > PLENTY_OF_LANES && lanes_known(lanes, epoch) >= GRADE_PRACTICAL)
        lanes_learn_epoch(lanes, epoch, GRADE_SETTLED, &(struct witness){.means = LEARNT_BY_ASSUMPTION});
    return lanes_known(lanes, epoch) == GRADE_SETTLED;
}

// The latest release is the likeliest to fit; the others get their turns.
uint32_t lanes_acquire(struct lanes *lanes, const struct clock *clock) {
    for (size_t tries = 0; tries < REUSE_TRIES && tries < lanes->released.count; tries++) {
        size_t index = tries ? lanes->next_released++ % lanes->released.count : lanes->released.count - 1;
        struct epoch last = {lanes->last[lanes->released.items[index]], lanes->released.items[index]};
        if (lanes_can_forget(lanes, last) || clock_covers_epoch(clock, last)) {
            ARRAY_SWAP_OUT(lanes->released, index);
            return last.lane;
        }
    }
    return add_lane(lanes);
}

void lanes_release(struct lanes *lanes, uint32_t lane) {
    ARRAY_PUSH(lanes->released, lane);
}

void lanes_learn_epoch(struct lanes *lanes, struct epoch epoch, enum grade grade, const struct witness *witness) {
    if (grade == GRADE_NONE || lanes->known[grade][epoch.lane] >= epoch.tick)
        return;
    lanes->witnesses[epoch.lane][grade] = *witness;
    lanes->knowledge_version++;
    for (; grade > GRADE_NONE && lanes->known[grade][epoch.lane] < epoch.tick; grade--)
        lanes->known[grade][epoch.lane] = epoch.tick;
}

void lanes_learn(struct lanes *lanes, const struct clock *clock, enum grade grade, const struct witness *witness) {
    lanes_learn_epoch(lanes, clock->tip, grade, witness);
    if (!clock->rest || clock->rest->learnt >= grade)
        return;
    clock->rest->learnt = grade;
    for (size_t i = 0; i < clock->rest->count; i++)
        lanes_learn_epoch(lanes, clock->rest->epochs[i], grade, witness);
}

bool lanes_are_consistent(const struct lanes *lanes) {
    bool good = true, *released = alloc_zeroed(lanes->count);
    for (uint32_t lane = 0; lane < lanes->count; lane++) {
        good &= lanes->last[lane] <= (lane ? lanes->tick : 0);
        for (enum grade grade = GRADE_POSSIBLE; grade < GRADE_LIMIT; grade++)
            good &= lanes->known[grade][lane] <= (grade > GRADE_POSSIBLE ? lanes->known[grade - 1] : lanes->last)[lane];
    }
    ARRAY_EACH (lane, lanes->released) {
        good = good && *lane && *lane < lanes->count && !released[*lane];
        if (good)
            released[*lane] = true;
    }
    free(released);
    return good;
}
