#include "report/suppressing.h"

#include <inttypes.h>

#include "base/text.h"

// An id accepts one bug and no other; a function's name would also accept the next one made there.
static void write_suppression(FILE *out, const struct finding *finding) {
    struct text comment = {0};
    text_add(&comment, "# %s: ", severity_names[finding->severity]);
    text_add_printable(&comment, finding->message);
    ARRAY_EACH (citation, finding->citations) {
        const struct frame *top = citation_top(finding, citation);
        if (top && top->place.line) {
            text_add(&comment, "\n#   ");
            text_add_printable(&comment, top->file);
            text_add(&comment, ":%" PRIu32, top->place.line);
        }
    }
    fprintf(out, "%s\n%s:id=%08" PRIx32 "\n", comment.chars, finding_kind_names[finding->kind], finding_id(finding));
    free(comment.chars);
}

void suppressing_write(FILE *out, const struct findings *findings) {
    HASH_EACH (finding, findings->table) {
        if (finding->standing != STANDING_SUPPRESSED)
            write_suppression(out, finding);
        ARRAY_EACH (repeat, finding->repeats)
            write_suppression(out, *repeat);
    }
}
