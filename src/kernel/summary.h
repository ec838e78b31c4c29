// What the analysis hands to each launch's evaluation: the kernel's memory instructions, as expressions.
#pragma once

#include "kernel/analysis/expressions.h"
#include "kernel/kernel.h"
#include "kernel/launch/inputs.h"
#include "kernel/ptx/program.h"

// A memory reference: one instruction, along one chain of calls.
struct reference {
    uint32_t loop;
    expr reached;            // within an iteration of its loop
    expr address, size;      // EXPR_NONE if `why_unknown` or `descriptor_end`
    const char *why_unknown; // why nothing is known of the bytes
    uint32_t descriptor_end; // one past the offset in the arguments of the descriptor that it goes through, or 0
    enum descriptor_kind descriptor;
    enum access_mode mode;
    struct source_line line;
    const struct ptx_operand *operands; // tell its instruction, during the walk
    unsigned effects;
    enum atomic_scope scope;
    bool signals, polls;
    bool orders; // it is more than a plain atomic: volatile, acquire, release or part of a protocol with fences
    bool before_dependency_wait;
};

struct kernel_summary {
    struct expr_table exprs;
    ARRAY(struct reference) references; // those of one loop are together
    ARRAY(struct ptx_parameter) parameters;
    ARRAY(uint32_t) escaped_words; // offsets of the arguments that an access without a known base might use
    ARRAY(struct ptx_variable) variables;
    source_files files;
    struct declared_shape shape;
    uint32_t strictest_alignment; // among the parameters
    bool system_fence, launches_graph, may_poll_unseen;
    struct inputs inputs; // of the evaluations that any footprint cache has made
};
