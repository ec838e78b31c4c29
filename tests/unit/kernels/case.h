// What the corpus of kernels needs from whoever runs it, and what it offers.
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// The best that the analysis is expected to say of all of a kernel's accesses, for every size drawn.
enum expectation { EXPECT_TIGHT, EXPECT_BOUNDED, EXPECT_OPEN, EXPECT_UNKNOWN, EXPECT_SOUND };

struct corpus_case {
    const char *kernel;
    enum expectation optimised, debug;
    void (*run)(void); // draws sizes, then launches once
};

void case_register(struct corpus_case added);
int case_pick(int low, int high);
// The middle of a fresh buffer of ints below 64, which reaches CASE_REACH bytes each way.
void *case_buffer(void);
enum { CASE_REACH = 1 << 19 };
// Called once the launch has run.
void case_launched(const uint32_t grid[3], const uint32_t block[3], const unsigned char *arguments, size_t size);
void case_record_atomic(const void *address, size_t size);

#ifdef __cplusplus
}
#endif
