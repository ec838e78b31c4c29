#include "checks/blind_spots.h"

const char *shortfall_text(enum shortfall shortfall) {
    static const char *const texts[] = {
        [SHORTFALL_NONE] = "",
        [SHORTFALL_NEVER_CAME] = "the kernel had not ended when its measurement was needed",
        [SHORTFALL_NOT_PATCHED] = "the Sanitizer library could not patch the kernel",
        [SHORTFALL_NO_TABLE] = "no table was free to measure the kernel in",
        [SHORTFALL_TABLE_FULL] = "the kernel touched more than the table holds (STREAMSAN_TABLE_MIB enlarges it)",
        [SHORTFALL_HIDDEN] = "the kernel has TMA copies, textures or child launches, which cannot be measured",
        [SHORTFALL_SAW_NOTHING] = "the measurement saw no access at all, which proves nothing",
        [SHORTFALL_VARIABLE] = "accesses to a constant, or to a variable that the host never names, cannot be measured",
        [SHORTFALL_DEPENDENCY_WAIT] =
            "a measurement does not show which accesses came before the kernel's dependency wait",
        [SHORTFALL_PADDED_READS] =
            "the kernel has asynchronous copies of a varying size, which are measured only as whole blocks",
        [SHORTFALL_UNSEEN_MEMORY] =
            "the kernel touched memory that was never seen allocated, so its owner may have changed",
        [SHORTFALL_SCATTERED] = "the kernel's accesses were too scattered to list, and only their bounds were kept",
        [SHORTFALL_CODE_UNREAD] =
            "a closed library's code is not read, and the kernel may do more than a measurement shows",
    };
    return texts[shortfall];
}

char *blind_spot_text(const struct blind_spot *spot) {
    static const char *const texts[] = {
        [BLIND_SPOT_TOLD] = "",
        [BLIND_SPOT_KERNEL_NOT_UNDERSTOOD] = "kernel not understood: ",
        [BLIND_SPOT_KERNEL_CODE_UNSEEN] = "kernel not understood: its code was not seen",
        [BLIND_SPOT_KERNEL_NOT_MEASURED] = "kernel not fully measured: ",
        [BLIND_SPOT_LIBRARY_CALL] = "library call whose operands are not all known: ",
        [BLIND_SPOT_ADOPTED_STREAM] = "stream never seen created, taken as blocking",
        [BLIND_SPOT_FORGOTTEN_ACCESS] = "pending access forgotten, as too many were pending",
        [BLIND_SPOT_TOO_MANY_WAITS] = "too many pending waits on memory: later races are only warnings",
        [BLIND_SPOT_FOREIGN_WAIT] = "wait for another process or API",
        [BLIND_SPOT_UNTRACED_PEER] = "memory shared with a process that was not seen to take or give it",
        [BLIND_SPOT_LATE_PAGEABLE_SOURCE] = "pageable source that a batched copy may read after the call",
        [BLIND_SPOT_UNKNOWN_GRAPH] = "launch of a graph never seen instantiated",
        [BLIND_SPOT_UNKNOWN_NODE_EDITED] = "edit of an unknown graph node",
        [BLIND_SPOT_UNMODELLED_NODE] = "graph node that is not modelled",
        [BLIND_SPOT_UNSEEN_POOL] = "graph launched over a pool whose frees are not seen: ",
    };
    const struct blind_spot_cause *cause = &spot->cause;
    return alloc_format("%s%s", texts[cause->kind], cause->detail ? cause->detail : shortfall_text(cause->shortfall));
}
