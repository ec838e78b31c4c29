#include "host/guard/origin.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <link.h>
#include <signal.h>
#include <string.h>

#include "arch/machine.h"
#include "base/text.h"
#include "host/guard/span.h"
#include "runtime/shim.h"

enum { UNWINDER_STACK_BYTES = 16 << 10 };

static struct span libc_code, threads_code, openmp_code, driver_code;
static struct span copy_code; // memcpy and memmove, which load only what they were asked for
static SHIM_THREAD_LOCAL uintptr_t harmless_address;

static int note_library(struct dl_phdr_info *info, size_t size, void *unused) {
    (void)size, (void)unused;
    const char *name = path_basename(info->dlpi_name);
    struct span *code = starts_with(name, "libc.so")      ? &libc_code
                        : starts_with(name, "libpthread") ? &threads_code
                        : starts_with(name, "libgomp")    ? &openmp_code
                        : starts_with(name, "libcuda.so") ? &driver_code
                                                          : NULL;
    for (const ElfW(Phdr) *segment = info->dlpi_phdr; code && segment < info->dlpi_phdr + info->dlpi_phnum; segment++)
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
            *code = span_of_bytes(info->dlpi_addr + segment->p_vaddr, segment->p_memsz);
    return 0;
}

void origin_start(void) {
    dl_iterate_phdr(note_library, NULL);
    void *libc = dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD);
    if (libc)
        copy_code = span_of_bytes((uintptr_t)dlsym(libc, "memmove"), MACHINE_MEMMOVE_BYTES);
}

static bool has_room_to_unwind(void) {
    stack_t stack;
    return sigaltstack(NULL, &stack) != 0 || !(stack.ss_flags & SS_ONSTACK) ||
           (uintptr_t)__builtin_frame_address(0) - (uintptr_t)stack.ss_sp >= UNWINDER_STACK_BYTES;
}

void origin_find(const ucontext_t *context, struct origin *origin) {
    uintptr_t pc = machine_pc(context);
    size_t count = has_room_to_unwind() ? streamsan_backtrace(origin->frames, ORIGIN_DEPTH) : 0, first = 0;
    // Some unwinders step back by a byte.
    while (first < count && pc - (uintptr_t)origin->frames[first] > 1)
        first++;
    memmove(origin->frames, origin->frames + first, (count - first) * sizeof *origin->frames);
    origin->frames[0] = (void *)(pc + 1);
    origin->count = first < count ? count - first : 1;

    size_t caller = 0;
    while (caller + 1 < origin->count && span_holds(libc_code, (uintptr_t)origin->frames[caller]))
        caller++;
    origin->in_driver = span_holds(driver_code, (uintptr_t)origin->frames[caller]);
}

bool origin_sleeps_unseen(uintptr_t pc) {
    return span_holds(libc_code, pc) || span_holds(threads_code, pc) || span_holds(openmp_code, pc) ||
           span_holds(driver_code, pc);
}

static bool may_read_ahead(uintptr_t pc) {
    return span_holds(libc_code, pc) && !span_holds(copy_code, pc);
}

bool origin_reads_ahead(uintptr_t pc, uintptr_t address, enum access_mode mode) {
    return mode == ACCESS_READ && may_read_ahead(pc) && address - harmless_address - 1 < MACHINE_READ_AHEAD_BYTES;
}

void origin_note_harmless(uintptr_t pc, uintptr_t address) {
    harmless_address = may_read_ahead(pc) ? address : 0;
}
