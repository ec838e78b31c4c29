// Host stacks and call names, each sent once.
#pragma once

void stacks_start(void);
