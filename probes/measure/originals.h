// The Sanitizer names an executable graph's nodes by the program's own handles only while the graph that it was made
// from exists. Most programs destroy that at once, so we put off its end until its last executable's.
#pragma once

#include <cuda.h>

void originals_note(CUgraphExec exec, CUgraph graph);
// `graph` is the parameter of a call that is about to destroy it. If it is still needed, an empty one takes its place.
void originals_keep_alive(CUgraph *graph);
void originals_release(CUgraphExec exec);
