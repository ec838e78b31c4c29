// What PTX knows exactly stays as it is. Measured regions are added, with the source line and the flags of the guess
// that each fulfils. Guesses go only if nothing can have escaped the measurement.
#include "model/measured.h"

#include "trace/measured.h"

enum { SPLITS_MAX = 4096 };
// Never sent by a probe.
enum { ACCESSES_NEVER_CAME = 1 << 30 };

struct node_measurement {
    uint64_t node;
    struct accesses_record *record;
    UT_hash_handle hh;
};

static const struct {
    uint32_t flag;
    enum shortfall shortfall;
} shortfalls[] = {
    {ACCESSES_NEVER_CAME, SHORTFALL_NEVER_CAME}, {ACCESSES_NOT_PATCHED, SHORTFALL_NOT_PATCHED},
    {ACCESSES_NO_TABLE, SHORTFALL_NO_TABLE},     {ACCESSES_TABLE_FULL, SHORTFALL_TABLE_FULL},
    {ACCESSES_HIDDEN, SHORTFALL_HIDDEN},
};

void measurements_add(struct measurements *measurements, const struct accesses_record *record) {
    if (TABLE_FIND(measurements->by_node, record->node))
        return;
    struct node_measurement *added = NEW(struct node_measurement);
    added->node = record->node;
    added->record = alloc_copy(record, record->head.size);
    TABLE_ADD(measurements->by_node, node, added);
}

void measurements_choose(struct measurements *measurements, const struct call *launch, uint64_t node) {
    static const struct accesses_record never_came = {.call.flags = ACCESSES_NEVER_CAME};
    if (!measurements->by_node) {
        measurements->chosen = launch->flags & LAUNCH_ACCESSES_FOLLOW ? &never_came : NULL;
        return;
    }
    const struct node_measurement *found = TABLE_FIND(measurements->by_node, node);
    measurements->chosen = found ? found->record : NULL;
}

static void node_measurement_free(struct node_measurement *measurement) {
    free(measurement->record);
    free(measurement);
}

void measurements_clear(struct measurements *measurements) {
    TABLE_FREE(measurements->by_node, node_measurement_free);
    measurements->chosen = NULL;
}

static enum shortfall shortfall_of(const struct accesses_record *measured) {
    uint32_t flags = measured->call.flags;
    for (size_t i = 0; i < COUNT_OF(shortfalls); i++)
        if (flags & shortfalls[i].flag)
            return shortfalls[i].flag == ACCESSES_HIDDEN && flags & ACCESSES_CODE_UNREAD ? SHORTFALL_CODE_UNREAD
                                                                                         : shortfalls[i].shortfall;
    return measured->count ? SHORTFALL_NONE : SHORTFALL_SAW_NOTHING;
}

bool measured_is_complete(const struct accesses_record *measured) {
    return shortfall_of(measured) == SHORTFALL_NONE;
}

// Its region is empty if the operand is damaged.
static struct access access_of(const struct operand_item *operand) {
    struct access access = {operand->region, .argument = -1, .mode = (uint8_t)operand->mode,
                            .evidence = EVIDENCE_MEASURED,
                            .certainty = operand->flags & OPERAND_SCATTERED ? CERTAINTY_GUESS : CERTAINTY_EXACT};
    if (!region_normalise(&access.region) || operand->mode > ACCESS_ATOMIC)
        access.region = region_of_range(0, 0);
    return access;
}

enum overlap measured_touches(const struct accesses_record *measured, struct byte_range range, struct access *place) {
    const struct operand_item *operands = RECORD_ITEMS(measured);
    struct region whole = region_of_range(range.start, range.end - range.start);
    enum overlap best = OVERLAP_NONE;
    for (uint32_t i = 0; i < measured->count && best != OVERLAP_CERTAIN; i++) {
        struct access access = access_of(&operands[i]);
        uint64_t shared;
        enum overlap overlap = region_overlap(&whole, &access.region, &shared);
        if (overlap == OVERLAP_NONE)
            continue;
        best = access.certainty == CERTAINTY_EXACT ? overlap : OVERLAP_UNDECIDED;
        access.region = region_of_range(shared, 1);
        *place = access;
    }
    return best;
}

// Where the region first leaves the allocation that it starts in, or enters one.
static uint64_t next_boundary(struct address_space *space, const struct region *region) {
    const struct mapping *first = space_first_mapping(space, region->start, region_end(region));
    return !first ? region_end(region) : first->range.start <= region->start ? first->range.end : first->range.start;
}

// Takes from the front of the region: all that lies before the boundary, or else its first row.
static struct region take_front(struct region *region, uint64_t boundary) {
    struct region front = *region;
    if (region_is_contiguous(region)) {
        front.width = boundary - region->start;
        *region = region_of_range(boundary, region->width - front.width);
        return front;
    }
    size_t outer = REGION_STEPS - 1;
    while (!region->steps[outer].count)
        outer--;
    struct region_step step = region->steps[outer];
    uint64_t first_end = region_end(region) - step.stride * (step.count - 1);
    uint64_t taken = first_end < boundary ? (boundary - first_end) / step.stride + 1 : 1;
    front.steps[outer].count = taken;
    region->steps[outer].count -= taken;
    region->start += taken * step.stride;
    region_normalise(&front);
    region_normalise(region);
    return front;
}

// The probe knows no allocations, so one region may run through several that lie side by side.
static void resolve_in_parts(struct address_space *space, struct access access, access_list *accesses,
                             unsigned *splits) {
    for (uint64_t boundary;
         *splits < SPLITS_MAX && (boundary = next_boundary(space, &access.region)) < region_end(&access.region);) {
        struct access front = access;
        ++*splits;
        front.region = take_front(&access.region, boundary);
        resolve_in_parts(space, front, accesses, splits);
    }
    ARRAY_PUSH(*accesses, access);
    space_resolve_last(space, accesses);
}

static bool may_fulfil(const struct access *measured, const struct access *foreseen) {
    return foreseen->allocation == measured->allocation &&
           (foreseen->mode == measured->mode || foreseen->direction_unknown) &&
           (foreseen->open || region_overlap(&foreseen->region, &measured->region, NULL) != OVERLAP_NONE);
}

// Of pointers into one allocation, the last before the access is the likeliest to be its base.
static uint64_t distance_from(const struct access *foreseen, const struct access *measured) {
    return foreseen->open ? measured->region.start - foreseen->region.start : 0;
}

// Code whose accesses are all known bounds them, where a measurement has only bounds of its own or a widened load.
// Returns false if the measured access must stand as it is. Otherwise all that it adds has been added.
static bool narrow_to_code(const struct access *measured, access_list *accesses, size_t foreseen) {
    bool any = false, only_exact = true;
    for (const struct access *one = accesses->items; one < accesses->items + foreseen; one++) {
        if (!may_fulfil(measured, one))
            continue;
        if (one->open || region_covers(&one->region, &measured->region))
            return false;
        any = true;
        only_exact &= one->certainty == CERTAINTY_EXACT;
    }
    if (measured->certainty == CERTAINTY_EXACT)
        return any && only_exact;
    for (size_t i = 0; i < foreseen; i++) {
        struct access narrowed = *measured;
        if (accesses->items[i].certainty == CERTAINTY_EXACT || !may_fulfil(measured, &accesses->items[i]))
            continue;
        narrowed.region = accesses->items[i].region;
        if (region_is_contiguous(&narrowed.region)) {
            struct byte_range own = access_extent(measured), bound = access_extent(&narrowed);
            uint64_t start = own.start > bound.start ? own.start : bound.start;
            narrowed.region = region_of_range(start, (own.end < bound.end ? own.end : bound.end) - start);
        }
        ARRAY_PUSH(*accesses, narrowed);
    }
    return true;
}

static void narrow_all_to_code(access_list *accesses, size_t foreseen) {
    size_t measured_end = accesses->count, kept = foreseen;
    for (size_t i = foreseen; i < accesses->count; i++) {
        struct access access = accesses->items[i];
        if (i >= measured_end || !narrow_to_code(&access, accesses, foreseen))
            accesses->items[kept++] = access;
    }
    accesses->count = kept;
}

// Returns false if PTX already has all of it. A flag that could make an error is taken only if all candidates agree.
static bool inherit(struct access *measured, const struct access *foreseen, size_t count) {
    const struct access *best = NULL;
    bool all_early = true;
    for (const struct access *one = foreseen; one < foreseen + count; one++) {
        if (!may_fulfil(measured, one))
            continue;
        bool exact = one->certainty == CERTAINTY_EXACT;
        if (exact && region_covers(&one->region, &measured->region))
            return false;
        measured->signals |= one->signals;
        measured->polls |= one->polls && !exact;
        all_early &= one->before_dependency_wait;
        if (!best || distance_from(one, measured) < distance_from(best, measured))
            best = one;
    }
    if (best) {
        measured->file = best->file;
        measured->line = best->line;
        measured->argument = best->argument;
        measured->operand = best->operand;
        measured->workspace = best->workspace;
        measured->before_dependency_wait = all_early;
    }
    return true;
}

// Where neither PTX nor emulation tells, the opcodes say only that some access of the kernel signals or polls.
static void suspect_flag(struct access *access, uint32_t flags) {
    bool small = region_byte_count(&access->region) <= FLAG_SIZE_MAX;
    access->signals = access->mode == ACCESS_ATOMIC || (small && flags & ACCESSES_MAY_SIGNAL);
    access->polls = small && access->mode != ACCESS_WRITE && flags & ACCESSES_MAY_POLL;
}

// Code that was not read may signal if it was seen to touch anything that could be a flag.
static bool shows_flag(const struct access *measured, size_t count) {
    for (const struct access *one = measured; one < measured + count; one++)
        if (one->mode == ACCESS_ATOMIC || region_byte_count(&one->region) <= FLAG_SIZE_MAX ||
            allocation_is_shared(one->allocation))
            return true;
    return false;
}

// Its small write to host memory may as well be a result, such as a norm, so reading that early stays a warning.
static void doubt_flag_for_host(struct access *access) {
    if (access->signals && access->mode == ACCESS_WRITE && allocation_is_host_visible(access->allocation)) {
        access->signals = false;
        access->certainty = CERTAINTY_GUESS;
    }
}

// No patch sees a constant being read, and a variable that the host never looked up has no address to match.
// Nor does a measurement tell on which side of a dependent launch's wait a byte was touched.
static bool outlives_measurement(const struct access *guess, const struct access *measured, size_t count) {
    bool seen = false;
    for (const struct access *one = measured; one < measured + count; one++) {
        seen |= one->allocation == guess->allocation;
        if (guess->before_dependency_wait && !one->before_dependency_wait && may_fulfil(one, guess))
            return true;
    }
    return !seen && guess->allocation->kind == MEMORY_VARIABLE;
}

static void drop_guesses(access_list *accesses, size_t foreseen) {
    size_t kept = 0;
    for (size_t i = 0; i < accesses->count; i++)
        if (i >= foreseen || accesses->items[i].certainty == CERTAINTY_EXACT ||
            outlives_measurement(&accesses->items[i], accesses->items + foreseen, accesses->count - foreseen))
            accesses->items[kept++] = accesses->items[i];
    accesses->count = kept;
}

static void add_operand(const struct operand_item *operand, bool code_unread, struct address_space *space,
                        access_list *accesses) {
    struct access access = access_of(operand);
    // Only its code could show that such a copy reads all of its block.
    uint8_t certainty = code_unread && operand->flags & OPERAND_COPIED_ASYNC ? CERTAINTY_GUESS : access.certainty;
    size_t first = accesses->count;
    unsigned splits = 0;
    access.certainty = CERTAINTY_EXACT; // so that a bound, too, reaches every allocation under it
    resolve_in_parts(space, access, accesses, &splits);
    size_t kept = first;
    for (size_t i = first; i < accesses->count; i++) {
        struct access part = accesses->items[i];
        part.certainty = certainty;
        if (certainty == CERTAINTY_EXACT || (part.allocation->kind != MEMORY_UNSEEN && !part.allocation->death))
            accesses->items[kept++] = part;
    }
    accesses->count = kept;
}

static enum shortfall why_still_guessed(const access_list *accesses, uint32_t flags) {
    ARRAY_EACH (access, *accesses) {
        if (access->certainty == CERTAINTY_EXACT)
            continue;
        if (access->evidence != EVIDENCE_MEASURED)
            return access->allocation->kind == MEMORY_VARIABLE ? SHORTFALL_VARIABLE : SHORTFALL_DEPENDENCY_WAIT;
        if (flags & ACCESSES_CODE_UNREAD && access->allocation->kind != MEMORY_UNSEEN)
            return SHORTFALL_CODE_UNREAD;
        if (access->mode == ACCESS_READ && flags & ACCESSES_PADS_READS)
            return SHORTFALL_PADDED_READS;
        return access->allocation->kind == MEMORY_UNSEEN ? SHORTFALL_UNSEEN_MEMORY : SHORTFALL_SCATTERED;
    }
    return SHORTFALL_NONE;
}

// Where the measuring itself failed, that is worth a blind spot of its own.
static void note_shortfall(enum shortfall shortfall, struct coverage *coverage, struct launch_knowledge *knowledge) {
    knowledge->unmeasured = shortfall;
    if (knowledge->missed ||
        (shortfall != SHORTFALL_HIDDEN && shortfall != SHORTFALL_CODE_UNREAD && shortfall != SHORTFALL_SAW_NOTHING))
        knowledge->missed = coverage_blind_spot(
            coverage, (struct blind_spot_cause){BLIND_SPOT_KERNEL_NOT_MEASURED, .shortfall = shortfall});
}

void measured_apply(const struct accesses_record *measured, const struct operation *operation,
                    struct address_space *space, struct coverage *coverage, access_list *accesses,
                    struct launch_knowledge *knowledge) {
    if (knowledge->exact)
        return;
    const struct operand_item *operands = RECORD_ITEMS(measured);
    uint32_t flags = measured->call.flags;
    size_t foreseen = accesses->count, kept = foreseen;
    bool knows_flags = operation->kernel->summary || (operation->emulated && !knowledge->missed);
    bool code_unread = flags & ACCESSES_CODE_UNREAD, signals_in_doubt = code_unread && !(flags & ACCESSES_MAY_SIGNAL);
    for (uint32_t i = 0; i < measured->count; i++)
        add_operand(&operands[i], code_unread, space, accesses);
    if (knows_flags && !knowledge->missed)
        narrow_all_to_code(accesses, foreseen);
    if (signals_in_doubt && shows_flag(accesses->items + foreseen, accesses->count - foreseen))
        flags |= ACCESSES_MAY_SIGNAL | ACCESSES_MAY_POLL;
    for (size_t i = foreseen; i < accesses->count; i++) {
        struct access access = accesses->items[i];
        if (!inherit(&access, accesses->items, foreseen))
            continue;
        if (!knows_flags)
            suspect_flag(&access, flags);
        // A pointer from nowhere may lead into the device's own heap, where blocks are reused unseen.
        if (access.allocation->kind == MEMORY_UNSEEN && knowledge->missed)
            access.certainty = CERTAINTY_GUESS;
        if (access.mode == ACCESS_READ && flags & ACCESSES_PADS_READS)
            access.certainty = CERTAINTY_GUESS;
        knowledge->signals_host |= access_may_signal_host(&access, knowledge->system_fence);
        if (signals_in_doubt && !knows_flags)
            doubt_flag_for_host(&access);
        accesses->items[kept++] = access;
    }
    accesses->count = kept;
    knowledge->polls_known &= knows_flags;
    knowledge->signals |= !knows_flags && flags & ACCESSES_MAY_SIGNAL;

    enum shortfall shortfall = shortfall_of(measured);
    if (shortfall == SHORTFALL_NONE && code_unread && space_has_textures(space))
        shortfall = SHORTFALL_CODE_UNREAD;
    if (shortfall != SHORTFALL_NONE) {
        note_shortfall(shortfall, coverage, knowledge);
        return;
    }
    drop_guesses(accesses, foreseen);
    knowledge->missed = NULL;
    knowledge->unmeasured = why_still_guessed(accesses, flags);
    knowledge->exact = knowledge->unmeasured == SHORTFALL_NONE;
}
