#include "kernel/launch/arguments.h"

enum { STRICTEST_ALIGNMENT = 1024 };

static uint64_t place_after(uint64_t end, const struct ptx_parameter *parameter, uint32_t bias) {
    return ((end + bias + parameter->alignment - 1) & -(uint64_t)parameter->alignment) - bias;
}

static uint64_t end_of(const struct kernel_summary *summary, size_t count, uint32_t bias) {
    uint64_t end = 0;
    for (size_t i = 0; i < count; i++)
        end = place_after(end, &summary->parameters.items[i], bias) + summary->parameters.items[i].size;
    return end;
}

static void move_arguments(const struct kernel_summary *summary, struct kernel_launch *launch,
                           struct argument_layout *layout) {
    uint64_t size = end_of(summary, summary->parameters.count, 0), given = 0;
    ARRAY_RESERVE(layout->moved, size + 1);
    memset(layout->moved.items, 0, size);
    ARRAY_EACH (parameter, summary->parameters) {
        given = place_after(given, parameter, layout->bias);
        memcpy(layout->moved.items + parameter->offset, launch->arguments + given, parameter->size);
        given += parameter->size;
    }
    launch->arguments = layout->moved.items;
    launch->arguments_size = size;
}

bool arguments_arrange(const struct kernel_summary *summary, struct kernel_launch *launch,
                       struct argument_layout *layout) {
    uint32_t strictest = summary->strictest_alignment;
    layout->bias = 0;
    if (!arguments_may_move(summary))
        return true;
    for (; layout->bias < strictest && layout->bias < STRICTEST_ALIGNMENT; layout->bias += SURE_ALIGNMENT) {
        uint64_t end = end_of(summary, summary->parameters.count, layout->bias);
        if (end && launch->arguments_size >= end && launch->arguments_size - end < SURE_ALIGNMENT) {
            move_arguments(summary, launch, layout);
            return true;
        }
    }
    launch->arguments_size = 0;
    return false;
}

int arguments_index(const struct kernel_summary *summary, uint32_t offset) {
    int index = (int)summary->parameters.count - 1;
    while (index > 0 && summary->parameters.items[index].offset > offset)
        index--;
    return index;
}

uint32_t arguments_given_offset(const struct kernel_summary *summary, const struct argument_layout *layout,
                                uint32_t offset) {
    if (!layout->bias)
        return offset;
    int index = arguments_index(summary, offset);
    const struct ptx_parameter *parameter = &summary->parameters.items[index];
    uint64_t start = place_after(end_of(summary, (size_t)index, layout->bias), parameter, layout->bias);
    return (uint32_t)start + offset - parameter->offset;
}
