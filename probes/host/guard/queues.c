// With a queue of io_uring or Linux AIO, the kernel reaches memory that no call names. The guard then stands down.
// Their libraries make system calls by themselves, so their functions that set up a queue are stood in for.
#include "base/alloc.h"
#include "base/array.h"
#include "base/text.h"
#include "host/guard/loans.h"
#include "host/guard/masks.h"
#include "runtime/loads.h"
#include "runtime/stand_ins.h"

enum { ARGUMENTS_MAX = 5 };

typedef int queue_maker(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t);

static uint64_t make_queue(const void *original, const struct raw_arguments *arguments) {
    const uint64_t *words = arguments->words;
    int result = (*(queue_maker *const *)original)(words[0], words[1], words[2], words[3], words[4]);
    if (result >= 0)
        loan_everything_for_good();
    return (uint64_t)result;
}

static int attach(struct dl_phdr_info *object, size_t size, void *unused) {
    (void)size, (void)unused;
    static const char *const makers[] = {"io_setup",
                                         "io_queue_init",
                                         "io_uring_setup",
                                         "io_uring_queue_init",
                                         "io_uring_queue_init_mem",
                                         "io_uring_queue_init_params"};
    const char *name = path_basename(object->dlpi_name);
    if ((!starts_with(name, "libaio") && !starts_with(name, "liburing")) || !exports_set_writable(object, true))
        return 0;
    for (size_t i = 0; i < COUNT_OF(makers); i++) {
        ElfW(Sym) *symbol = exports_find(object, makers[i]);
        void *original = exports_address(object, symbol);
        if (symbol && !stand_in_exists(object, makers[i]))
            stand_in_for(object, symbol,
                         (struct stand_in){make_queue, alloc_copy((void *)&original, sizeof original), ARGUMENTS_MAX});
    }
    exports_set_writable(object, false);
    return 0;
}

__attribute__((constructor)) static void start_watching(void) {
    static struct load_watcher watcher = {.each_object = attach, .loaded = stand_ins_take_imports};
    if (guard_is_wanted())
        loads_watch(&watcher);
}
