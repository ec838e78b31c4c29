// How frames that are not machine code are told apart. In a stack they follow the native ones, each kind innermost
// first.
#pragma once

// Set in a script frame's made-up address, and in no address of a process.
#define SCRIPT_ADDRESS_BIT (1ULL << 63)

#define PYTHON_MODULE "[python]"
#define NVTX_MODULE "[nvtx]" // the frame's function is a range's name
// Not a frame: those of the thread that waits for this one follow. Its function names the pool of workers.
#define WAITING_MODULE "[waiting]"
