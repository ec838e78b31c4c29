// The ways by which a kernel may reach memory that its arguments do not point into: pointers in memory, and its image's
// __managed__ variables. For the listener only.
#pragma once

#include "base/array.h"
#include "trace/records.h"

typedef ARRAY(uint64_t) address_list;

// POINTERS, KERNEL and VARIABLE.
void links_take(const struct record *record);
// Something new lies there.
void links_forget(uint64_t address, uint64_t size);

void links_add_variables(address_list *addresses, uint32_t kernel);
// Appends all that the addresses lead to.
void links_follow(address_list *addresses);
