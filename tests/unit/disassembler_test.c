// The disassembler: with the real nvdisasm on kernels that nvcc built, and with a stand-in that can be made to fail.
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <poll.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "kernel/image.h"
#include "kernel/sass/disassembler.h"
#include "kernel/sass/disassembler/listing.h"
#include "live/target.h"
#include "support/check.h"

// First bytes of an instruction, as the stand-in takes them.
enum { GOOD = 0, LEFT_OUT = 251, FLOODS, HANGS, CRASHES, REFUSED };
enum { PATIENCE_SECONDS = 300, TOO_NEW = 121, THIRD_OF_A_BATCH = 6000, DISK_BLOCK = 4096 };

static char *home, *real_nvdisasm, *stand_in, *build, *usual_path, scratch[64];

static int enter_scratch(void **state) {
    (void)state;
    alarm(PATIENCE_SECONDS);
    snprintf(scratch, sizeof scratch, "/tmp/disassembler[test]XXXXXX");
    if (!mkdtemp(scratch) || chdir(scratch) != 0)
        return -1;
    setenv("XDG_CACHE_HOME", scratch, true);
    setenv("PATH", usual_path, true);
    setenv(NVDISASM_VARIABLE, stand_in, true);
    setenv("FAKE_NVDISASM_LOG", "log", true);
    return setenv("FAKE_NVDISASM_HOLD", "hold", true);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static int leave_scratch(void **state) {
    (void)state;
    return chdir(home) || nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void write_file(const char *path, const char *text) {
    char *folder = alloc_format("./%.*s", (int)(path_basename(path) - path), path);
    assert_true(folder_create(folder));
    free(folder);
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
    assert_int_equal(chmod(path, S_IRWXU), 0);
}

static void assert_runs(const char *expected) {
    char *log = file_read_text("log");
    assert_string_equal(log ? log : "", expected);
    free(log);
}

static size_t count_files(const char *pattern) {
    glob_t found = {0};
    size_t count = glob(pattern, 0, NULL, &found) == 0 ? found.gl_pathc : 0;
    globfree(&found);
    return count;
}

struct made_up {
    unsigned char number, behaviour;
    unsigned instructions, architecture; // 2 and 90 by default
};
#define KERNEL(...) ((struct made_up){.number = __VA_ARGS__})

static struct machine_code code_of(struct made_up kernel) {
    struct machine_code code = {.target.architecture = kernel.architecture ? kernel.architecture : 90};
    code.text.count = code.text.capacity = (kernel.instructions ? kernel.instructions : 2) * INSTRUCTION_SIZE;
    code.text.items = alloc_zeroed(code.text.count);
    for (size_t i = 0; i < code.text.count; i += INSTRUCTION_SIZE)
        code.text.items[i + 1] = kernel.number;
    code.text.items[0] = kernel.behaviour;
    return code;
}

static void expect_code(struct disassembler *disassembler, const struct machine_code *code) {
    size_t size;
    void *packed = machine_code_pack(code, &size);
    disassembler_expect(disassembler, packed, size);
    free(packed);
}

static void expect(struct disassembler *disassembler, struct made_up kernel) {
    struct machine_code code = code_of(kernel);
    expect_code(disassembler, &code);
    machine_code_free(&code);
}

// Checks the listing, if there is one. Returns why there is none, or "listed".
static const char *ask(struct disassembler *disassembler, struct made_up kernel) {
    struct machine_code code = code_of(kernel);
    const char *why_not = NULL;
    char *listing = disassembler_listing(disassembler, &code, &why_not);
    if (listing) {
        struct text expected = {0};
        size_t first = strtoul(listing + 2, NULL, 16);
        for (size_t at = 0; at < code.text.count; at += INSTRUCTION_SIZE)
            text_add(&expected, "/*%04zx*/ OP 0, %d ;\n", first + at, kernel.number);
        assert_string_equal(listing, expected.chars);
        free(expected.chars);
        why_not = "listed";
    }
    free(listing);
    machine_code_free(&code);
    return why_not;
}
#define assert_listed(disassembler, kernel) assert_string_equal(ask(disassembler, kernel), "listed")

static struct disassembler_limits one_at_a_time(void) {
    struct disassembler_limits limits = disassembler_usual_limits();
    limits.processes = 1;
    return limits;
}

static void list_in_a_new_run(struct made_up kernel, struct disassembler_limits limits) {
    struct disassembler *disassembler = disassembler_create_limited(limits);
    assert_listed(disassembler, kernel);
    disassembler_free(disassembler);
}

TEST(output_is_cut_by_address_and_a_gap_spoils_only_its_kernel) {
    const char *output = "\t.headerflags\n  /*0000*/   @P0\tEXIT ;  /* 0x1 */\n /* 0x2 */\n.L_1:\n/*0010*/ NOP;\r\n"
                         "/*0020*/ A ;\n/*0040*/ B ;\n"
                         "/*0050*/ C ;\n/*0050*/ C ;\n"
                         "/*0060*/ no semicolon\n"
                         "/*0070*/ D  &req={1} &wr=0x2  ?trans1;";
    char *first = listing_cut(&output, 0, 2);
    assert_string_equal(first, "/*0000*/ @P0 EXIT ;\n/*0010*/ NOP;\n");
    assert_null(listing_cut(&output, 0x20, 3));
    assert_null(listing_cut(&output, 0x50, 1));
    assert_null(listing_cut(&output, 0x60, 1));
    char *last = listing_cut(&output, 0x70, 1);
    assert_string_equal(last, "/*0070*/ D ;\n");
    assert_null(listing_cut(&output, 0x80, 1));
    free(first);
    free(last);
}

TEST(expected_code_starts_nothing_and_goes_with_the_first_that_is_asked_for) {
    struct disassembler *disassembler = disassembler_create_limited(one_at_a_time());
    for (unsigned char i = 1; i <= 5; i++)
        expect(disassembler, KERNEL(i));
    expect(disassembler, KERNEL(2));
    expect(disassembler, KERNEL(6, .architecture = 80));
    disassembler_expect(disassembler, "damaged", 7);
    assert_true(disassembler_is_present(disassembler));
    assert_int_equal(count_files("*"), 0);
    assert_listed(disassembler, KERNEL(3));
    for (unsigned char i = 1; i <= 5; i++)
        assert_listed(disassembler, KERNEL(i));
    assert_listed(disassembler, KERNEL(6, .architecture = 80));
    assert_runs("SM90 3 4 2 5 1\nSM80 6\n");
    disassembler_free(disassembler);
}

static void await_files(const char *pattern, size_t count) {
    while (count_files(pattern) < count)
        poll(NULL, 0, 5);
}

TEST(the_rest_are_listed_in_the_background_nearest_first) {
    struct disassembler *disassembler = disassembler_create_limited(one_at_a_time());
    for (unsigned char i = 1; i <= 7; i++)
        expect(disassembler, KERNEL(i, .instructions = THIRD_OF_A_BATCH));
    assert_listed(disassembler, KERNEL(3, .instructions = THIRD_OF_A_BATCH));
    await_files("streamsan/listings/*.zst", 7);
    assert_runs("SM90 3 4 2\nSM90 5 1 6 7\n");
    disassembler_free(disassembler);
}

static void release_when_three_run(void *unused) {
    (void)unused;
    char *log = file_read_text("log");
    size_t runs = 0;
    for (const char *next = log; next && *next; next++)
        runs += *next == '\n';
    if (runs == 3)
        unlink("hold");
    free(log);
}

TEST(several_run_at_once) {
    struct disassembler_limits limits = disassembler_usual_limits();
    limits.processes = 3;
    struct disassembler *disassembler = disassembler_create_limited(limits);
    write_file("hold", "");
    disassembler_set_meanwhile(disassembler, (struct disassembler_hook){release_when_three_run, NULL});
    for (unsigned char i = 1; i <= 9; i++)
        expect(disassembler, KERNEL(i, .instructions = THIRD_OF_A_BATCH));
    for (unsigned char i = 1; i <= 9; i++)
        assert_listed(disassembler, KERNEL(i, .instructions = THIRD_OF_A_BATCH));
    disassembler_free(disassembler);
}

TEST(a_kernel_that_fails_costs_no_other_its_listing) {
    static const char *const reasons[] = {"nvdisasm did not list every instruction", "nvdisasm printed too much",
                                          "nvdisasm took too long", "nvdisasm crashed",
                                          "nvdisasm refused its machine code"};
    for (int behaviour = LEFT_OUT; behaviour <= REFUSED; behaviour++) {
        struct disassembler_limits limits = one_at_a_time();
        limits.run_seconds = behaviour == HANGS ? 3 : limits.run_seconds;
        struct disassembler *disassembler = disassembler_create_limited(limits);
        unsigned char first = (unsigned char)(10 * (behaviour - LEFT_OUT)), bad = first + 2;
        for (unsigned char i = first; i < first + 4; i++)
            expect(disassembler, KERNEL(i, i == bad ? behaviour : GOOD));
        for (unsigned char i = first; i < first + 4; i++)
            assert_string_equal(ask(disassembler, KERNEL(i, i == bad ? behaviour : GOOD)),
                                i == bad ? reasons[behaviour - LEFT_OUT] : "listed");
        unlink("log");
        assert_string_equal(ask(disassembler, KERNEL(bad, behaviour)), reasons[behaviour - LEFT_OUT]);
        assert_runs("");
        disassembler_free(disassembler);
    }
}

TEST(a_target_that_nvdisasm_refuses_is_not_tried_kernel_by_kernel) {
    struct disassembler *disassembler = disassembler_create_limited(one_at_a_time());
    for (unsigned char i = 1; i <= 4; i++)
        expect(disassembler, KERNEL(i, .architecture = TOO_NEW));
    for (unsigned char i = 1; i <= 4; i++)
        assert_string_equal(ask(disassembler, KERNEL(i, .architecture = TOO_NEW)),
                            "nvdisasm is too old for its architecture");
    assert_listed(disassembler, KERNEL(1));
    assert_runs("SM121\nSM90 1\n");
    disassembler_free(disassembler);
}

TEST(past_the_budget_only_cached_listings_are_given) {
    struct disassembler_limits limits = one_at_a_time();
    list_in_a_new_run(KERNEL(1), limits);
    limits.waiting_seconds = 0.05;
    limits.run_seconds = 2 * PATIENCE_SECONDS;
    struct disassembler *disassembler = disassembler_create_limited(limits);
    assert_string_equal(ask(disassembler, KERNEL(2, HANGS)), "the time allowed for nvdisasm is spent");
    disassembler_stop_waiting(disassembler);
    assert_string_equal(ask(disassembler, KERNEL(3)), "the wait for nvdisasm was interrupted");
    assert_listed(disassembler, KERNEL(1));
    disassembler_free(disassembler);
    assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
}

TEST(code_beyond_the_limit_is_listed_only_when_asked_for) {
    struct disassembler_limits limits = one_at_a_time();
    limits.code_bytes = 250 * INSTRUCTION_SIZE;
    struct disassembler *disassembler = disassembler_create_limited(limits);
    for (unsigned char i = 1; i <= 4; i++)
        expect(disassembler, KERNEL(i, .instructions = 100));
    assert_listed(disassembler, KERNEL(1, .instructions = 100));
    assert_listed(disassembler, KERNEL(4, .instructions = 100));
    assert_runs("SM90 1 2\nSM90 4\n");
    disassembler_free(disassembler);
}

TEST(without_a_cache_listings_wait_in_memory_up_to_a_limit) {
    struct disassembler_limits limits = one_at_a_time();
    limits.listing_bytes = 1;
    write_file("streamsan", "not a folder");
    struct disassembler *disassembler = disassembler_create_limited(limits);
    for (unsigned char i = 1; i <= 9; i++)
        expect(disassembler, KERNEL(i, .instructions = THIRD_OF_A_BATCH));
    assert_listed(disassembler, KERNEL(1, .instructions = THIRD_OF_A_BATCH));
    assert_listed(disassembler, KERNEL(2, .instructions = THIRD_OF_A_BATCH));
    assert_listed(disassembler, KERNEL(9, .instructions = THIRD_OF_A_BATCH));
    assert_runs("SM90 1 2 3\nSM90 9\n");
    disassembler_free(disassembler);
}

static void expect_another(void *disassembler) {
    expect(disassembler, KERNEL(7));
}

TEST(the_cache_serves_later_runs_of_the_same_code_target_and_nvdisasm) {
    list_in_a_new_run(KERNEL(1), one_at_a_time());
    struct disassembler *disassembler = disassembler_create_limited(one_at_a_time());
    disassembler_on_first_miss(disassembler, (struct disassembler_hook){expect_another, disassembler});
    assert_listed(disassembler, KERNEL(1));
    assert_runs("SM90 1\n");
    assert_listed(disassembler, KERNEL(2));
    assert_listed(disassembler, KERNEL(1, .architecture = 80));
    disassembler_free(disassembler);
    char *wrapper = alloc_format("#!/bin/sh\nexec '%s' \"$@\"\n", stand_in);
    write_file("other", wrapper);
    free(wrapper);
    setenv(NVDISASM_VARIABLE, "./other", true);
    list_in_a_new_run(KERNEL(1), one_at_a_time());
    assert_runs("SM90 1\nSM90 2 7\nSM80 1\nSM90 1\n");
    assert_int_equal(count_files("streamsan/listings/*"), 5);
}

static char *only_entry(void) {
    glob_t found;
    assert_int_equal(glob("streamsan/listings/*", 0, NULL, &found), 0);
    assert_int_equal(found.gl_pathc, 1);
    char *path = alloc_string(found.gl_pathv[0]);
    globfree(&found);
    return path;
}

TEST(an_entry_that_is_damaged_or_of_other_code_is_made_again) {
    list_in_a_new_run(KERNEL(2), one_at_a_time());
    char *other = only_entry();
    assert_int_equal(rename(other, "other"), 0);
    list_in_a_new_run(KERNEL(1), one_at_a_time());
    char *entry = only_entry();
    FILE *file = fopen(entry, "r+");
    assert_int_equal(fseek(file, -6, SEEK_END), 0);
    int byte = fgetc(file);
    assert_int_equal(fseek(file, -6, SEEK_END), 0);
    fputc(byte ^ 1, file);
    fclose(file);
    list_in_a_new_run(KERNEL(1), one_at_a_time());
    assert_int_equal(truncate(entry, 20), 0);
    list_in_a_new_run(KERNEL(1), one_at_a_time());
    assert_int_equal(rename("other", entry), 0);
    list_in_a_new_run(KERNEL(1), one_at_a_time());
    list_in_a_new_run(KERNEL(1), one_at_a_time());
    assert_runs("SM90 2\nSM90 1\nSM90 1\nSM90 1\nSM90 1\n");
    free(other);
    free(entry);
}

static int make_older(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)kind, (void)place;
    struct timespec earlier = {status->st_mtim.tv_sec - 10, 0};
    return utimensat(AT_FDCWD, path, (struct timespec[]){earlier, earlier}, 0);
}

TEST(a_full_cache_loses_what_has_gone_unused_for_longest) {
    struct disassembler_limits limits = one_at_a_time();
    limits.cache_bytes = 2 * DISK_BLOCK;
    for (const char *number = "\1\2\1\3\1\2"; *number; number++) {
        list_in_a_new_run(KERNEL(*number), limits);
        assert_int_equal(nftw("streamsan", make_older, 8, 0), 0);
    }
    assert_runs("SM90 1\nSM90 2\nSM90 3\nSM90 2\n");
    assert_int_equal(count_files("streamsan/listings/*"), 2);
}

TEST(nvdisasm_runs_without_our_probes_and_signal_mask_and_at_low_priority) {
    static const char *const ours[] = {"LD_PRELOAD", "CUDA_INJECTION64_PATH", "NVTX_INJECTION64_PATH",
                                       "STREAMSAN_SOCKET"};
    for (size_t i = 0; i < COUNT_OF(ours); i++)
        setenv(ours[i], "", true);
    list_in_a_new_run(KERNEL(1), one_at_a_time());
    char *setting = file_read_text("log.setting");
    for (size_t i = 0; i < COUNT_OF(ours); i++) {
        assert_null(strstr(setting, ours[i]));
        unsetenv(ours[i]);
    }
    assert_non_null(strstr(setting, "input /dev/null, niceness 1"));
    assert_non_null(strstr(setting, "SigBlk:\t0000000000000000"));
    free(setting);
}

// It runs while nvdisasm does. The program leaves an orphan, which is the program's to the end.
static void run_and_kill_a_program(void *done) {
    if (*(bool *)done || access("log.setting", F_OK) != 0)
        return;
    char shell[] = "sh", option[] = "-c", script[] = "sleep 600 & exit 7";
    struct target target;
    assert_int_equal(target_start(&target, (char *[]){shell, option, script, NULL}, NULL), 0);
    target_wait(&target);
    assert_int_equal(target.status, 7);
    assert_true(target.has_descendants);
    target_kill_all(&target);
    assert_false(target.has_descendants);
    *(bool *)done = unlink("hold") == 0;
}

TEST(nvdisasm_is_no_child_of_the_program) {
    struct disassembler *disassembler = disassembler_create();
    bool done = false;
    write_file("hold", "");
    disassembler_set_meanwhile(disassembler, (struct disassembler_hook){run_and_kill_a_program, &done});
    assert_listed(disassembler, KERNEL(1));
    assert_runs("SM90 1\n");
    disassembler_free(disassembler);
}

TEST(the_variable_names_it_or_turns_it_off) {
    write_file("text", "no program\n");
    setenv(NVDISASM_VARIABLE, "text", true);
    struct disassembler *disassembler = disassembler_create();
    assert_string_equal(ask(disassembler, KERNEL(1)), "nvdisasm could not be started");
    disassembler_free(disassembler);
    setenv(NVDISASM_VARIABLE, "none", true);
    assert_true(disassembler_is_turned_off());
    assert_null(disassembler_setting_problem());
    disassembler = disassembler_create();
    assert_string_equal(ask(disassembler, KERNEL(1)), "no nvdisasm was found");
    disassembler_free(disassembler);
    setenv(NVDISASM_VARIABLE, ".", true);
    char *problem = disassembler_setting_problem();
    assert_non_null(strstr(problem, "cannot run ., which STREAMSAN_NVDISASM names: Is a directory"));
    free(problem);
}

static void set_to_scratch(const char *variable, const char *below) {
    char *value = alloc_format("%s/%s", scratch, below);
    setenv(variable, value, true);
    free(value);
}

TEST(it_is_sought_in_toolkits_and_then_in_python_packages) {
    static const char *const places[] = {
        "path/nvdisasm",
        "cuda_home/bin/nvdisasm",
        "cuda_path/bin/nvdisasm",
        "toolkit/bin/nvdisasm",
        "venv/lib/python3.12/site-packages/nvidia/cu13/bin/nvdisasm",
        "venv/lib/python3.12/site-packages/triton/backends/nvidia/bin/nvdisasm",
        "conda/lib/python3.9/site-packages/nvidia/cuda_nvdisasm/bin/nvdisasm",
        "usr/local/lib/python3.11/dist-packages/nvidia/cu13/bin/nvdisasm",
        "home/.local/lib/python3.11/site-packages/nvidia/cu13/bin/nvdisasm",
        "loaded/site-packages/triton/backends/nvidia/bin/nvdisasm",
    };
    enum { BEFORE_USUAL_TOOLKIT = 3 };
    bool has_usual_toolkit = access("/usr/local/cuda/bin/nvdisasm", X_OK) == 0;
    for (size_t i = 0; i < COUNT_OF(places); i++)
        write_file(places[i], "");
    write_file("toolkit/bin/nvcc", "");
    write_file("usr/bin/python3", "");
    assert_int_equal(symlink("../toolkit/bin/nvcc", "path/nvcc"), 0);
    unsetenv(NVDISASM_VARIABLE);
    unsetenv("PYTHONPATH");
    unsetenv("PYTHONUSERBASE");
    setenv("PATH", "missing::path:usr/bin", true);
    set_to_scratch("CUDA_HOME", "cuda_home");
    set_to_scratch("CUDA_PATH", "cuda_path");
    set_to_scratch("VIRTUAL_ENV", "venv");
    set_to_scratch("CONDA_PREFIX", "conda");
    set_to_scratch("HOME", "home");
    for (size_t i = 0; i < (has_usual_toolkit ? BEFORE_USUAL_TOOLKIT : COUNT_OF(places)); i++) {
        struct disassembler *disassembler = disassembler_create();
        assert_int_equal(disassembler_is_present(disassembler), i + 1 < COUNT_OF(places));
        disassembler_look_near(disassembler, "/usr/lib/libc.so.6");
        disassembler_look_near(disassembler, "loaded/site-packages/torch/lib/libtorch_cuda.so");
        assert_true(ends_with(disassembler_path(disassembler), places[i]));
        assert_int_equal(chmod(places[i], S_IRUSR), 0);
        disassembler_free(disassembler);
    }
}

static struct machine_code built_kernel(const char *cubin, const char *name) {
    FILE *file = fopen(cubin, "rb");
    struct text bytes = {0};
    char block[BUFSIZ];
    for (size_t size; (size = fread(block, 1, sizeof block, file));)
        text_add_bytes(&bytes, block, size);
    fclose(file);
    struct machine_code code = {0};
    struct code_image *image = code_image_open(bytes.chars, bytes.length);
    assert_true(code_image_find_machine_code(image, name, strtoul(strrchr(cubin, '_') + 1, NULL, 10), &code));
    code_image_close(image);
    free(bytes.chars);
    return code;
}

static void assert_real_listing(struct disassembler *disassembler, const struct machine_code *code, bool has_call) {
    const char *why_not;
    char *listing = disassembler_listing(disassembler, code, &why_not);
    if (!listing)
        fail_msg("sm_%u: %s", code->target.architecture, why_not);
    size_t lines = 0;
    for (const char *line = listing; *line; line = strchr(line, '\n') + 1)
        assert_int_equal(strtoul(line + 2, NULL, 16), strtoul(listing + 2, NULL, 16) + lines++ * INSTRUCTION_SIZE);
    assert_int_equal(lines, code->text.count / INSTRUCTION_SIZE);
    assert_non_null(strstr(listing, "*/ EXIT ;\n"));
    assert_null(strstr(listing, "  "));
    assert_int_equal(strstr(listing, "*/ CALL.") != NULL, has_call);
    free(listing);
}

TEST(the_real_nvdisasm_lists_each_architecture_and_refuses_nonsense) {
    glob_t cubins = {0};
    char *pattern = alloc_format("%s/tests/disassembler_test.sm_*.cubin", build);
    bool has_cubins = glob(pattern, 0, NULL, &cubins) == 0;
    free(pattern);
    if (!has_cubins || !real_nvdisasm) {
        globfree(&cubins);
        printf("# %s\n", has_cubins ? "no nvdisasm" : "no CUDA toolkit");
        skip();
        return;
    }
    setenv(NVDISASM_VARIABLE, real_nvdisasm, true);
    struct disassembler *disassembler = disassembler_create();
    for (size_t i = 0; i < cubins.gl_pathc; i++) {
        struct machine_code calling = built_kernel(cubins.gl_pathv[i], "mark_target");
        struct machine_code plain = built_kernel(cubins.gl_pathv[i], "unrelated_kernel");
        struct machine_code nonsense = code_of(KERNEL(0, .architecture = plain.target.architecture));
        nonsense.target = plain.target;
        memset(nonsense.text.items, UINT8_MAX, nonsense.text.count);
        if (i == 0)
            expect_code(disassembler, &nonsense);
        expect_code(disassembler, &calling);
        assert_real_listing(disassembler, &plain, false);
        assert_real_listing(disassembler, &calling, true);
        const char *why_not;
        if (i == 0)
            assert_null(disassembler_listing(disassembler, &nonsense, &why_not));
        machine_code_free(&calling);
        machine_code_free(&plain);
        machine_code_free(&nonsense);
    }
    disassembler_free(disassembler);
    globfree(&cubins);
}

#define IN_SCRATCH(test) cmocka_unit_test_setup_teardown(test, enter_scratch, leave_scratch)

int main(void) {
    const char *named = getenv(NVDISASM_VARIABLE), *path = getenv("PATH"), *build_folder = getenv("BUILD");
    home = getcwd(NULL, 0);
    real_nvdisasm = named ? realpath(named, NULL) : NULL;
    stand_in = alloc_format("%s/tests/support/fake_nvdisasm.sh", home);
    build = build_folder ? alloc_string(build_folder) : alloc_format("%s/build", home);
    usual_path = alloc_string(path ? path : "/usr/bin:/bin");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(output_is_cut_by_address_and_a_gap_spoils_only_its_kernel),
        IN_SCRATCH(expected_code_starts_nothing_and_goes_with_the_first_that_is_asked_for),
        IN_SCRATCH(the_rest_are_listed_in_the_background_nearest_first),
        IN_SCRATCH(several_run_at_once),
        IN_SCRATCH(a_kernel_that_fails_costs_no_other_its_listing),
        IN_SCRATCH(a_target_that_nvdisasm_refuses_is_not_tried_kernel_by_kernel),
        IN_SCRATCH(past_the_budget_only_cached_listings_are_given),
        IN_SCRATCH(code_beyond_the_limit_is_listed_only_when_asked_for),
        IN_SCRATCH(without_a_cache_listings_wait_in_memory_up_to_a_limit),
        IN_SCRATCH(the_cache_serves_later_runs_of_the_same_code_target_and_nvdisasm),
        IN_SCRATCH(an_entry_that_is_damaged_or_of_other_code_is_made_again),
        IN_SCRATCH(a_full_cache_loses_what_has_gone_unused_for_longest),
        IN_SCRATCH(nvdisasm_runs_without_our_probes_and_signal_mask_and_at_low_priority),
        IN_SCRATCH(the_real_nvdisasm_lists_each_architecture_and_refuses_nonsense),
        IN_SCRATCH(the_variable_names_it_or_turns_it_off),
        IN_SCRATCH(it_is_sought_in_toolkits_and_then_in_python_packages),
        IN_SCRATCH(nvdisasm_is_no_child_of_the_program),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
