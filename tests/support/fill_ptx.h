// A kernel, fill(out), in which each thread writes its own 4 bytes.
#pragma once

#define FILL_PTX                                                                               \
    ".version 8.0\n.target sm_90\n.address_size 64\n.visible .entry fill(.param .u64 out) {\n" \
    ".reg .b32 %r<2>; .reg .b64 %rd<4>;\n"                                                     \
    "ld.param.u64 %rd1, [out]; mov.u32 %r1, %tid.x; mul.wide.u32 %rd2, %r1, 4;\n"              \
    "add.s64 %rd3, %rd1, %rd2; st.global.u32 [%rd3], %r1; ret;\n}\n"
