// bench FILE...: times the analysis, evaluation and cache hit of each kernel with PTX in these programs or libraries.
// Arguments are made up: a pointer for each 8-byte parameter, and 1000 for each word of the rest.
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "kernel/footprints.h"
#include "kernel/image.h"
#include "kernel/image/fatbin.h"
#include "kernel/kernel.h"
#include "kernel/ptx/program.h"

enum { REPEATS = 3, HITS = 1000, MOST_PER_MODULE = 200, MOST_ARGUMENT_BYTES = 32768 };

typedef ARRAY(double) timings;
static timings extraction, analysis, evaluation, hits;
static unsigned refused;

static double microseconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec * 1e6 + (double)time.tv_nsec / 1e3;
}

static size_t make_up_arguments(const char *ptx, unsigned char *arguments) {
    struct ptx_program program;
    size_t size = 0;
    ptx_parse(ptx, strlen(ptx), &program);
    ARRAY_EACH (function, program.functions) {
        ARRAY_EACH (parameter, (*function)->parameters) {
            if (!(*function)->is_kernel || parameter->offset + parameter->size + 8 > MOST_ARGUMENT_BYTES)
                continue;
            uint64_t word = parameter->size == 8 ? (0x7f00ULL + parameter->offset) << 32 : 1000 | 1000ULL << 32;
            for (size = parameter->offset; size < parameter->offset + parameter->size; size += sizeof word)
                memcpy(arguments + size, &word, sizeof word);
        }
    }
    ptx_program_free(&program);
    return size;
}

static void time_evaluation(struct kernel_summary *summary, const char *ptx) {
    static unsigned char arguments[MOST_ARGUMENT_BYTES];
    static struct kernel_footprint footprint;
    struct kernel_launch launch = {{40, 1, 1}, {128, 1, 1}, arguments, make_up_arguments(ptx, arguments)};
    double start = microseconds();
    for (int i = 0; i < REPEATS; i++)
        kernel_evaluate(summary, &launch, &footprint);
    ARRAY_PUSH(evaluation, (microseconds() - start) / REPEATS);

    struct footprint_cache *cache = footprint_cache_create();
    footprint_cache_get(cache, summary, &launch);
    start = microseconds();
    for (int i = 0; i < HITS; i++)
        footprint_cache_get(cache, summary, &launch);
    ARRAY_PUSH(hits, microseconds() - start);
    footprint_cache_free(cache);
}

static void time_kernel(struct code_image *image, const char *name, unsigned architecture) {
    double start = microseconds();
    struct kernel_source source = code_image_find_kernel(image, name, architecture, NULL);
    ARRAY_PUSH(extraction, microseconds() - start);
    struct kernel_summary *summary = NULL;
    if (source.ptx) {
        start = microseconds();
        summary = kernel_analyse(source.ptx, strlen(source.ptx), name, &source.why_not);
        ARRAY_PUSH(analysis, microseconds() - start);
    }
    if (summary)
        time_evaluation(summary, source.ptx);
    else
        fprintf(stderr, "%s: %s\n", name, source.why_not);
    refused += !summary;
    kernel_summary_free(summary);
    free(source.ptx);
}

static void time_module(struct code_image *image, const struct fatbin_entry *entry) {
    char *unpacked = entry->packing ? fatbin_unpack(entry) : NULL;
    if (entry->packing && !unpacked)
        return;
    struct lexer lexer = lexer_start(unpacked ? unpacked : entry->payload, entry->unpacked_size);
    for (int count = 0; lexer.token.kind != TOKEN_END && count < MOST_PER_MODULE;) {
        if (!token_is(lexer_take(&lexer), ".entry"))
            continue;
        char *name = alloc_format("%.*s", (int)lexer.token.length, lexer.token.text);
        time_kernel(image, name, entry->architecture);
        free(name);
        count++;
    }
    free(unpacked);
}

static void time_file(const char *bytes, size_t size) {
    for (size_t at = 0; at < size; at += 8) {
        fatbin_entries entries = {0};
        if (fatbin_recognise(bytes + at, size - at) && fatbin_list(bytes + at, size - at, &entries)) {
            struct code_image *image = code_image_open(bytes + at, size - at);
            ARRAY_EACH (entry, entries) {
                if (entry->kind == FATBIN_PTX) {
                    time_module(image, entry);
                    break;
                }
            }
            code_image_close(image);
        }
        ARRAY_FREE(entries);
    }
}

static int compare_times(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void print_timings(const char *what, timings *times) {
    if (!times->count)
        return;
    qsort(times->items, times->count, sizeof *times->items, compare_times);
    printf("  %-10s median %8.1f us   90%% %8.1f us   99%% %8.1f us   most %8.1f us\n", what,
           times->items[times->count / 2], times->items[times->count * 9 / 10], times->items[times->count * 99 / 100],
           times->items[times->count - 1]);
    times->count = 0;
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        int file = open(argv[i], O_RDONLY);
        off_t size = file < 0 ? 0 : lseek(file, 0, SEEK_END);
        char *bytes = size > 0 ? mmap(NULL, (size_t)size, PROT_READ, MAP_PRIVATE, file, 0) : MAP_FAILED;
        if (bytes == MAP_FAILED) {
            perror(argv[i]);
            return 1;
        }
        refused = 0;
        time_file(bytes, (size_t)size);
        printf("%s: %zu kernels, %u not analysed\n", argv[i], extraction.count, refused);
        print_timings("extraction", &extraction);
        print_timings("analysis", &analysis);
        print_timings("evaluation", &evaluation);
        print_timings("1000 hits", &hits);
        munmap(bytes, (size_t)size);
        close(file);
    }
    return 0;
}
