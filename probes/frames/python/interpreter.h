// The CPython in this process, and where it keeps what a stack needs.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Offsets in bytes, for 64-bit builds with the GIL. tests/cli/python.bats tries them on real interpreters.
struct python_layout {
    uint16_t thread_frame;  // in PyThreadState: the innermost frame, or with has_c_frame, the _PyCFrame that holds it
    uint16_t c_frame_frame; // in _PyCFrame
    bool has_c_frame;
    uint16_t frame_caller, frame_code;
    uint16_t frame_position; // a pointer to the instruction; without code_instructions, an int that numbers it
    uint16_t frame_owner;    // 0 if every frame runs Python code
    uint16_t code_name, code_file, code_first_line;
    uint16_t code_instructions, code_first_traceable; // 0 where the instructions lie outside the code object
    uint16_t ascii_characters, compact_characters;    // in a str
};

// These are the same in every version that has a layout.
enum {
    PYTHON_OBJECT_TYPE = 8,
    PYTHON_TYPE_BASIC_SIZE = 32,
    PYTHON_TYPE_DEALLOC = 48,
    PYTHON_STRING_LENGTH = 16,
    PYTHON_STRING_STATE = 32,
    PYTHON_STATE_WIDTH_SHIFT = 2,
    PYTHON_STATE_WIDTH_MASK = 7,
    PYTHON_STATE_COMPACT = 0x20,
    PYTHON_STATE_ASCII = 0x40,
    PYTHON_INSTRUCTION_SIZE = 2,
    PYTHON_FIRST_INTERNAL_OWNER = 3, // frames of this owner and later ones only mark a call from C
};

#define PYTHON_FIELD(type, object, offset) (*(__typeof__(type) *)((char *)(object) + (offset)))

// None of these functions needs the GIL.
struct interpreter {
    struct python_layout layout;
    void *code_type;
    void *(*this_thread)(void);
    int (*is_finalizing)(void);
    int (*line_at)(void *code, int byte_offset);
};

// NULL for a version of Python 3 that is not known.
const struct python_layout *python_layout_of(long minor);
// False if the process has none, or one that cannot be followed, which is then reported as a blind spot.
bool interpreter_find(struct interpreter *interpreter);
// Whether interpreter_find met one, of whatever version.
bool interpreter_was_seen(void);
