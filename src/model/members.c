#include "model/process.h"
#include "trace/library_call.h"
#include "trace/schema.h"

void members_add(struct members *members, struct process *process) {
    unsigned number = 0;
    while (number < members->count && members->items[number].names)
        number++;
    process->number = number;
    if (number == LAST_PROCESS_NUMBER)
        return;
    if (number == members->count)
        ARRAY_PUSH(*members, (struct member){0});
    members->items[number] = (struct member){process, process->names, process->observer->identity};
}

static void forget(struct member *member) {
    names_free(member->names);
    *member = (struct member){0};
}

void members_remove(struct members *members, struct process *process) {
    if (process->number == LAST_PROCESS_NUMBER) {
        names_free(process->names);
        return;
    }
    bool any_joined = false;
    members->items[process->number].process = NULL;
    if (!process->sharing.is_joined)
        forget(&members->items[process->number]);
    ARRAY_EACH (member, *members)
        any_joined |= member->process && member->process->sharing.is_joined;
    ARRAY_EACH (member, *members)
        if (!any_joined && member->names && !member->process)
            forget(member);
}

static void stamp_id(const uint32_t *id, unsigned number) {
    if (*id)
        *(uint32_t *)id = own_id(*id) | number << OWN_ID_BITS;
}

static void stamp(const struct record *copy, unsigned number) {
    const struct library_call_item *library_call = record_library_call(copy);
    stamp_id(&record_call(copy)->name, number);
    stamp_id(&record_call(copy)->stack, number);
    if (library_call) {
        stamp_id(&library_call->name, number);
        LIBRARY_OPERAND_EACH (operand, library_call)
            stamp_id(&operand->name, number);
    }
    if (copy->type == RECORD_NODE)
        NODE_WORK_EACH (work, (const struct node_record *)copy)
            stamp(work, number);
}

const struct record *members_stamp(struct process *process, const struct record *record) {
    if (!record_has_call(record))
        return record;
    ARRAY_RESERVE(process->stamped, record->size / sizeof *process->stamped.items);
    const struct record *copy = memcpy(process->stamped.items, record, record->size);
    stamp(copy, process->number);
    return copy;
}

static const struct member *other_member(const struct process *asker, unsigned number) {
    const struct members *members = &asker->model->members;
    return number != asker->number && number < members->count && members->items[number].names ? &members->items[number]
                                                                                              : NULL;
}

struct names *members_names_of(const struct process *asker, uint32_t id) {
    const struct member *other = id ? other_member(asker, id >> OWN_ID_BITS) : NULL;
    return other ? other->names : asker->names;
}

const struct process *members_process(const struct process *asker, unsigned number) {
    const struct member *other = other_member(asker, number);
    return other && other->process ? other->process : asker;
}

const void *process_peer(const struct process *process, unsigned number) {
    const struct member *other = other_member(process, number);
    return other ? other->identity : NULL;
}

unsigned process_number(const struct process *process) {
    return process->number;
}
