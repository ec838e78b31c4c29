// The report for programs. Its fields are a public contract: add to them, and remove none.
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "gate/gate.h"

void json_report_write(FILE *out, const struct analysis *analysis, const struct gate *gate);

// Null for NULL. JSON must be UTF-8, so bytes that are not become \xNN.
json_t *json_text(const char *string);
// Takes over the value.
void json_print(FILE *out, json_t *value);
// An array of the names of the tests in which it was seen.
json_t *json_tests_of(const struct finding *finding);
