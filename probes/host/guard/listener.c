// The page guard follows the trace as it is written. It protects the host memory that queued work may use, and
// releases it as soon as the host has learnt that the work is complete. The command judges what it catches.
//
// Locks nest in one order: the channel's, under which all of this file runs, then the guard's.
#include <stdatomic.h>

#include "base/array.h"
#include "host/guard/blind_spots.h"
#include "host/guard/buffers.h"
#include "host/guard/faults.h"
#include "host/guard/forks.h"
#include "host/guard/graphs.h"
#include "host/guard/links.h"
#include "host/guard/loans.h"
#include "host/guard/lock.h"
#include "host/guard/masks.h"
#include "host/guard/origin.h"
#include "runtime/shim.h"

enum { RECORDS_UNTIL_IDLE = 256 };

static struct order *order; // NULL if the guard is off
static struct order_process *process;
static uint64_t knowledge_applied;
static unsigned records_until_idle;          // counts down while nothing is watched
static SHIM_THREAD_LOCAL uint32_t last_site; // if the thread's last call queued work on host memory

// Its thread is 0 once the order has been given anything else.
static struct launch_place {
    uint32_t thread;
    uint64_t context, stream;
} latest_launch;

static bool is_complete(const struct timestamp *timestamp) {
    return order_known(order, timestamp) >= GRADE_PRACTICAL;
}

// Work in one lane completes in order, so a repeated use only prolongs its watch.
static struct watch *watch_to_prolong(const struct use *use, const struct timestamp *timestamp) {
    for (size_t i = pages_watch_count(); i-- > 0;)
        if (pages_watch(i)->timestamp.own.lane == timestamp->own.lane && uses_equal(&pages_watch(i)->use, use))
            return pages_watch(i);
    return NULL;
}

static struct span pages_to_guard(const struct use *use, const struct buffer *buffer) {
    struct span needed = pages_under(span_of_region(&use->region));
    if (loans_cover_everything() || (buffer->memory == MEMORY_MANAGED && !protection_has_keys())) {
        blind_spots_count(loans_cover_everything() ? BLIND_ALL_LENT : BLIND_NO_KEYS);
        return (struct span){0};
    }
    if (buffer->memory == MEMORY_REGISTERED && !span_covers(buffer->guardable, needed))
        blind_spots_count(BLIND_SHARED_PAGES);
    return span_common(needed, buffer->guardable);
}

// A watch that protects nothing still serves to check system calls.
static void watch_use(const struct use *use, const struct timestamp *timestamp, const struct call *call) {
    struct buffer buffer;
    if (!buffers_find(span_of_bytes(use->region.start, 1), &buffer) || buffer.memory == MEMORY_ALIAS)
        return;
    struct watch *watch = watch_to_prolong(use, timestamp);
    if (watch) {
        watch->timestamp = *timestamp;
        watch->last_pc = 0;
        if (!watch->trimmed)
            return;
    }
    struct span pages = pages_to_guard(use, &buffer), parts[WATCH_PARTS];
    enum worth worth = budget_judge_use(pages, call->stack);
    if (worth == WORTH_NO_WATCH)
        return;
    budget_choose_pages(pages, call->stack, parts);
    if (!span_is_empty(parts[0]) && !faults_can_be_caught())
        parts[0] = parts[1] = (struct span){0};

    guard_lock();
    if (watch)
        pages_disarm(watch);
    else
        watch = pages_add_watch(
            (struct watch){.use = *use, .timestamp = *timestamp, .keyed = buffer.memory == MEMORY_MANAGED});
    if (watch) {
        for (size_t part = 0; part < WATCH_PARTS; part++)
            pages_assign(watch, part, parts[part]);
        watch->steps_left = WATCH_STEPS;
        watch->trimmed = false;
        watch->thread = call->thread;
        watch->outlasts_crowd = worth == WORTH_WATCH_IN_CROWD;
    }
    guard_unlock();
}

static void watch_uses(const struct uses *uses, const struct timestamp *timestamp, const struct call *call) {
    if (is_complete(timestamp))
        return;
    ARRAY_EACH (use, *uses)
        watch_use(use, timestamp, call);
    last_site = uses->count ? call->stack : 0;
}

// Removes the watches whose work is complete, and those on `doomed` bytes.
static void release(struct span doomed) {
    bool locked = false;
    for (size_t i = pages_watch_count(); i-- > 0;) {
        struct watch *watch = pages_watch(i);
        if (!is_complete(&watch->timestamp) && !span_holds(doomed, watch->use.region.start))
            continue;
        if (!locked)
            guard_lock();
        locked = true;
        pages_remove_watch(watch);
    }
    if (locked)
        guard_unlock();
    knowledge_applied = order_knowledge_version(order);
}

static void advance_order(const struct record *record) {
    graphs_attach(process, order_begin(process, record));
    order_finish(process, record);
}

static bool are_all_passed_over(const struct uses *uses, uint32_t stack) {
    ARRAY_EACH (use, *uses)
        if (!budget_passes_over(pages_under(span_of_region(&use->region)), stack))
            return false;
    return true;
}

static bool repeats_latest_launch(const struct launch_record *launch) {
    return launch->call.thread == latest_launch.thread && launch->call.context == latest_launch.context &&
           launch->stream == latest_launch.stream;
}

// With nothing watched, no edge that this work could add would ever matter. Nor does a launch add any to those of
// one just before it in its stream.
static void apply_work(const struct record *record) {
    const struct uses *uses = uses_of(record);
    const struct call *call = record_call(record);
    const struct launch_record *launch = record->type == RECORD_LAUNCH ? (const struct launch_record *)record : NULL;
    if ((!pages_watch_count() && are_all_passed_over(uses, call->stack)) ||
        (launch && !uses->count && repeats_latest_launch(launch)))
        return;
    latest_launch = (struct launch_place){launch ? call->thread : 0, call->context, record_handle(record)};
    records_until_idle = RECORDS_UNTIL_IDLE;
    struct timestamp timestamp = order_begin(process, record)->timestamp;
    order_finish(process, record);
    watch_uses(uses, &timestamp, call);
}

static void apply_graph_launch(const struct record *launch) {
    const struct order_step *step = order_begin(process, launch);
    const struct uses *uses = step->stream && step->exec ? graphs_uses(step->exec) : NULL;
    struct timestamp timestamp = step->timestamp;
    records_until_idle = RECORDS_UNTIL_IDLE;
    order_finish(process, launch);
    if (uses)
        watch_uses(uses, &timestamp, record_call(launch));
}

static void forget_buffer(const struct buffer *buffer) {
    release(buffer->bytes);
    buffers_remove(buffer);
    if (!pages_have_openings())
        return;
    struct span pages = pages_under(buffer->bytes);
    if (buffers_find(span_of_bytes(pages.start, page_bytes()), NULL))
        pages.start += page_bytes();
    if (buffers_find(span_of_bytes(pages.end - page_bytes(), page_bytes()), NULL))
        pages.end -= page_bytes();
    guard_lock();
    pages_forget_openings(pages);
    guard_unlock();
}

// An alias comes without a size, and reaches to the end of the buffer that it names.
static void apply_allocation(struct memory_record record) {
    struct buffer other;
    if (record.memory == MEMORY_ALIAS)
        record.size = buffers_find(span_of_bytes(record.backing, 1), &other) ? other.bytes.end - record.backing : 0;
    while (buffers_find(span_of_bytes(record.address, record.size), &other)) {
        if (record.memory == MEMORY_ALIAS && other.memory != MEMORY_ALIAS)
            return;
        forget_buffer(&other);
    }
    if (record.memory != MEMORY_ALIAS)
        links_forget(record.address, record.size);
    if (record.head.type == RECORD_ALLOC && buffers_add(&record))
        uses_note_range(record.address, record.size);
}

static void apply_variable(const struct variable_record *record) {
    struct buffer known;
    bool is_known = buffers_find(span_of_bytes(record->address, 1), &known) && known.bytes.start == record->address;
    if (record->memory == MEMORY_MANAGED && !is_known)
        apply_allocation((struct memory_record){.head.type = RECORD_ALLOC,
                                                .call.context = record->context,
                                                .address = record->address,
                                                .size = record->size,
                                                .memory = MEMORY_MANAGED});
    links_take(&record->head);
}

// A free that began before the buffer was made belongs to the address's previous owner, on another thread.
static void apply_free(const struct memory_record *record) {
    struct buffer buffer;
    if (buffers_find(span_of_bytes(record->address, 1), &buffer) && record->call.began >= buffer.created)
        forget_buffer(&buffer);
}

static void apply_context_end(const struct handle_record *record) {
    struct buffer buffer;
    for (struct span rest = EVERYWHERE; buffers_find(rest, &buffer); rest.start = buffer.bytes.end)
        if (order_same_context(process, buffer.context, record->handle))
            forget_buffer(&buffer);
    advance_order(&record->head);
}

// Such a wait comes before memory is unmapped, after which its pages may be anyone's.
static bool may_unmap(const struct wait_record *wait) {
    return wait->scope == WAIT_EVERYTHING || (wait->scope == WAIT_CONTEXT && wait->call.flags & WAIT_IN_PRACTICE);
}

// With nothing watched, these could only tell of work that no watch will ever have. They are followed for a while
// longer, since a lane is used again only once its work is known to be complete.
static bool is_idle_talk(const struct record *record) {
    bool is_wait = record->type == RECORD_WAIT_BEGIN || record->type == RECORD_WAIT_END;
    uint32_t scope = is_wait ? ((const struct wait_record *)record)->scope : WAIT_EVERYTHING;
    bool is_talk = scope == WAIT_STREAM || scope == WAIT_EVENT || record->type == RECORD_EVENT_RECORD ||
                   record->type == RECORD_EVENT_WAIT;
    if (!is_talk || pages_watch_count())
        return false;
    if (!records_until_idle)
        return true;
    records_until_idle--;
    return false;
}

static void apply_record(const struct record *record) {
    if (record->type != RECORD_LAUNCH && latest_launch.thread)
        latest_launch.thread = 0;
    if (is_idle_talk(record))
        return;
    switch (record->type) {
    case RECORD_LAUNCH:
    case RECORD_TRANSFER:
        apply_work(record);
        break;
    case RECORD_GRAPH_LAUNCH:
        apply_graph_launch(record);
        break;
    case RECORD_ALLOC:
    case RECORD_STREAM_ALLOC:
        apply_allocation(*(const struct memory_record *)record);
        break;
    case RECORD_FREE:
    case RECORD_STREAM_FREE:
        apply_free((const struct memory_record *)record);
        break;
    case RECORD_WAIT_END:
        if (!(record_call(record)->flags & WAIT_MAY_BE_INCIDENTAL))
            advance_order(record);
        break;
    case RECORD_VARIABLE:
        apply_variable((const struct variable_record *)record);
        break;
    case RECORD_POINTERS:
        uses_note_range(((const struct pointers_record *)record)->address,
                        ((const struct pointers_record *)record)->size);
        links_take(record);
        break;
    case RECORD_KERNEL:
        links_take(record);
        break;
    case RECORD_CONTEXT_END:
        apply_context_end((const struct handle_record *)record);
        break;
    default:
        if (record->type == RECORD_WAIT_BEGIN && may_unmap((const struct wait_record *)record))
            release(EVERYWHERE);
        advance_order(record);
    }
}

// What was opened for the driver or a host function must not let a later access through unseen.
static void close_driver_openings(void) {
    if (pages_open_for_driver()) {
        guard_lock();
        pages_close(OWNER_DRIVER);
        guard_unlock();
    }
}

// A host function may not call CUDA, so its thread's next call shows that it has returned.
static void on_record(const struct record *record) {
    if (!order || record->type == RECORD_HOST_ACCESS || record->type == RECORD_HOST_ACCESS_END)
        return;
    struct thread_role *role = faults_role();
    *role = (struct thread_role){.listening = true, .in_host_function = record->type == RECORD_HOST_FUNCTION_START};
    masks_adopt_thread();
    if (last_site && record_has_call(record)) {
        budget_note_sequel(last_site, record->type == RECORD_WAIT_BEGIN);
        last_site = 0;
    }
    apply_record(record);
    if (order_knowledge_version(order) != knowledge_applied)
        release((struct span){0});
    close_driver_openings();
    role->listening = false;
}

// Decoders read the program's memory after their last record, too.
static void on_driver_left(void) {
    static atomic_bool announced;
    close_driver_openings();
    blind_spots_send();
    if (!announced && protection_was_used() && !atomic_exchange(&announced, true))
        streamsan_emit_text(RECORD_GUARDING, 0, "");
}

static void on_start(void) {
    if (!guard_is_wanted())
        return;
    order = order_create(false);
    process = order_add_process(order, 0);
    origin_start();
    forks_follow();
}

__attribute__((constructor)) static void listen_to_records(void) {
    static struct shim_listener listener = {.started = on_start,
                                            .record = on_record,
                                            .driver_left = on_driver_left,
                                            .host_function_returned = close_driver_openings};
    shim_listen(&listener);
}
