#include "cli/look_ahead.h"

#include <sys/stat.h>

#include "trace/file.h"

static void expect_machine_code(void *disassembler, const struct record *record) {
    const struct machine_code_record *code = (const struct machine_code_record *)record;
    if (record->type == RECORD_MACHINE_CODE)
        disassembler_expect(disassembler, RECORD_ITEMS(code), code->count);
}

// A pipe can be read only once. Damage is reported when the analysis meets it.
static void scan_traces(void *self) {
    const struct look_ahead *ahead = self;
    struct stat status;
    for (size_t i = 0; i < ahead->count; i++)
        if (stat(ahead->paths[i], &status) == 0 && S_ISREG(status.st_mode))
            free(trace_read(ahead->paths[i], expect_machine_code, ahead->disassembler));
}

void look_ahead_arrange(struct look_ahead *ahead) {
    if (ahead->disassembler)
        disassembler_on_first_miss(ahead->disassembler, (struct disassembler_hook){scan_traces, ahead});
}
