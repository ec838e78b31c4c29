// Gives work the operands of the library call that queues it.
#pragma once

// Ends the latest work record with them, if it is a launch or a transfer and the thread is in such a call.
void library_call_attach(void);
