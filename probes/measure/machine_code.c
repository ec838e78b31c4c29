// NVIDIA does not document the encoding. These fields agree with nvdisasm from Turing to Blackwell, and a test holds
// them against what nvcc emits for each. Any other architecture counts as having every trait.
#include "measure/machine_code.h"

#include <elf.h>
#include <string.h>

#include "base/hash.h"
#include "base/text.h"
#include "cuda/closed.h"

enum {
    TURING = 75,
    AMPERE = 80,
    HOPPER = 90,
    NEWEST_KNOWN = 129,
    FIRST_ABI_WITH_WIDE_FLAGS = 8,
    SYMBOL_IS_KERNEL = 0x10
};

enum opcode {
    OPCODE_MASK = 0x1ff,
    FIRST_TEXTURE = 0x160, // TEX, TLD4, TLD, TMML, TXD
    LAST_TEXTURE = 0x16d,
    LOAD_GENERIC = 0x180,
    LOAD_GLOBAL = 0x181,
    STORE_GENERIC = 0x185,
    STORE_GLOBAL = 0x186,
    FENCE = 0x192,
    FIRST_SURFACE = 0x193, // SUATOM, SULD, SUST, SURED
    LAST_SURFACE = 0x1a0,
    ASYNC_COPY = 0x1ae,        // LDGSTS
    FIRST_TENSOR_COPY = 0x1b4, // UTMALDG, UTMASTG, UTMAREDG
    LAST_TENSOR_COPY = 0x1b6,
    BULK_COPY = 0x1ba,
    BULK_REDUCTION = 0x1bb,
};

struct instruction {
    uint64_t low, high;
};

struct cubin {
    const char *bytes;
    size_t size;
    Elf64_Ehdr header;
    unsigned architecture;
};

// Volatile, relaxed, acquiring or releasing, for the whole GPU or the system.
static bool is_strong(struct instruction instruction, unsigned architecture) {
    unsigned ordering = instruction.high >> 13 & 15;
    return architecture < AMPERE ? ordering >= 10 : ordering == 7 || ordering == 8 || ordering >= 10;
}

static uint32_t traits_of_instruction(struct instruction instruction, unsigned architecture) {
    switch (instruction.low & OPCODE_MASK) {
    case FIRST_TEXTURE ... LAST_TEXTURE:
    case FIRST_SURFACE ... LAST_SURFACE:
    case FIRST_TENSOR_COPY ... LAST_TENSOR_COPY:
    case BULK_COPY:
    case BULK_REDUCTION:
        return ACCESSES_HIDDEN;
    case LOAD_GENERIC:
    case LOAD_GLOBAL:
        return is_strong(instruction, architecture) ? ACCESSES_MAY_SIGNAL | ACCESSES_MAY_POLL : 0;
    case STORE_GENERIC:
    case STORE_GLOBAL:
        return is_strong(instruction, architecture) ? ACCESSES_MAY_SIGNAL : 0;
    case ASYNC_COPY: // with a source size that varies
        return instruction.high >> 18 & 1 ? ACCESSES_PADS_READS : 0;
    case FENCE: // beyond its own block
        return (instruction.high >> 12 & 7) >= 2 ? ACCESSES_MAY_SIGNAL : 0;
    default:
        return 0;
    }
}

static bool holds(const struct cubin *cubin, uint64_t offset, uint64_t size) {
    return offset <= cubin->size && size <= cubin->size - offset;
}

static bool read_section(const struct cubin *cubin, size_t index, Elf64_Shdr *section) {
    if (index >= cubin->header.e_shnum)
        return false;
    memcpy(section, cubin->bytes + cubin->header.e_shoff + index * sizeof *section, sizeof *section);
    return holds(cubin, section->sh_offset, section->sh_size);
}

static uint32_t traits_of_section(const struct cubin *cubin, size_t index) {
    Elf64_Shdr code;
    struct instruction instruction;
    uint32_t traits = 0;
    if (cubin->architecture < TURING || cubin->architecture > NEWEST_KNOWN || !read_section(cubin, index, &code))
        return EVERY_TRAIT;
    for (size_t at = 0; at + sizeof instruction <= code.sh_size; at += sizeof instruction) {
        memcpy(&instruction, cubin->bytes + code.sh_offset + at, sizeof instruction);
        traits |= traits_of_instruction(instruction, cubin->architecture);
    }
    return traits;
}

static bool open_cubin(struct cubin *cubin, Elf64_Shdr *symbols, Elf64_Shdr *names) {
    Elf64_Ehdr *header = &cubin->header;
    if (!cubin->bytes || cubin->size < sizeof *header)
        return false;
    memcpy(header, cubin->bytes, sizeof *header);
    if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 || header->e_shentsize != sizeof *symbols ||
        !holds(cubin, header->e_shoff, header->e_shnum * sizeof *symbols))
        return false;
    cubin->architecture =
        header->e_flags >> (header->e_ident[EI_ABIVERSION] >= FIRST_ABI_WITH_WIDE_FLAGS ? 8 : 0) & 255;
    for (size_t i = 0; i < header->e_shnum; i++)
        if (read_section(cubin, i, symbols) && symbols->sh_type == SHT_SYMTAB)
            return read_section(cubin, symbols->sh_link, names) && names->sh_size &&
                   !cubin->bytes[names->sh_offset + names->sh_size - 1];
    return false;
}

// Which kernel calls which function is not known, so each kernel is given the traits of all that stand apart.
static uint32_t traits_of_callees(const struct cubin *cubin, const bool *holds_kernel) {
    Elf64_Shdr section;
    uint32_t traits = 0;
    for (size_t i = 0; i < cubin->header.e_shnum; i++)
        if (!holds_kernel[i] && read_section(cubin, i, &section) && section.sh_flags & SHF_EXECINSTR)
            traits |= traits_of_section(cubin, i);
    return traits;
}

// The libraries name a kernel after the oldest GPU that runs it, whatever it was then compiled for.
static bool is_named_for_older_gpu(const char *name) {
    static const char *const starts[] = {"maxwell_", "volta_", "turing_", "ampere_", "sm50_",
                                         "sm70_",    "sm75_",  "sm80_",   "sm86_",   "sm89_"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (starts_with(name, starts[i]))
            return true;
    return strstr(name, "cutlass_75_") || strstr(name, "cutlass_80_");
}

// Bulk and tensor copies came with Hopper. The command knows whether there are textures, and what looks like a flag.
static uint32_t traits_without_code(const struct cubin *cubin, const char *name) {
    bool may_copy_in_bulk = cubin->architecture >= HOPPER && !is_named_for_older_gpu(name);
    return ACCESSES_CODE_UNREAD | (may_copy_in_bulk ? ACCESSES_HIDDEN : 0) |
           (closed_kernel_communicates(name) ? ACCESSES_MAY_SIGNAL | ACCESSES_MAY_POLL : 0);
}

// NULL unless the symbol at that offset is a function.
static const char *read_function(const struct cubin *cubin, const Elf64_Shdr *symbols, const Elf64_Shdr *names,
                                 size_t at, Elf64_Sym *symbol) {
    memcpy(symbol, cubin->bytes + symbols->sh_offset + at, sizeof *symbol);
    return ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_name < names->sh_size
               ? cubin->bytes + names->sh_offset + symbol->st_name
               : NULL;
}

static bool has_closed_kernel(const struct cubin *cubin, const Elf64_Shdr *symbols, const Elf64_Shdr *names) {
    Elf64_Sym symbol;
    for (size_t at = 0; at + sizeof symbol <= symbols->sh_size; at += sizeof symbol) {
        const char *name = read_function(cubin, symbols, names, at, &symbol);
        if (name && symbol.st_other & SYMBOL_IS_KERNEL && closed_kernel_name(name))
            return true;
    }
    return false;
}

static int compare_kernels(const void *a, const void *b) {
    uint64_t first = ((const struct machine_kernel *)a)->name_hash;
    uint64_t second = ((const struct machine_kernel *)b)->name_hash;
    return (first > second) - (first < second);
}

bool machine_code_read(const void *bytes, size_t size, bool closed, const struct selection *selection,
                       machine_kernel_list *kernels) {
    struct cubin cubin = {bytes, .size = size};
    Elf64_Shdr symbols, names;
    Elf64_Sym symbol;
    if (!open_cubin(&cubin, &symbols, &names))
        return false;
    closed = closed || has_closed_kernel(&cubin, &symbols, &names);
    bool *holds_kernel = alloc_zeroed(cubin.header.e_shnum * sizeof *holds_kernel);
    uint32_t shared = 0;
    for (size_t at = 0; at + sizeof symbol <= symbols.sh_size; at += sizeof symbol) {
        const char *name = read_function(&cubin, &symbols, &names, at, &symbol);
        if (!name)
            continue;
        // The accesses of kernels that the device launches are not measured.
        if (strstr(name, "LaunchDevice"))
            shared |= ACCESSES_HIDDEN;
        if (!(symbol.st_other & SYMBOL_IS_KERNEL) || symbol.st_shndx >= cubin.header.e_shnum)
            continue;
        holds_kernel[symbol.st_shndx] = true;
        if (selection_has(selection, name))
            ARRAY_PUSH(*kernels, (struct machine_kernel){hash_string(0, name),
                                                         closed ? traits_without_code(&cubin, name)
                                                                : traits_of_section(&cubin, symbol.st_shndx)});
    }
    if (kernels->count) {
        shared |= closed ? 0 : traits_of_callees(&cubin, holds_kernel);
        ARRAY_EACH (kernel, *kernels)
            kernel->traits |= shared;
        qsort(kernels->items, kernels->count, sizeof *kernels->items, compare_kernels);
    }
    free(holds_kernel);
    return true;
}

const struct machine_kernel *machine_code_find(const machine_kernel_list *kernels, const char *mangled) {
    struct machine_kernel wanted = {.name_hash = hash_string(0, mangled)};
    return kernels->count ? bsearch(&wanted, kernels->items, kernels->count, sizeof wanted, compare_kernels) : NULL;
}
