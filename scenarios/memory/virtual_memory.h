// Device memory made with the driver's virtual memory calls.
#pragma once

#include "scenario.h"
#include <cuda.h>

struct Mapping {
    CUdeviceptr address;
    size_t size;
};

inline Mapping new_mapping() {
    CUmemAllocationProp properties = {};
    properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    CUmemAccessDesc access = {properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUmemGenericAllocationHandle memory;
    Mapping mapping;
    CHECK(cuMemGetAllocationGranularity(&mapping.size, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
    CHECK(cuMemAddressReserve(&mapping.address, mapping.size, 0, 0, 0));
    CHECK(cuMemCreate(&memory, mapping.size, &properties, 0));
    CHECK(cuMemMap(mapping.address, mapping.size, 0, memory, 0));
    CHECK(cuMemSetAccess(mapping.address, mapping.size, &access, 1));
    CHECK(cuMemRelease(memory)); // it lives on until it is unmapped
    return mapping;
}
