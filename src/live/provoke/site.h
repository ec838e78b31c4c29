// The call that --provoke=ID delays: chosen from an earlier run's finding, and recognised in a new run's stacks.
#pragma once

#include "protocol/provoke.h"
#include "symbols/binary.h"

struct site_frame {
    char *function, *file, *module; // "" if unknown; the file without its folder
    uint64_t line, offset;
};

struct site {
    ARRAY(struct site_frame) frames; // innermost first
    enum provoke_action action;
    bool is_both_sides; // the race is between two passes through this one place
    char *description;
};

// `request` is ID, ID:1 or ID:2. Returns NULL, or a message to free.
char *site_read(struct site *site, const char *request, const char *path);
void site_free(struct site *site);

// An address in a stack of the new run.
struct site_return {
    struct binary *binary; // NULL for a Python frame, whose address is its script_place
    uint64_t address;
};
bool site_has_module(const struct site *site, const char *path);
// The stack need hold only the addresses that lie in the site's modules.
bool site_matches(const struct site *site, const struct site_return *stack, size_t count);
