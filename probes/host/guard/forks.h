// A child of fork shares its parent's pinned memory, so it can read a download early, as a checkpoint's writer may.
// It keeps those watches and no others. The command judges its accesses by what the parent has learnt by then.
#pragma once

void forks_follow(void);
