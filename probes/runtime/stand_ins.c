#include "runtime/stand_ins.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "arch/entries.h"
#include "base/hash.h"
#include "base/key_map.h"
#include "runtime/interpose.h"

static struct stand_in stand_ins[ENTRY_COUNT + 1];
static struct original {
    void *address;
    const char *name;
} originals[ENTRY_COUNT + 1];
static size_t stand_in_count;
static struct key_map by_symbol;     // a library that is loaded again gets its entries back
static struct key_map fresh_entries; // by the address that each stands for, while imports have yet to be replaced

uint64_t entry_reached(double a, double b, double c, double d, double number, uint64_t first, ...) {
    uint64_t index;
    memcpy(&index, &number, sizeof index);
    const struct stand_in *stand_in = &stand_ins[index];
    struct raw_arguments arguments = {{a, b, c, d}, {first}};
    va_list rest;
    va_start(rest, first);
    for (size_t i = 1; i < stand_in->word_count; i++)
        arguments.words[i] = va_arg(rest, uint64_t);
    va_end(rest);
    return stand_in->run(stand_in->self, &arguments);
}

void stand_in_for(const struct dl_phdr_info *library, ElfW(Sym) * symbol, struct stand_in stand_in) {
    uint64_t key = hash_word(hash_string(0, library->dlpi_name), symbol->st_name);
    struct stand_in *place = key_map_find(&by_symbol, key);
    if (!place && stand_in_count == ENTRY_COUNT) {
        free(stand_in.self);
        return;
    }
    if (!place)
        *key_map_place(&by_symbol, key) = place = &stand_ins[stand_in_count++];
    free(place->self);
    *place = stand_in;
    originals[place - stand_ins] = (struct original){exports_address(library, symbol), exports_name(library, symbol)};
    const char *entry = entry_points + (place - stand_ins) * ENTRY_SIZE;
    *key_map_place(&fresh_entries, hash_word(0, (uintptr_t)exports_address(library, symbol))) = (void *)entry;
    exports_redirect(library, symbol, entry);
}

bool stand_in_exists(const struct dl_phdr_info *library, const char *name) {
    uintptr_t address = (uintptr_t)exports_address(library, exports_find(library, name));
    return address - (uintptr_t)entry_points < (uintptr_t)ENTRY_COUNT * ENTRY_SIZE;
}

static void *fresh_entry_for(const void *bound) {
    return key_map_find(&fresh_entries, hash_word(0, (uintptr_t)bound));
}

static int replace_imports(struct dl_phdr_info *object, size_t size, void *unused) {
    (void)size, (void)unused;
    imports_replace(object, fresh_entry_for);
    return 0;
}

void stand_ins_take_imports(void) {
    if (fresh_entries.count)
        dl_iterate_phdr(replace_imports, NULL);
    key_map_free(&fresh_entries);
}

// A program may ask which file a function is from, to find what lies beside it.
HOOK(int, dladdr, (const void *address, Dl_info *info)) {
    uintptr_t offset = (uintptr_t)address - (uintptr_t)entry_points;
    if (offset >= (uintptr_t)ENTRY_COUNT * ENTRY_SIZE)
        return next_dladdr()(address, info);
    struct original original = originals[offset / ENTRY_SIZE];
    int found = next_dladdr()(original.address, info);
    if (found) {
        info->dli_sname = original.name;
        info->dli_saddr = (void *)address;
    }
    return found;
}
