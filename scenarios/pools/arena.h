// A pool that gives out its lowest free block, and describes itself through NVTX's memory API.
#pragma once

#include <nvtx3/nvToolsExtMem.h>

#include "graph.h"

class Arena {
    static const int BLOCKS = 4;
    int *base = new_device(0, BLOCKS *N);
    bool taken[BLOCKS] = {};
    nvtxDomainHandle_t domain = nvtxDomainCreateA("arena");
    nvtxMemHeapHandle_t heap;

  public:
    Arena() {
        nvtxMemVirtualRangeDesc_t range = {BLOCKS * BYTES, base};
        nvtxMemHeapDesc_t description = {};
        description.extCompatID = NVTX_EXT_COMPATID_MEM;
        description.structSize = sizeof description;
        description.usage = NVTX_MEM_HEAP_USAGE_TYPE_SUB_ALLOCATOR;
        description.type = NVTX_MEM_TYPE_VIRTUAL_ADDRESS;
        description.typeSpecificDescSize = sizeof range;
        description.typeSpecificDesc = &range;
        heap = nvtxMemHeapRegister(domain, &description);
    }

    int *take() {
        int index = 0;
        while (taken[index])
            index++;
        taken[index] = true;
        nvtxMemVirtualRangeDesc_t range = {BYTES, base + index * N};
        nvtxMemRegionsRegisterBatch_t batch = {
            NVTX_EXT_COMPATID_MEM, sizeof batch, NVTX_MEM_TYPE_VIRTUAL_ADDRESS, heap, 1, sizeof range, &range, nullptr};
        nvtxMemRegionsRegister(domain, &batch);
        return base + index * N;
    }

    void give_back(int *block) {
        nvtxMemRegionRef_t region = {block};
        nvtxMemRegionsUnregisterBatch_t batch = {
            NVTX_EXT_COMPATID_MEM, sizeof batch, NVTX_MEM_REGION_REF_TYPE_POINTER, 1, sizeof region, &region};
        nvtxMemRegionsUnregister(domain, &batch);
        taken[(block - base) / N] = false;
    }
};
