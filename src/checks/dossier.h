// What the sightings under one key add up to, across processes and the passes of --confirm.
#pragma once

#include "base/array.h"
#include "base/table.h"

struct dossier {
    uint64_t key;
    ARRAY(uint32_t) former_ids; // that format version 1 gave those sightings, where it gave them another
    ARRAY(char *) tests;        // in which they were made, up to a limit
    UT_hash_handle hh;
};

// Makes an empty one if need be.
struct dossier *dossier_of(struct dossier **all, uint64_t key);
void dossier_add_former_id(struct dossier *dossier, uint32_t id);
void dossier_add_test(struct dossier *dossier, const char *test);
void dossiers_free(struct dossier **all);
