// Sends the records that a probe would send for CUDA calls, about ordinary memory. No data moves.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "runtime/shim.h"

enum { PAGE = 4096, STREAM = 0x1000, OTHER_STREAM = 0x2000, EVENT = 0x3000, EXEC = 0x4000, TOKEN = 7 };

#define EXPECT(condition) ((condition) ? (void)0 : expectation_failed(__FILE__, __LINE__, #condition))
_Noreturn void expectation_failed(const char *file, int line, const char *condition);

// Defines what the program does when its argument is `name`.
#define CASE(name)                                              \
    static void name(void);                                     \
    __attribute__((constructor)) static void add_##name(void) { \
        add_case(#name, name);                                  \
    }                                                           \
    static void name(void)
void add_case(const char *name, void (*run)(void));

struct call call_named(const char *name, uint32_t flags);

char *allocate(enum memory_kind memory, size_t size);
char *pinned(size_t size);
char *device_memory(void); // an address that the CPU cannot use
void declare_memory(enum memory_kind memory, void *start, size_t size);
char *alias_of(void *host);
void free_memory(void *start, size_t size);

void upload(uint64_t stream, const void *source, size_t size);
void download(uint64_t stream, void *target, size_t size);
void download_rows(uint64_t stream, void *target, size_t width, size_t pitch, size_t rows);
// One call of over a megabyte, with the download last. A `starved` process can map no more memory meanwhile.
void download_in_large_batch(uint64_t stream, void *target, size_t size, bool starved);
void launch(uint64_t stream, const void *argument);
void instantiate_download(uint64_t exec, void *target, size_t size);
void disable_download(uint64_t exec);
void send_pair(enum record_type type, uint64_t stream, uint64_t object);
void send_handle(enum record_type type, uint64_t handle);
void wait_for(enum wait_scope scope, uint64_t handle);
void synchronize(uint64_t stream);

// These ask the kernel directly, past the hooks.
bool is_readable(const void *address);
bool is_writable(void *address);

static inline char load(const char *address) {
    return *(const volatile char *)address;
}

static inline void store(char *address, char value) {
    *(volatile char *)address = value;
}
