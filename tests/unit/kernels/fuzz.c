// A libFuzzer target. Seed it with images or PTX whose kernel is called mark_target, as in sample.cu.
#include "unit/kernels/exercise.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    exercise_image(bytes, size, "mark_target");
    exercise_ptx((const char *)bytes, size, "mark_target");
    return 0;
}
