#include "symbols/site.h"

#include "base/hash.h"
#include "base/text.h"
#include "symbols/names.h"
#include "symbols/sources.h"

// A site spans a few frames, to tell apart the callers of a wrapper. Without lines it needs more, since the first
// several may be a stripped runtime's.
enum { SITE_FRAMES = 4, SITE_FRAMES_WITHOUT_LINES = 10 };

static uint64_t hash_frame(uint64_t hash, const struct frame *frame) {
    struct name_part name = name_identifier(frame->function);
    hash = hash_bytes(hash, name.start, (size_t)name.length);
    if (!frame->place.line)
        return hash_word(name.length ? hash : hash_string(hash, frame->module), frame->place.offset);
    hash = hash_string(hash, path_basename(frame->file));
    if (frame->text[0])
        return hash_word(hash_word(hash, source_code_hash(frame->text, frame->file)), frame->place.twins);
    return hash_word(hash, frame->place.line - frame->place.function_line);
}

uint64_t site_of_frames(const frame_list *frames, size_t first, size_t end) {
    uint64_t hash = 0;
    bool has_lines = first < end && frame_is_users(&frames->items[first]);
    size_t left = has_lines ? SITE_FRAMES : SITE_FRAMES_WITHOUT_LINES;
    for (size_t at = first; at < end && left; at++) {
        const struct frame *frame = &frames->items[at];
        bool recursion = at > first && frame->place.line && strcmp(frame->function, frame[-1].function) == 0;
        if ((!has_lines || frame_is_users(frame)) && !recursion) {
            hash = hash_frame(hash, frame);
            left--;
        }
    }
    return hash;
}

uint64_t site_of_work(const frame_list *frames, size_t first, size_t end, bool has_callers) {
    if (has_callers && first < end && frame_is_users(&frames->items[first]) && !frame_is_python(&frames->items[first]))
        return site_of_frames(frames, first, end);
    size_t at = first + 1;
    while (at < end && frames->items[at].thread == frames->items[first].thread &&
           !frame_is_in_openmp(&frames->items[at]))
        at++;
    return site_of_frames(frames, first, at < end ? at : end);
}

uint64_t site_with_packages(uint64_t site, const frame_list *frames, size_t lead, size_t end) {
    size_t left = SITE_FRAMES;
    for (size_t at = lead; at < end && left; at++) {
        if (at == lead || frame_is_packages(&frames->items[at])) {
            site = hash_frame(site, &frames->items[at]);
            left--;
        }
    }
    return site;
}
