#include "cli/output.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/options.h"
#include "cli/progress.h"

static ssize_t write_patiently(void *cookie, const char *bytes, size_t size) {
    int file = (int)(intptr_t)cookie;
    size_t done = 0;
    progress_make_way();
    while (done < size) {
        ssize_t written = write(file, bytes + done, size - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = file, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            break;
    }
    progress_go_on();
    return (ssize_t)done;
}

static FILE *patient_stream(int file, int buffering) {
    FILE *stream = fopencookie((void *)(intptr_t)file, "w", (cookie_io_functions_t){.write = write_patiently});
    setvbuf(stream, NULL, buffering, 0);
    return stream;
}

void output_prepare_standard_streams(void) {
    stdout = patient_stream(STDOUT_FILENO, isatty(STDOUT_FILENO) ? _IOLBF : _IOFBF);
    stderr = patient_stream(STDERR_FILENO, _IONBF);
}

bool output_is_terminal(FILE *file) {
    return isatty(file == stdout ? STDOUT_FILENO : file == stderr ? STDERR_FILENO : fileno(file));
}

static bool is_standard(const char *path) {
    return strcmp(path, "-") == 0;
}

static bool fail(const char *path, int cause) {
    complain("cannot write %s: %s", is_standard(path) ? "standard output" : path, strerror(cause));
    return false;
}

static char *folder_of(const char *path) {
    return alloc_format("%.*s.", (int)(path_basename(path) - path), path);
}

bool output_check(const char *path) {
    struct stat status;
    if (is_standard(path))
        return true;
    if (stat(path, &status) == 0)
        return S_ISDIR(status.st_mode) ? fail(path, EISDIR) : access(path, W_OK) == 0 || fail(path, errno);
    // Only making the file shows that it can be made.
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0)
        return errno == EEXIST || fail(path, errno);
    close(file);
    unlink(path);
    return true;
}

static bool same_inode(const char *a, const char *b, mode_t type) {
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && (first.st_mode & S_IFMT) == type &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

bool output_same_file(const char *a, const char *b) {
    if (access(a, F_OK) == 0)
        return same_inode(a, b, S_IFREG);
    char *a_folder = folder_of(a), *b_folder = folder_of(b);
    bool same = strcmp(path_basename(a), path_basename(b)) == 0 && same_inode(a_folder, b_folder, S_IFDIR);
    free(a_folder);
    free(b_folder);
    return same;
}

FILE *output_open(const char *path) {
    FILE *file = is_standard(path) ? stdout : fopen(path, "we");
    if (!file)
        fail(path, errno);
    return file;
}

bool output_close(FILE *file, const char *path) {
    errno = 0;
    bool written = fflush(file) == 0 && !ferror(file);
    int cause = errno ? errno : EIO;
    if (file != stdout && fclose(file) != 0 && written)
        return fail(path, errno);
    return written || fail(path, cause);
}

static bool write_to(FILE *file, const char *path, void (*write)(FILE *, const void *), const void *data) {
    if (file)
        write(file, data);
    return file && output_close(file, path);
}

// Links, pipes and devices are written through, as is a file in a folder that we may not add to.
bool output_replace(const char *path, void (*write)(FILE *file, const void *data), const void *data) {
    struct stat status;
    bool exists = lstat(path, &status) == 0;
    char *temporary = alloc_format("%s.%d.new", path, getpid());
    FILE *file = is_standard(path) || (exists && !S_ISREG(status.st_mode)) ? NULL : fopen(temporary, "wxe");
    if (file && exists)
        fchmod(fileno(file), status.st_mode & ACCESSPERMS);
    bool done = file ? write_to(file, path, write, data) && (rename(temporary, path) == 0 || fail(path, errno))
                     : write_to(output_open(path), path, write, data);
    if (file && !done)
        unlink(temporary);
    free(temporary);
    return done;
}
