// What `run` and `report` share: the analysis, the gate, the outputs, and the exit status.
#pragma once

#include "cli/options.h"
#include "report/text.h"
#include "report/timeline.h"

struct reporting {
    const struct options *options;
    struct analysis analysis;
    struct gate gate;
    struct text_report text;
    struct timeline *timeline;
    bool output_failed;
};

// Reads the gate's files, and refuses outputs that cannot be written, or that would overwrite each other or one of
// `inputs`. Writes nothing yet. Call reporting_free whatever it returns.
bool reporting_prepare(struct reporting *reporting, const struct options *options, char *const *inputs,
                       size_t input_count);
void reporting_start(struct reporting *reporting);
// Writes every output.
void reporting_finish(struct reporting *reporting);
int reporting_status(const struct reporting *reporting);
void reporting_free(struct reporting *reporting);
