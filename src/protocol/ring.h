// The shared memory through which one process sends its records to the command, as a stream of bytes.
// The process makes it and hands it over, so the command keeps what was written whatever becomes of the process.
//
// A question to SERVICE_RING carries the ring's descriptor; with none, it says that the process goes untraced.
// The answer is empty. It comes before the first record is written, so the command knows of every ring that has one.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum { RING_CAPACITY = 8 << 20, CACHE_LINE = 64, BOUNDS_MAX = 16 };

enum bounds_verdict { BOUNDS_UNKNOWN, BOUNDS_KNOWN, BOUNDS_NEVER_KNOWN }; // the last is for all launches of the kernel

// All that a launch may touch through its arguments.
struct launch_bounds {
    uint32_t verdict, count;
    struct launch_bound {
        uint64_t start, end; // if they are equal, it is anything that this pointer leads to
        bool writes;
    } items[BOUNDS_MAX];
};

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): each counter has a cache line to itself
struct ring {
    uint32_t version;
    int32_t pid;
    int32_t parent; // of a forked child, whose records count as that process's; else 0
    _Atomic uint32_t definitions;
    atomic_bool abandoned;     // the command reads no more
    atomic_bool out_of_memory; // the process writes no more
    _Alignas(CACHE_LINE) _Atomic uint64_t written;
    _Alignas(CACHE_LINE) _Atomic uint64_t read;
    _Atomic uint64_t judged;
    _Atomic uint64_t answered; // where the BOUNDS_QUERY ends to which `bounds` is the answer
    struct launch_bounds bounds;
    _Alignas(CACHE_LINE) unsigned char bytes[RING_CAPACITY];
};
