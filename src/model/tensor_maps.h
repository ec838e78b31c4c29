// The tensor maps that a program has encoded, so that they can be recognised among the arguments of its launches.
#pragma once

#include "trace/records.h"

// The latest that the program has encoded. A zeroed one is empty.
struct tensor_maps {
    struct tensor_map *table; // the oldest first
};

void tensor_maps_take(struct tensor_maps *maps, const struct tensor_map_record *record);
// The bytes that bound the tensor of the map at that offset of the arguments, or NULL if no known map is there.
const struct region *tensor_maps_find(const struct tensor_maps *maps, const struct launch_record *launch,
                                      size_t offset);
void tensor_maps_free(struct tensor_maps *maps);
