// Measures the launch that a thread is making: one kernel, or the kernel nodes of a graph.
#pragma once

#include "measure/library.h"
#include "trace/records.h"

// In this order, within the driver call.
void measure_enter(CUcontext context);
void measure_graph(const Sanitizer_GraphLaunchData *graph);
void measure_kernel(const Sanitizer_LaunchData *kernel, CUgraphNode node);
bool measure_launched(const struct call *call, CUstream stream); // a decode_measurer
void measure_exit(void);

// Whether the thread is loading or launching our own code.
bool measure_is_busy(void);
// Graphs that the device may launch are left alone: they would write to a table that was lent to someone else.
void measure_note_exec(const Sanitizer_GraphExecData *exec, bool exists);
