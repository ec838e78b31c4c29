// The processes of a model by their numbers, which make the ids of names and stacks unique among them.
#pragma once

#include "model/names.h"

struct member {
    struct process *process; // NULL once it has ended
    struct names *names;     // NULL if the number is free. They outlast a joined process, as its peers may cite it
    const void *identity;
};

struct members {
    struct member *items;
    size_t count, capacity;
};

// The processes that find no number free all get this one, and cannot be joined.
enum { LAST_PROCESS_NUMBER = (1 << PROCESS_NUMBER_BITS) - 1 };

// Gives the process its number.
void members_add(struct members *members, struct process *process);
void members_remove(struct members *members, struct process *process);
// Returns the record with the process's number in its ids. A copy lasts until the next call.
const struct record *members_stamp(struct process *process, const struct record *record);
// Whose the id is.
struct names *members_names_of(const struct process *asker, uint32_t id);
// The one with that number, or the asker if none runs.
const struct process *members_process(const struct process *asker, unsigned number);
