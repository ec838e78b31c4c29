// One function for each command. Each returns the exit status.
#pragma once

#include "cli/options.h"

int command_run(const struct options *options);
int command_record(const struct options *options); // run with --record
int command_report(const struct options *options);
int command_dump(const struct options *options);
int command_explain(const struct options *options);
int command_doctor(const struct options *options);
