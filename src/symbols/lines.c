// libdw's own look-ups need .debug_aranges, which clang omits, and miss lambdas, which sit inside their parent
// function's entry. So units and functions are indexed here by their own address ranges.
#include "symbols/lines.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "base/intervals.h"

enum { NESTING_MAX = 256 };

struct scope {
    struct interval range;
    Dwarf_Die die;
};

struct lines {
    Dwarf *dwarf;
    struct interval *units, *functions;
    ARRAY(struct scope *) scopes;
    ARRAY(Dwarf_Off) indexed_units;
};

typedef ARRAY(Dwarf_Die) die_list;

static void add_ranges(struct lines *lines, struct interval **set, Dwarf_Die *die) {
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;) {
        if (start == 0) // code that the linker dropped
            continue;
        struct scope scope = {{.start = start, .end = end, .tag = lines->scopes.count}, *die};
        ARRAY_PUSH(lines->scopes, alloc_copy(&scope, sizeof scope));
        intervals_insert(set, &lines->scopes.items[scope.range.tag]->range);
    }
}

struct lines *lines_open(Elf *elf) {
    Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
    if (!dwarf)
        return NULL;
    struct lines *lines = NEW(struct lines);
    lines->dwarf = dwarf;
    Dwarf_Die die;
    for (Dwarf_CU *unit = NULL; dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0;)
        add_ranges(lines, &lines->units, &die);
    return lines;
}

void lines_close(struct lines *lines) {
    if (!lines)
        return;
    ARRAY_EACH (scope, lines->scopes)
        free(*scope);
    ARRAY_FREE(lines->scopes);
    ARRAY_FREE(lines->indexed_units);
    dwarf_end(lines->dwarf);
    free(lines);
}

static void index_functions(struct lines *lines, Dwarf_Die *parent, int depth) {
    Dwarf_Die die;
    for (int end = depth > NESTING_MAX || dwarf_child(parent, &die); !end; end = dwarf_siblingof(&die, &die)) {
        if (dwarf_tag(&die) == DW_TAG_subprogram)
            add_ranges(lines, &lines->functions, &die);
        index_functions(lines, &die, depth + 1);
    }
}

static void index_unit(struct lines *lines, Dwarf_Die *unit) {
    ARRAY_EACH (offset, lines->indexed_units)
        if (*offset == dwarf_dieoffset(unit))
            return;
    ARRAY_PUSH(lines->indexed_units, dwarf_dieoffset(unit));
    index_functions(lines, unit, 0);
}

static void add_inlined_calls(Dwarf_Die parent, uint64_t address, die_list *chain, int depth) {
    Dwarf_Die die;
    for (int end = depth > NESTING_MAX || dwarf_child(&parent, &die); !end; end = dwarf_siblingof(&die, &die)) {
        if (dwarf_haspc(&die, address) != 1)
            continue;
        if (dwarf_tag(&die) == DW_TAG_inlined_subroutine)
            ARRAY_PUSH(*chain, die);
        add_inlined_calls(die, address, chain, depth + 1);
        return;
    }
}

static const char *string_of(Dwarf_Die *die, unsigned name) {
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number) == 0 ? number : 0;
}

static void move_to_call_site(Dwarf_Die *inlined, struct location *location) {
    Dwarf_Die unit;
    Dwarf_Files *files;
    bool has_files = dwarf_diecu(inlined, &unit, NULL, NULL) && dwarf_getsrcfiles(&unit, &files, NULL) == 0;
    location->file = has_files ? dwarf_filesrc(files, number_of(inlined, DW_AT_call_file), NULL, NULL) : NULL;
    location->line = (uint32_t)number_of(inlined, DW_AT_call_line);
}

void lines_locate(struct lines *lines, uint64_t address, location_list *locations) {
    struct scope *unit = (struct scope *)intervals_holding(lines->units, address);
    Dwarf_Line *line = unit ? dwarf_getsrc_die(&unit->die, address) : NULL;
    int number = 0;
    if (!line || dwarf_lineno(line, &number) != 0)
        return;
    struct location location = {.file = dwarf_linesrc(line, NULL, NULL),
                                .directory = string_of(&unit->die, DW_AT_comp_dir),
                                .line = (uint32_t)number};
    index_unit(lines, &unit->die);
    struct scope *function = (struct scope *)intervals_holding(lines->functions, address);
    if (!function) {
        ARRAY_PUSH(*locations, location);
        return;
    }
    die_list chain = {0};
    ARRAY_PUSH(chain, function->die);
    add_inlined_calls(function->die, address, &chain, 0);
    while (chain.count) {
        Dwarf_Die *die = &chain.items[--chain.count];
        const char *mangled = string_of(die, DW_AT_linkage_name);
        location.function = mangled ? mangled : string_of(die, DW_AT_name);
        location.function_line = (uint32_t)number_of(die, DW_AT_decl_line);
        ARRAY_PUSH(*locations, location);
        move_to_call_site(die, &location);
    }
    ARRAY_FREE(chain);
}
