// Joins what was measured of a launch to what its PTX and arguments say.
#pragma once

#include "model/kernels.h"

// The ACCESSES records of the launch that comes next.
struct measurements {
    struct node_measurement *by_node;
    const struct accesses_record *chosen; // for the kernel in hand, or NULL
};

void measurements_add(struct measurements *measurements, const struct accesses_record *record);
// `node` is 0 outside a graph. If the launch was promised records and has none, it gets one that says so.
void measurements_choose(struct measurements *measurements, const struct call *launch, uint64_t node);
void measurements_clear(struct measurements *measurements);

// Whether the record holds every access that the kernel made to global memory.
bool measured_is_complete(const struct accesses_record *measured);
// `place` receives one access to the range. Bounds of scattered accesses give OVERLAP_UNDECIDED.
enum overlap measured_touches(const struct accesses_record *measured, struct byte_range range, struct access *place);

// `accesses` holds what is known of the launch without the measurement, and `knowledge` how good that is.
void measured_apply(const struct accesses_record *measured, const struct operation *operation,
                    struct address_space *space, struct coverage *coverage, access_list *accesses,
                    struct launch_knowledge *knowledge);
