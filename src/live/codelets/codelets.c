#include "live/codelets/codelets.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/table.h"
#include "base/text.h"
#include "live/codelets/functions.h"
#include "live/codelets/prologue.h"
#include "protocol/ring.h"
#include "protocol/sockets.h"
#include "protocol/variables.h"

enum { PATIENCE_SECONDS = 10 }; // with a process that was stopped in the middle of its question

// Every process of a run asks about much the same libraries.
struct answer {
    struct question {
        uint64_t device, inode, request;
        struct timespec changed;
    } question;
    patch_list patches;
    UT_hash_handle hh;
};

struct codelets {
    int listener;
    struct patterns patterns;
    struct answer *answers;
};

static int listen_under_new_name(void) {
    uint64_t salt;
    if (getrandom(&salt, sizeof salt, 0) != sizeof salt)
        return -1;
    char *name = alloc_format("streamsan-codelets-%016" PRIx64, salt);
    struct sockaddr_un address;
    socklen_t size = ring_socket_address(name, &address);
    int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener >= 0 && (bind(listener, (struct sockaddr *)&address, size) != 0 || listen(listener, SOMAXCONN) != 0 ||
                          setenv(PATCH_SOCKET_VARIABLE, name, 1) != 0)) {
        close(listener);
        listener = -1;
    }
    free(name);
    return listener;
}

struct codelets *codelets_start(const char *const *patterns, size_t count, char **problem) {
    if (prologue_obstacle()) {
        *problem = alloc_string(prologue_obstacle());
        return NULL;
    }
    int listener = listen_under_new_name();
    if (listener < 0) {
        *problem = alloc_format("cannot open a socket for --codelet: %s", strerror(errno));
        return NULL;
    }
    struct codelets *codelets = NEW(struct codelets);
    codelets->listener = listener;
    codelets->patterns = (struct patterns){patterns, alloc_zeroed((count + 1) * sizeof(bool)), count};
    return codelets;
}

int codelets_descriptor(const struct codelets *codelets) {
    return codelets->listener;
}

static bool peer_is_trusted(int connection) {
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
           (peer.uid == geteuid() || peer.uid == 0 || geteuid() == 0);
}

static int receive_file(int connection, enum patch_request *request) {
    struct ring_message message;
    ring_message_init(&message);
    if (TEMP_FAILURE_RETRY(recvmsg(connection, &message.header, MSG_CMSG_CLOEXEC)) != 1)
        return -1;
    const struct cmsghdr *rights = CMSG_FIRSTHDR(&message.header);
    int file = -1;
    if (rights && rights->cmsg_type == SCM_RIGHTS && rights->cmsg_len >= CMSG_LEN(sizeof file))
        memcpy(&file, CMSG_DATA(rights), sizeof file);
    *request = message.byte == PATCH_LONG_JUMPS ? PATCH_LONG_JUMPS : PATCH_CODELETS;
    return file;
}

static patch_list plan_long_jumps(int file) {
    static const char *const names[] = {"longjmp", "_longjmp", "siglongjmp", "__longjmp_chk"};
    bool matched[COUNT_OF(names)];
    return functions_plan(file, &(struct patterns){names, matched, COUNT_OF(names)});
}

static const struct answer *answer_about(struct codelets *codelets, int file, enum patch_request request) {
    struct stat status;
    if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    struct question question = {status.st_dev, status.st_ino, request, status.st_ctim};
    struct answer *answer = TABLE_FIND(codelets->answers, question);
    if (!answer) {
        answer = NEW(struct answer);
        answer->question = question;
        answer->patches = request == PATCH_CODELETS ? functions_plan(file, &codelets->patterns) : plan_long_jumps(file);
        TABLE_ADD(codelets->answers, question, answer);
    }
    return answer;
}

// A process that gets no whole answer reports a blind spot itself.
static void serve_one(struct codelets *codelets, int connection) {
    const struct timeval patience = {.tv_sec = PATIENCE_SECONDS};
    setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    enum patch_request request;
    int file = peer_is_trusted(connection) ? receive_file(connection, &request) : -1;
    if (file < 0)
        return;
    const struct answer *answer = answer_about(codelets, file, request);
    close(file);
    if (answer && send_all(connection, &(uint64_t){answer->patches.count}, sizeof(uint64_t)))
        send_all(connection, answer->patches.items, answer->patches.count * sizeof(struct patch));
}

void codelets_serve(struct codelets *codelets) {
    for (int connection; (connection = accept4(codelets->listener, NULL, NULL, SOCK_CLOEXEC)) >= 0;) {
        serve_one(codelets, connection);
        close(connection);
    }
}

static void answer_free(struct answer *answer) {
    ARRAY_FREE(answer->patches);
    free(answer);
}

static char *describe_unmatched(const struct patterns *patterns) {
    struct text text = {0};
    for (size_t i = 0; i < patterns->count; i++)
        if (!patterns->matched[i]) {
            text_add(&text, "%s", text.length ? ", " : "no function matches ");
            text_add(&text, "--codelet=");
            text_add_printable(&text, patterns->texts[i]);
        }
    if (!text.length)
        return NULL;
    text_add(&text, ": it may be misspelt, inlined, stripped, a kernel, or in a library that was never loaded");
    return text_take(&text);
}

char *codelets_finish(struct codelets *codelets) {
    char *unmatched = describe_unmatched(&codelets->patterns);
    unsetenv(PATCH_SOCKET_VARIABLE);
    close(codelets->listener);
    TABLE_FREE(codelets->answers, answer_free);
    free(codelets->patterns.matched);
    free(codelets);
    return unmatched;
}
