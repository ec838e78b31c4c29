#include "decode/decoders.h"

void provoke_before(struct api_call *api) {
    (void)api;
}
