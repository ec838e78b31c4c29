// A scripted program's analysis, and what a test expects of it.
#pragma once

#include "base/text.h"
#include "checks/analysis.h"
#include "checks/blind_spots.h"
#include "support/check.h"
#include "support/script.h"

static struct analysis analysis;
static struct disassembler *disassembler_in_use; // by the analyses that begin from now on

// Two non-blocking streams and a buffer, which most tests need.
static uint64_t one, other, buffer;
enum { BYTES = 256 };

static inline void begin_with(struct check_options options, uint32_t run_flags) {
    analysis_free(&analysis);
    analysis = (struct analysis){.options = options, .disassembler = disassembler_in_use};
    script_begin(analysis_take, &analysis, run_flags);
    one = new_stream(STREAM_NON_BLOCKING);
    other = new_stream(STREAM_NON_BLOCKING);
    buffer = new_memory(MEMORY_DEVICE, BYTES);
}

static inline void begin(void) {
    begin_with((struct check_options){0}, 0);
}

// Ends the program and lists its findings, as in "error stream-race, note host-race".
static inline const char *verdict(void) {
    static struct text list;
    script_end();
    list.length = 0;
    text_add(&list, "%s", "");
    HASH_EACH (finding, analysis.findings.table)
        text_add(&list, "%s%s %s", list.length ? ", " : "", severity_names[finding->severity],
                 finding_kind_names[finding->kind]);
    return list.chars;
}

static inline void assert_says(const char *text, const char *part) {
    if (!strstr(text, part))
        fail_msg("'%s' lacks '%s'", text, part);
}

static inline const struct finding *first_finding(void) {
    assert_non_null(analysis.findings.table);
    return analysis.findings.table;
}

static inline uint64_t blind_spots_saying(const char *part) {
    uint64_t count = 0;
    HASH_EACH (spot, analysis.coverage.blind_spots) {
        char *text = blind_spot_text(spot);
        count += strstr(text, part) ? spot->count : 0;
        free(text);
    }
    return count;
}

#define NODE(work) (begin_node(), AT(work), end_node())

static inline uint64_t graph_of(uint64_t node) {
    return instantiate(&node, 1, NULL, 0);
}

#define EXPECT(findings) assert_string_equal(verdict(), findings)
