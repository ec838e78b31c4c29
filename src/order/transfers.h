// What the return of a copy or memset tells the host. It depends on the kinds of memory, not on the call's name.
// Source: "API synchronization behavior" in the CUDA Runtime API manual.
#pragma once

#include <stdbool.h>

#include "order/knowledge.h"

struct transfer_return {
    enum grade itself;     // the transfer and all before it are complete
    enum grade earlier;    // the stream's earlier work is
    bool joins_devices;    // it follows and precedes all work of the contexts concerned
    bool may_leave_device; // an end has no context, as pool and virtual memory have none, and may be on any other GPU
};

struct transfer_return transfer_return(const struct transfer_record *transfer);
// How sure it is that the call has finished with this operand when it returns, even if the transfer goes on.
enum grade transfer_operand_released(const struct transfer_record *transfer, const struct operand_item *operand);
