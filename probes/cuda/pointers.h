// Finds the pointers that the program leaves in memory for its kernels. Nothing else that it reads is kept or sent.
#pragma once

#include "cuda/decoders.h"

// It keeps its own list of allocations. Each must leave it before the driver takes it away, as its bytes may be read.
void pointers_note_allocation(uint64_t address, uint64_t size, enum memory_kind memory, uint64_t context);
void pointers_note_variable(const struct variable_record *variable);
void pointers_forget(uint64_t address, uint64_t size);
void pointers_forget_context(uint64_t context);
void pointers_forget_image(uint32_t image);

// Sends those that the copy has put in device memory.
void pointers_send_uploaded(const struct transfer_record *transfer);
// Sends those in the pinned and managed memory that the launch's arguments and its image's variables lead to.
// A graph's node runs later, so its pointers only tell the guard where to watch.
void pointers_send_reachable(const struct launch_record *launch, uint32_t image, bool is_node);
