// Device memory made with the driver's virtual memory calls.
#pragma once

#include "scenario.h"
#include <cuda.h>

struct Mapping {
    CUdeviceptr address;
    size_t size;
};

inline CUmemAllocationProp device_properties() {
    CUmemAllocationProp properties = {};
    properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    return properties;
}

inline Mapping map_memory(CUmemGenericAllocationHandle memory, size_t size) {
    CUmemAccessDesc access = {device_properties().location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    Mapping mapping = {0, size};
    CHECK(cuMemAddressReserve(&mapping.address, size, 0, 0, 0));
    CHECK(cuMemMap(mapping.address, size, 0, memory, 0));
    CHECK(cuMemSetAccess(mapping.address, size, &access, 1));
    return mapping;
}

// `again` receives a second mapping of the same memory.
inline Mapping new_mapping(Mapping *again = nullptr) {
    CUmemAllocationProp properties = device_properties();
    CUmemGenericAllocationHandle memory;
    size_t size;
    CHECK(cuMemGetAllocationGranularity(&size, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
    CHECK(cuMemCreate(&memory, size, &properties, 0));
    Mapping mapping = map_memory(memory, size);
    if (again)
        *again = map_memory(memory, size);
    CHECK(cuMemRelease(memory)); // it lives on until it is unmapped
    return mapping;
}
