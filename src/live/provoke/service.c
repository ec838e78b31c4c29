#include "live/provoke/service.h"

#include <limits.h>

#include "live/control.h"
#include "trace/script_frames.h"

// Other modules stay unopened: a framework's symbols take seconds to read.
static enum provoke_action judge_stack(struct provoke_service *service, const char *bytes, size_t size) {
    struct site_return stack[PROVOKE_FRAMES_MAX];
    size_t count = 0;
    for (size_t at = 0; size - at >= sizeof(struct provoke_frame) && count < PROVOKE_FRAMES_MAX;) {
        struct provoke_frame frame;
        char path[PATH_MAX];
        memcpy(&frame, bytes + at, sizeof frame);
        at += sizeof frame;
        if (!frame.path_size || frame.path_size >= sizeof path || frame.path_size > size - at)
            return PROVOKE_NOTHING;
        memcpy(path, bytes + at, frame.path_size);
        path[frame.path_size] = '\0';
        at += frame.path_size;
        if (strcmp(path, PYTHON_MODULE) == 0)
            stack[count++] = (struct site_return){NULL, frame.address};
        else if (site_has_module(&service->site, path))
            stack[count++] =
                (struct site_return){binary_open(&service->binaries, path, &frame.build_id), frame.address};
    }
    return site_matches(&service->site, stack, count) ? service->site.action : PROVOKE_NOTHING;
}

static bool answer_probe(void *self, const struct question *question, struct answer *answer) {
    struct provoke_service *service = self;
    const struct control_message *message = &question->message;
    if (message->topic == PROVOKE_ASK_SITE)
        answer->value = judge_stack(service, question->bytes, message->size);
    else if (message->topic == PROVOKE_ASK_DELAY)
        answer->value = budget_grant(&service->budget, message->value);
    service->captured += message->topic == PROVOKE_TELL_CAPTURED;
    service->refused += message->topic == PROVOKE_TELL_REFUSED;
    return true;
}

void provoke_service_start(struct provoke_service *service) {
    control_offer(SERVICE_PROVOKE, answer_probe, service);
}

void provoke_service_stop(struct provoke_service *service) {
    control_withdraw(SERVICE_PROVOKE);
    binaries_free(&service->binaries);
}
