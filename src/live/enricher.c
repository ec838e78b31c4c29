#include "live/enricher.h"

#include <unistd.h>

#include "base/table.h"
#include "base/text.h"
#include "kernel/image.h"
#include "live/bounds.h"
#include "live/ctest.h"
#include "symbols/binary.h"
#include "symbols/frame.h"
#include "symbols/sources.h"
#include "trace/schema.h"
#include "trace/script_frames.h"

enum { COPIED_IMAGES_MAX = 1 << 30 };

struct module {
    uint64_t start, end, bias;
    struct binary *binary; // NULL for our own frames and the driver's, which are left out
};

struct raw_stack {
    uint32_t id;
    struct stack_record *record;
    size_t module_count; // when it came; a later module may lie at the same addresses
    UT_hash_handle hh;
};

struct script_frame {
    uint64_t address;
    struct script_frame_record *record;
    UT_hash_handle hh;
};

struct image_part {
    uint32_t id;
    bool closed;
    struct code_image *image;
    void *copy;
    size_t copy_size;
};

struct launched_kernel {
    uint32_t id;
    struct kernel_record *record;   // until the guard first asks about it
    struct kernel_summary *summary; // from then on, if its PTX is what the device runs
    UT_hash_handle hh;
};

struct process_files {
    uint32_t id;
    ARRAY(struct module) modules;
    ARRAY(struct binary *) binaries; // that it holds open
    struct raw_stack *stacks;
    struct script_frame *script_frames;
    ARRAY(struct image_part) images;
    struct launched_kernel *kernels;
    UT_hash_handle hh;
};

struct enricher {
    bool every_stack;
    record_taker *take;
    void *self;
    char *directory;
    struct binary *binaries;
    struct source *sources;
    struct process_files *processes;
    bool keeps_ended;
    ARRAY(struct process_files *) ended;
    size_t copied;
    void (*see_path)(void *self, const char *path);
    void *seer;
};

struct enricher *enricher_create(bool every_stack, record_taker *take, void *self) {
    struct enricher *enricher = NEW(struct enricher);
    *enricher = (struct enricher){every_stack, take, self, .directory = getcwd(NULL, 0)};
    return enricher;
}

void enricher_show_paths(struct enricher *enricher, void (*see)(void *self, const char *path), void *self) {
    enricher->see_path = see;
    enricher->seer = self;
}

static struct binary *hold_binary(struct enricher *enricher, struct process_files *files, const char *path,
                                  const struct build_id *build_id) {
    struct binary *binary = binary_open(&enricher->binaries, path, build_id);
    ARRAY_PUSH(files->binaries, binary);
    return binary;
}

static void take_module(struct enricher *enricher, struct process_files *files, const struct module_record *record) {
    const char *path = record_string(&record->head), *name = path_basename(path);
    bool hidden = starts_with(name, "libstreamsan-") || starts_with(name, "libcupti.") ||
                  starts_with(name, "libsanitizer-public.") || starts_with(name, "libcuda.");
    ARRAY_PUSH(files->modules, (struct module){record->start, record->end, record->bias,
                                               hidden ? NULL : hold_binary(enricher, files, path, &record->build_id)});
}

static const struct module *module_at(const struct process_files *files, size_t count, uint64_t address) {
    while (count--)
        if (address >= files->modules.items[count].start && address < files->modules.items[count].end)
            return &files->modules.items[count];
    return NULL;
}

static void add_frame(struct enricher *enricher, const struct location *location, const char *module,
                      struct text *items, struct text *strings) {
    struct frame_item item = {location->offset, location->file ? location->line : 0, location->function_line, 0, 0};
    const char *file = item.line ? location->file : "", *text = "";
    char *path = *file && *file != '/' && location->directory
                     ? alloc_format("%s/%s", location->directory, path_below(file, NULL))
                     : alloc_string(file);
    if (*path && !is_system_source(path))
        text = source_line(&enricher->sources, path, &item);
    const char *parts[FRAME_STRINGS] = {location->function ? location->function : "",
                                        path_below(path, enricher->directory), module, text};
    text_add_bytes(items, (const char *)&item, sizeof item);
    for (size_t i = 0; i < FRAME_STRINGS; i++)
        text_add_bytes(strings, parts[i], strlen(parts[i]) + 1);
    free(path);
}

static void take_script_frame(struct process_files *files, const struct script_frame_record *record) {
    struct script_frame *frame = NEW(struct script_frame);
    *frame = (struct script_frame){.address = record->address, .record = alloc_copy(record, record->head.size)};
    TABLE_ADD(files->script_frames, address, frame);
}

static void add_script_frame(struct enricher *enricher, const struct script_frame *frame, struct text *items,
                             struct text *strings) {
    if (!frame)
        return;
    struct strings parts = record_strings(&frame->record->head);
    struct location location = {.line = frame->record->line, .function_line = frame->record->function_line};
    location.function = strings_next(&parts);
    location.file = strings_next(&parts);
    add_frame(enricher, &location, strings_next(&parts), items, strings);
}

// A return address lies just past its call, so the byte before it is looked up.
static struct record *symbolise(struct enricher *enricher, const struct process_files *files,
                                const struct stack_record *stack, size_t module_count) {
    const uint64_t *addresses = RECORD_ITEMS(stack);
    struct text items = {0}, strings = {0};
    location_list locations = {0};
    for (uint32_t i = 0; i < stack->count; i++) {
        if (addresses[i] & SCRIPT_ADDRESS_BIT) {
            add_script_frame(enricher, TABLE_FIND(files->script_frames, addresses[i]), &items, &strings);
            continue;
        }
        const struct module *module = module_at(files, module_count, addresses[i] - 1);
        if (!module || !module->binary)
            continue;
        locations.count = 0;
        binary_locate(module->binary, addresses[i] - 1 - module->bias, &locations);
        ARRAY_EACH (location, locations)
            add_frame(enricher, location, path_basename(binary_path(module->binary)), &items, &strings);
    }
    struct frames_record fixed = {.stack = stack->id, .count = (uint32_t)(items.length / sizeof(struct frame_item))};
    text_add_bytes(&items, strings.chars, strings.length);
    struct record *record = record_create(RECORD_FRAMES, &fixed, items.chars, items.length);
    free(items.chars);
    free(strings.chars);
    ARRAY_FREE(locations);
    return record;
}

static void pass_on(struct enricher *enricher, struct record *made) {
    enricher->take(enricher->self, made);
    free(made);
}

static void take_stack(struct enricher *enricher, struct process_files *files, const struct stack_record *record) {
    if (enricher->every_stack) {
        pass_on(enricher, symbolise(enricher, files, record, files->modules.count));
        return;
    }
    struct raw_stack *stack = NEW(struct raw_stack);
    *stack =
        (struct raw_stack){record->id, alloc_copy(record, record->head.size), .module_count = files->modules.count};
    TABLE_ADD(files->stacks, id, stack);
}

struct record *enricher_frames(void *self, uint32_t process, uint32_t id) {
    struct enricher *enricher = self;
    const struct process_files *files = TABLE_FIND(enricher->processes, process);
    const struct raw_stack *stack = files ? TABLE_FIND(files->stacks, id) : NULL;
    return stack ? symbolise(enricher, files, stack->record, stack->module_count) : NULL;
}

static void take_image(struct enricher *enricher, struct process_files *files, const struct image_record *record) {
    struct image_part part = {record->id, .closed = record->flags & IMAGE_CLOSED};
    if (!record->count) {
        size_t size;
        const unsigned char *bytes =
            binary_bytes(hold_binary(enricher, files, record_string(&record->head), &record->build_id), &size);
        part.image = record->offset < size ? code_image_open(bytes + record->offset, size - record->offset) : NULL;
    } else if (enricher->copied + record->count <= COPIED_IMAGES_MAX) {
        part.copy = alloc_copy(RECORD_ITEMS(record), record->count);
        part.copy_size = record->count;
        part.image = code_image_open(part.copy, part.copy_size);
        enricher->copied += part.copy_size;
    }
    ARRAY_PUSH(files->images, part);
}

static void send_machine_code(struct enricher *enricher, const struct process_files *files,
                              const struct kernel_record *kernel) {
    struct machine_code code = {0};
    ARRAY_EACH (part, files->images) {
        if (part->id != kernel->image || !part->image || part->closed ||
            !code_image_find_machine_code(part->image, record_string(&kernel->head), kernel->architecture, &code))
            continue;
        size_t size;
        void *packed = machine_code_pack(&code, &size);
        struct machine_code_record fixed = {.kernel = kernel->id, .count = (uint32_t)size};
        pass_on(enricher, record_create(RECORD_MACHINE_CODE, &fixed, packed, size));
        free(packed);
        machine_code_free(&code);
        return;
    }
}

static struct kernel_source find_source(const struct enricher *enricher, const struct process_files *files,
                                        const struct kernel_record *kernel, bool *closed) {
    struct kernel_source source = {.why_not = kernel->image ? "no PTX in its binary" : "its code was not seen loaded"};
    ARRAY_EACH (part, files->images) {
        if (part->id != kernel->image || source.ptx)
            continue;
        *closed |= part->closed;
        source = part->image ? code_image_find_kernel(part->image, record_string(&kernel->head), kernel->architecture,
                                                      enricher->directory)
                             : (struct kernel_source){.why_not = "its binary could not be read"};
    }
    return source;
}

static void send_code(struct enricher *enricher, const struct process_files *files,
                      const struct kernel_record *kernel) {
    bool closed = false;
    struct kernel_source source = find_source(enricher, files, kernel, &closed);
    struct text strings = {0};
    text_add_bytes(&strings, source.ptx, source.ptx ? strlen(source.ptx) : 0);
    text_add(&strings, "%c%s", '\0', source.ptx ? "" : source.why_not);
    struct kernel_code_record fixed = {
        .kernel = kernel->id, .flags = (source.other_target ? CODE_OTHER_TARGET : 0) | (closed ? CODE_CLOSED : 0)};
    pass_on(enricher, record_create(RECORD_KERNEL_CODE, &fixed, strings.chars, strings.length + 1));
    if (!source.ptx || source.other_target)
        send_machine_code(enricher, files, kernel);
    free(strings.chars);
    free(source.ptx);
}

static void take_kernel(struct enricher *enricher, struct process_files *files, const struct kernel_record *record) {
    struct launched_kernel *kernel = NEW(struct launched_kernel);
    *kernel = (struct launched_kernel){record->id, .record = alloc_copy(record, record->head.size)};
    TABLE_ADD(files->kernels, id, kernel);
    send_code(enricher, files, record);
}

// The analysis has a summary too, but it may be far behind, and under --record there is none.
struct launch_bounds enricher_bounds(struct enricher *enricher, uint32_t process,
                                     const struct bounds_query_record *query) {
    struct process_files *files = TABLE_FIND(enricher->processes, process);
    struct launched_kernel *kernel = files ? TABLE_FIND(files->kernels, query->kernel) : NULL;
    if (kernel && kernel->record) {
        struct kernel_source source = find_source(enricher, files, kernel->record, &(bool){false});
        if (source.ptx && !source.other_target)
            kernel->summary =
                kernel_analyse(source.ptx, strlen(source.ptx), record_string(&kernel->record->head), &source.why_not);
        free(source.ptx);
        free(kernel->record);
        kernel->record = NULL;
    }
    return kernel && kernel->summary ? bounds_of_launch(kernel->summary, query)
                                     : (struct launch_bounds){.verdict = BOUNDS_NEVER_KNOWN};
}

static void take_test_of_ctest(struct enricher *enricher, const struct test_record *record) {
    char *name = ctest_name_of(record);
    if (name)
        pass_on(enricher, record_create(RECORD_TEST, &(struct test_record){0}, name, strlen(name) + 1));
    free(name);
}

static void raw_stack_free(struct raw_stack *stack) {
    free(stack->record);
    free(stack);
}

static void script_frame_free(struct script_frame *frame) {
    free(frame->record);
    free(frame);
}

static void launched_kernel_free(struct launched_kernel *kernel) {
    if (kernel->summary)
        kernel_summary_free(kernel->summary);
    free(kernel->record);
    free(kernel);
}

static void close_images(struct enricher *enricher, struct process_files *files) {
    TABLE_FREE(files->kernels, launched_kernel_free);
    ARRAY_EACH (part, files->images) {
        if (part->image)
            code_image_close(part->image);
        free(part->copy);
        enricher->copied -= part->copy_size;
    }
    ARRAY_FREE(files->images);
}

static void forget_process(struct enricher *enricher, struct process_files *files) {
    HASH_DEL(enricher->processes, files);
    close_images(enricher, files);
    TABLE_FREE(files->stacks, raw_stack_free);
    TABLE_FREE(files->script_frames, script_frame_free);
    ARRAY_FREE(files->modules);
    ARRAY_EACH (binary, files->binaries)
        binary_release(*binary);
    ARRAY_FREE(files->binaries);
    binaries_trim(&enricher->binaries);
    free(files);
}

static void end_process(struct enricher *enricher, struct process_files *files) {
    if (!enricher->keeps_ended) {
        forget_process(enricher, files);
        return;
    }
    close_images(enricher, files);
    ARRAY_PUSH(enricher->ended, files);
}

void enricher_keep_ended(struct enricher *enricher, bool keep) {
    enricher->keeps_ended = keep;
}

void enricher_forget_first_ended(struct enricher *enricher) {
    forget_process(enricher, enricher->ended.items[0]);
    ARRAY_REMOVE(enricher->ended, 0);
}

void enricher_take(struct enricher *enricher, uint32_t process, const struct record *record) {
    if (record_has_call(record)) {
        enricher->take(enricher->self, record);
        return;
    }
    struct process_files *files = TABLE_FIND(enricher->processes, process);
    if (!files) {
        files = NEW(struct process_files);
        files->id = process;
        TABLE_ADD(enricher->processes, id, files);
    }
    if (enricher->see_path && (record->type == RECORD_MODULE || record->type == RECORD_IMAGE))
        enricher->see_path(enricher->seer, record_string(record));
    if (record->type == RECORD_MODULE)
        take_module(enricher, files, (const struct module_record *)record);
    else if (record->type == RECORD_STACK)
        take_stack(enricher, files, (const struct stack_record *)record);
    else if (record->type == RECORD_SCRIPT_FRAME)
        take_script_frame(files, (const struct script_frame_record *)record);
    else if (record->type == RECORD_IMAGE)
        take_image(enricher, files, (const struct image_record *)record);
    else if (record->type == RECORD_TEST && ((const struct test_record *)record)->flags & TEST_OF_CTEST)
        take_test_of_ctest(enricher, (const struct test_record *)record);
    else
        enricher->take(enricher->self, record);
    if (record->type == RECORD_KERNEL)
        take_kernel(enricher, files, (const struct kernel_record *)record);
    else if (record->type == RECORD_PROCESS_END)
        end_process(enricher, files);
}

void enricher_free(struct enricher *enricher) {
    HASH_EACH (files, enricher->processes)
        forget_process(enricher, files);
    ARRAY_FREE(enricher->ended);
    binaries_free(&enricher->binaries);
    sources_free(&enricher->sources);
    free(enricher->directory);
    free(enricher);
}
