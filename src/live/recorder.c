#include "live/recorder.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/table.h"
#include "base/text.h"
#include "trace/schema.h"
#include "trace/writer.h"

enum { NAME_PART_MAX = 64 };

struct recording {
    uint32_t process;
    char *path;
    FILE *file;
    struct trace_writer *writer;
    UT_hash_handle hh;
};

static void add_name_part(struct text *name, const char *part) {
    for (size_t i = 0; part[i] && i < NAME_PART_MAX; i++)
        text_add(name, "%c", isalnum((unsigned char)part[i]) || strchr("-_", part[i]) ? part[i] : '_');
    text_add(name, ".");
}

// Containers share host names and pids, hence the random part.
static char *path_for(const struct recorder *recorder, const char *program, const char *host, int32_t pid) {
    struct text path = {0};
    uint64_t random = 0;
    if (getrandom(&random, sizeof random, 0) < 0)
        random = hash_word(0, (uintptr_t)&random);
    text_add(&path, "%s/", recorder->folder);
    add_name_part(&path, *program ? program : "program");
    add_name_part(&path, host);
    text_add(&path, "%" PRId32 ".%016" PRIx64 ".trace", pid, random);
    return text_take(&path);
}

static void fail(struct recorder *recorder, const char *path) {
    ARRAY_PUSH(recorder->problems, alloc_format("cannot write %s: %s", path, strerror(errno ? errno : EIO)));
}

static void start(struct recorder *recorder, const struct process_record *process) {
    struct strings strings = record_strings(&process->head);
    const char *host = strings_next(&strings);
    char *path = path_for(recorder, path_basename(strings_next(&strings)), host, process->pid);
    FILE *file = fopen(path, "wxe");
    recorder->any = true;
    if (!file) {
        fail(recorder, path);
        free(path);
        return;
    }
    struct recording *recording = alloc_copy(
        &(struct recording){recorder->current, path, file, .writer = trace_writer_start(file)}, sizeof *recording);
    TABLE_ADD(recorder->recordings, process, recording);
    trace_writer_add(recording->writer, recorder->run);
    trace_writer_add(recording->writer,
                     &(struct text_record){{sizeof(struct text_record), RECORD_SWITCH, 0}, .id = 1}.head);
    trace_writer_add(recording->writer, &process->head);
}

// The exit status is left out: the suite judges that, and some of its tests are meant to fail.
static void finish(struct recorder *recorder, struct recording *recording, const struct end_record *end) {
    trace_writer_add(recording->writer,
                     &(struct end_record){{sizeof *end, RECORD_RUN_END, 0}, .flags = end->flags}.head);
    errno = 0;
    trace_writer_finish(recording->writer);
    bool written = fflush(recording->file) == 0 && !ferror(recording->file);
    if (fclose(recording->file) != 0 || !written)
        fail(recorder, recording->path);
    HASH_DEL(recorder->recordings, recording);
    free(recording->path);
    free(recording);
}

void recorder_take(void *self, const struct record *record) {
    struct recorder *recorder = self;
    struct recording *recording = TABLE_FIND(recorder->recordings, recorder->current);
    if (record->type == RECORD_RUN)
        recorder->run = alloc_copy(record, record->size);
    else if (record->type == RECORD_SWITCH)
        recorder->current = ((const struct text_record *)record)->id;
    else if (record->type == RECORD_PROCESS && !recording)
        start(recorder, (const struct process_record *)record);
    else if (recording)
        trace_writer_add(recording->writer, record);
    else if (record->type == RECORD_PROBLEM)
        ARRAY_PUSH(recorder->problems, alloc_string(record_string(record)));
    if (recording && record->type == RECORD_PROCESS_END)
        finish(recorder, recording, (const struct end_record *)record);
}

void recorder_flush(struct recorder *recorder) {
    HASH_EACH (recording, recorder->recordings)
        trace_writer_flush(recording->writer);
}

void recorder_save_problems(const struct recorder *recorder) {
    char *path = path_for(recorder, "untraced", "", getpid());
    FILE *file = recorder->problems.count ? fopen(path, "wxe") : NULL;
    free(path);
    if (!file)
        return;
    struct trace_writer *writer = trace_writer_start(file);
    trace_writer_add(writer, recorder->run);
    ARRAY_EACH (problem, recorder->problems) {
        struct record *record = record_create(RECORD_PROBLEM, &(struct text_record){0}, *problem, strlen(*problem) + 1);
        trace_writer_add(writer, record);
        free(record);
    }
    trace_writer_add(writer, &(struct end_record){.head = {sizeof(struct end_record), RECORD_RUN_END, 0}}.head);
    trace_writer_finish(writer);
    fclose(file);
}

void recorder_free(struct recorder *recorder) {
    ARRAY_EACH (problem, recorder->problems)
        free(*problem);
    ARRAY_FREE(recorder->problems);
    free(recorder->run);
}
