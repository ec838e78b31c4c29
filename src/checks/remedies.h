// How to order two operations, in the words of the language that the program is written in. The caller frees the text.
#pragma once

#include "checks/wording.h"

// Makes the later one's stream wait for the earlier one.
char *remedy_for_streams(struct checks *checks, const struct finding *finding, const struct conflict *race);
// Makes the host wait for it.
char *remedy_for_host(struct checks *checks, const struct finding *finding, const struct conflict *race);
enum package package_of_race(struct checks *checks, const struct conflict *race);
