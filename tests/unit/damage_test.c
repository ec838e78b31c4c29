// Seeded damage to traces, suppression files and baselines. Under the sanitizers this is the readers' fuzz test.
#include <glob.h>
#include <unistd.h>

#include "gate/gate.h"
#include "report/json.h"
#include "report/junit.h"
#include "report/sarif.h"
#include "report/text.h"
#include "report/timeline.h"
#include "support/verdict.h"
#include "trace/dump.h"
#include "trace/schema.h"
#include "trace/writer.h"

static uint64_t random_state;
static ARRAY(struct record *) records;

static uint64_t roll(uint64_t sides) {
    random_state = hash_word(random_state, 1);
    return (random_state >> 20) % sides;
}

// DAMAGE_ROUNDS=N makes a longer run.
static long rounds(long usual) {
    const char *asked = getenv("DAMAGE_ROUNDS");
    return asked ? strtol(asked, NULL, 10) * usual : usual;
}

static void keep(void *unused, const struct record *record) {
    (void)unused;
    ARRAY_PUSH(records, alloc_copy(record, record->size));
}

static void load(const char *path) {
    ARRAY_EACH (record, records)
        free(*record);
    records.count = 0;
    assert_null(trace_read(path, keep, NULL));
}

static void count(void *total, const struct record *record) {
    *(size_t *)total += record->size;
}

static FILE *copy_of_trace(char *path) {
    load("tests/data/traces/graph-missing-edge.bug.trace");
    FILE *file = fdopen(mkstemp(path), "w+");
    trace_write_header(file, PLAIN_TRACE_VERSION);
    ARRAY_EACH (record, records)
        trace_write(file, *record);
    fflush(file);
    return file;
}

TEST(trace_cut_at_any_byte_gives_what_came_before_and_says_so) {
    enum { HEADER_SIZE = 16 };
    char path[] = "/tmp/streamsan-test-XXXXXX";
    FILE *file = copy_of_trace(path);
    size_t whole = (size_t)ftell(file), index = records.count;
    for (size_t size = whole; size-- > 0;) {
        while (index && whole > size)
            whole -= records.items[--index]->size;
        size_t delivered = HEADER_SIZE;
        assert_int_equal(ftruncate(fileno(file), (off_t)size), 0);
        char *problem = trace_read(path, count, &delivered);
        assert_non_null(strstr(problem, "incomplete"));
        assert_int_equal(delivered, whole);
        free(problem);
    }
    fclose(file);
    unlink(path);
}

// Returns the byte as it was.
static unsigned char flip_bit(FILE *file, off_t at) {
    unsigned char byte;
    assert_int_equal(pread(fileno(file), &byte, 1, at), 1);
    unsigned char flipped = byte ^ (unsigned char)(1 << roll(8));
    assert_int_equal(pwrite(fileno(file), &flipped, 1, at), 1);
    return byte;
}

TEST(flipped_bit_is_noticed) {
    char path[] = "/tmp/streamsan-test-XXXXXX";
    FILE *file = copy_of_trace(path);
    for (int i = 0; i < 1000; i++) {
        off_t at = (off_t)roll((uint64_t)ftell(file));
        size_t delivered = 0;
        unsigned char byte = flip_bit(file, at);
        char *problem = trace_read(path, count, &delivered);
        assert_non_null(problem);
        free(problem);
        assert_int_equal(pwrite(fileno(file), &byte, 1, at), 1);
    }
    fclose(file);
    unlink(path);
}

static FILE *compressed_trace(char *path, const char *original) {
    load(original);
    FILE *file = fdopen(mkstemp(path), "w+");
    struct trace_writer *writer = trace_writer_start(file);
    ARRAY_EACH (record, records)
        trace_writer_add(writer, *record);
    trace_writer_finish(writer);
    fflush(file);
    return file;
}

static void compare(void *count, const struct record *record) {
    size_t index = (*(size_t *)count)++;
    assert_true(index < records.count);
    assert_true(record->size == records.items[index]->size && record->type == records.items[index]->type);
    assert_memory_equal(record + 1, records.items[index] + 1, record->size - sizeof *record);
}

TEST(every_recorded_trace_comes_back_whole_from_compression) {
    glob_t traces;
    assert_int_equal(glob("tests/data/traces/*.trace", 0, NULL, &traces), 0);
    for (size_t i = 0; i < traces.gl_pathc; i++) {
        char path[] = "/tmp/streamsan-test-XXXXXX";
        size_t delivered = 0;
        fclose(compressed_trace(path, traces.gl_pathv[i]));
        assert_null(trace_read(path, compare, &delivered));
        assert_int_equal(delivered, records.count);
        unlink(path);
    }
    globfree(&traces);
}

TEST(compressed_trace_cut_at_any_byte_gives_the_chunks_before_and_says_so) {
    char path[] = "/tmp/streamsan-test-XXXXXX";
    FILE *file = compressed_trace(path, "tests/data/traces/graph-missing-edge.bug.trace");
    size_t most = records.count, steps = 0;
    for (off_t size = ftell(file); size-- > 0;) {
        size_t delivered = 0;
        assert_int_equal(ftruncate(fileno(file), size), 0);
        char *problem = trace_read(path, compare, &delivered);
        assert_non_null(strstr(problem, size > 16 ? "cut short" : "incomplete"));
        assert_true(delivered <= most);
        steps += delivered < most;
        most = delivered;
        free(problem);
    }
    assert_true(steps >= 4);
    fclose(file);
    unlink(path);
}

// Some bits of a frame, such as its window's size, do not bear on what it holds.
TEST(flipped_bit_in_a_compressed_trace_is_noticed_or_changes_nothing) {
    char path[] = "/tmp/streamsan-test-XXXXXX";
    FILE *file = compressed_trace(path, "tests/data/traces/graph-missing-edge.bug.trace");
    for (off_t at = 0, size = ftell(file); at < size; at++) {
        size_t delivered = 0;
        unsigned char byte = flip_bit(file, at);
        char *problem = trace_read(path, compare, &delivered);
        assert_true(problem || delivered == records.count);
        free(problem);
        assert_int_equal(pwrite(fileno(file), &byte, 1, at), 1);
    }
    fputc(0, file);
    fclose(file);
    char *problem = trace_read(path, compare, &(size_t){0});
    assert_non_null(strstr(problem, "damaged"));
    free(problem);
    unlink(path);
}

static void damage(struct record *record) {
    static const uint64_t extremes[] = {0,          1,          2,          3,          0xff,
                                        0x7fffffff, 0xffffffff, 1ULL << 63, UINT64_MAX, UINT64_MAX - 7};
    const struct record *donor = records.items[roll(records.count)];
    size_t width = roll(2) ? 4 : 8, reach = record->size < 160 || roll(4) == 0 ? record->size : 160;
    char *word = (char *)record + sizeof *record + roll((reach - sizeof *record) / width) * width;
    uint64_t choice = roll(8);
    if (choice == 0)
        record->type = donor->type;
    else if (choice < 4)
        memcpy(word, &extremes[roll(COUNT_OF(extremes))], width);
    else if (choice < 6)
        memcpy(word, (const char *)donor + roll(donor->size / width) * width, width);
    else
        word[roll(width)] = (char)roll(256);
}

// The checksum would stop these at the door, so they go straight to the stages behind it.
static void analyse_damaged(FILE *sink) {
    struct gate gate = {0};
    struct dump dump = {.out = sink};
    analysis_free(&analysis);
    analysis = (struct analysis){.options = {roll(2), roll(2), roll(2)}};
    struct timeline *timeline = timeline_create(&analysis);
    for (size_t i = 0; i < records.count; i++) {
        const struct record *original = records.items[roll(50) ? i : roll(records.count)];
        struct record *record = alloc_copy(original, original->size);
        while (roll(12) == 0)
            damage(record);
        if (record_is_valid(record)) {
            analysis_take(&analysis, record);
            dump_record(&dump, record);
        }
        free(record);
    }
    assert_true(analysis_is_consistent(&analysis));
    analysed_run_end(&analysis.run);
    analysis_check_ranks(&analysis);
    suppressions_add_built_in(&gate.suppressions);
    gate_finish(&gate, &analysis.findings);
    text_report_finish(&(struct text_report){sink, {.full_stacks = roll(2), .verbose = roll(2)}, .gate = &gate},
                       &analysis);
    json_report_write(sink, &analysis, &gate);
    sarif_write(sink, &analysis, &gate);
    junit_write(sink, &analysis, &gate);
    timeline_write(sink, timeline, &analysis);
    timeline_free(timeline);
    dump_free(&dump);
    gate_free(&gate);
}

TEST(damaged_records_never_crash_the_analysis) {
    glob_t traces;
    FILE *sink = fopen("/dev/null", "w");
    size_t findings = 0;
    assert_int_equal(glob("tests/data/traces/*.trace", 0, NULL, &traces), 0);
    for (size_t i = 0; i < traces.gl_pathc; i++) {
        load(traces.gl_pathv[i]);
        for (long left = rounds(3); left > 0; left--) {
            analyse_damaged(sink);
            findings += HASH_COUNT(analysis.findings.table);
        }
    }
    assert_true(findings > traces.gl_pathc / 4);
    globfree(&traces);
    fclose(sink);
}

static char *damaged_text(const char *text) {
    static const char likely[] = ":*^$# \r\n\"{}[],\\0";
    char *copy = alloc_string(text);
    for (uint64_t changes = 1 + roll(4); changes; changes--)
        copy[roll(strlen(text))] = (char)(roll(2) ? likely[roll(sizeof likely)] : (int)roll(256));
    return copy;
}

TEST(damaged_suppressions_and_baselines_are_read_or_refused) {
    size_t refused = 0, tried = 0;
    for (long left = rounds(20000); left > 0; left--, tried += 2) {
        char *lines = damaged_text("# old\r\nstream-race:^up*load$ # why\n*:id=0badcafe\n");
        char *report =
            damaged_text("{\"version\": 1, \"findings\": [{\"id\": \"0badcafe\", \"severity\": \"error\"}]}");
        struct gate gate = {0};
        char *problems[] = {suppressions_parse(&gate.suppressions, lines, "file"),
                            baseline_parse(&gate.baseline, report)};
        ARRAY_EACH (suppression, gate.suppressions)
            suppression_pattern_matches(suppression->pattern, report);
        for (size_t i = 0; i < COUNT_OF(problems); i++) {
            refused += problems[i] != NULL;
            free(problems[i]);
        }
        gate_free(&gate);
        free(lines);
        free(report);
    }
    assert_in_range(refused, 1, tried - 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(trace_cut_at_any_byte_gives_what_came_before_and_says_so),
        cmocka_unit_test(flipped_bit_is_noticed),
        cmocka_unit_test(every_recorded_trace_comes_back_whole_from_compression),
        cmocka_unit_test(compressed_trace_cut_at_any_byte_gives_the_chunks_before_and_says_so),
        cmocka_unit_test(flipped_bit_in_a_compressed_trace_is_noticed_or_changes_nothing),
        cmocka_unit_test(damaged_records_never_crash_the_analysis),
        cmocka_unit_test(damaged_suppressions_and_baselines_are_read_or_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
