// A system call on a protected page fails with EFAULT and raises no signal, so these calls borrow their buffers.
// What goes out is checked before the call, and what comes in afterwards, when its size is known.
// The C library's stdio reaches the kernel without passing through `read` and `write`, and needs its own rows.
#include <aio.h>
#include <limits.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include "host/guard/buffers.h"
#include "host/guard/loans.h"
#include "runtime/interpose.h"

// ACCESS_READ: the call reads the memory. ACCESS_WRITE: it fills it.
struct exchange {
    struct loan loan;
    enum access_mode mode;
    const struct iovec *parts;
    size_t count;
    struct iovec single;
    size_t unit; // bytes for each one that the call's result counts
};

static void check_parts(const struct exchange *exchange, size_t total) {
    for (size_t i = 0; i < exchange->count && total; i++) {
        size_t size = exchange->parts[i].iov_len < total ? exchange->parts[i].iov_len : total;
        loan_check(&exchange->loan, exchange->parts[i].iov_base, size, exchange->mode);
        total -= size;
    }
}

static void lend_vector(struct exchange *exchange, const struct iovec *parts, size_t count) {
    if (!parts || count > IOV_MAX)
        return;
    exchange->parts = parts;
    exchange->count = count;
    loan_open(&exchange->loan, parts, count * sizeof *parts);
    for (size_t i = 0; i < count; i++)
        loan_open(&exchange->loan, parts[i].iov_base, parts[i].iov_len);
    if (exchange->mode == ACCESS_READ)
        check_parts(exchange, SIZE_MAX);
}

static void lend_items(struct exchange *exchange, const void *start, size_t unit, size_t count) {
    exchange->unit = unit;
    exchange->single = (struct iovec){(void *)start, unit * count};
    lend_vector(exchange, &exchange->single, 1);
}

static void lend_bytes(struct exchange *exchange, const void *start, size_t size) {
    lend_items(exchange, start, 1, size);
}

static void lend_string(struct exchange *exchange, const char *string) {
    lend_bytes(exchange, string, loan_open_string(&exchange->loan, string));
}

static void lend_message(struct exchange *exchange, const struct msghdr *message) {
    if (!message)
        return;
    loan_open(&exchange->loan, message, sizeof *message);
    loan_open(&exchange->loan, message->msg_name, message->msg_namelen);
    loan_open(&exchange->loan, message->msg_control, message->msg_controllen);
    lend_vector(exchange, message->msg_iov, message->msg_iovlen);
}

// Each message received has a size of its own, so these are opened but not checked.
static void lend_messages(struct exchange *exchange, const struct mmsghdr *messages, size_t count) {
    for (size_t i = 0; messages && i < count && i < IOV_MAX; i++) {
        loan_open(&exchange->loan, &messages[i], sizeof *messages);
        lend_message(exchange, &messages[i].msg_hdr);
    }
    exchange->count = 0;
}

static void finish(const struct exchange *exchange, ssize_t result) {
    if (exchange->loan.opened && exchange->mode == ACCESS_WRITE && result > 0)
        check_parts(exchange, (size_t)result * exchange->unit);
    loan_end(&exchange->loan);
}

#define COUNT(word) ((unsigned)(word))

#define BYTES(start, size) lend_bytes(&exchange, (void *)(start), size)
#define ITEMS(start, unit, count) lend_items(&exchange, (void *)(start), unit, count)
#define STRING(start) lend_string(&exchange, (char *)(start))
#define VECTOR(parts, count) lend_vector(&exchange, (struct iovec *)(parts), COUNT(count))
#define MESSAGE(message) lend_message(&exchange, (struct msghdr *)(message))
#define MESSAGES(messages, count) lend_messages(&exchange, (struct mmsghdr *)(messages), COUNT(count))

#define ALSO(...) loan_open_arguments(&exchange.loan, (uintptr_t[2]){__VA_ARGS__}, 2)

#define EXCHANGE(name, shown, direction, lend)                                            \
    HOOK(ssize_t, name, WORDS) {                                                          \
        if (!buffers_exist())                                                             \
            return CALL_NEXT(name);                                                       \
        struct exchange exchange = {.loan.call = #shown, .mode = (direction), .unit = 1}; \
        (lend);                                                                           \
        ssize_t result = CALL_NEXT(name);                                                 \
        finish(&exchange, result);                                                        \
        return result;                                                                    \
    }
#define DRAINS(name, shown, lend) EXCHANGE(name, shown, ACCESS_READ, lend)
#define FILLS(name, shown, lend) EXCHANGE(name, shown, ACCESS_WRITE, lend)

DRAINS(write, write, BYTES(b, c))
DRAINS(pwrite, pwrite, BYTES(b, c))
DRAINS(pwrite64, pwrite, BYTES(b, c))
DRAINS(writev, writev, VECTOR(b, c))
DRAINS(pwritev, pwritev, VECTOR(b, c))
DRAINS(pwritev64, pwritev, VECTOR(b, c))
DRAINS(pwritev2, pwritev2, VECTOR(b, c))
DRAINS(pwritev64v2, pwritev2, VECTOR(b, c))
DRAINS(send, send, BYTES(b, c))
DRAINS(sendto, sendto, (BYTES(b, c), ALSO(e)))
DRAINS(sendmsg, sendmsg, MESSAGE(b))
DRAINS(sendmmsg, sendmmsg, MESSAGES(b, c))
DRAINS(fwrite, fwrite, ITEMS(a, b, c))
DRAINS(fwrite_unlocked, fwrite, ITEMS(a, b, c))
DRAINS(fputs, fputs, STRING(a))
DRAINS(fputs_unlocked, fputs, STRING(a))
DRAINS(puts, puts, STRING(a))
DRAINS(vmsplice, vmsplice, VECTOR(b, c))
DRAINS(process_vm_writev, process_vm_writev, VECTOR(b, c))

FILLS(read, read, BYTES(b, c))
FILLS(__read_chk, read, BYTES(b, c))
FILLS(pread, pread, BYTES(b, c))
FILLS(pread64, pread, BYTES(b, c))
FILLS(__pread_chk, pread, BYTES(b, c))
FILLS(__pread64_chk, pread, BYTES(b, c))
FILLS(readv, readv, VECTOR(b, c))
FILLS(preadv, preadv, VECTOR(b, c))
FILLS(preadv64, preadv, VECTOR(b, c))
FILLS(preadv2, preadv2, VECTOR(b, c))
FILLS(preadv64v2, preadv2, VECTOR(b, c))
FILLS(recv, recv, BYTES(b, c))
FILLS(__recv_chk, recv, BYTES(b, c))
FILLS(recvfrom, recvfrom, (BYTES(b, c), ALSO(e, f)))
FILLS(recvmsg, recvmsg, MESSAGE(b))
FILLS(recvmmsg, recvmmsg, MESSAGES(b, c))
FILLS(fread, fread, ITEMS(a, b, c))
FILLS(fread_unlocked, fread, ITEMS(a, b, c))
FILLS(__fread_chk, fread, ITEMS(a, c, d))
FILLS(__fread_unlocked_chk, fread, ITEMS(a, c, d))
FILLS(getrandom, getrandom, BYTES(a, b))
FILLS(process_vm_readv, process_vm_readv, VECTOR(b, c))

// The one call with a seventh parameter.
HOOK(ssize_t, __recvfrom_chk, (int file, void *start, size_t size, size_t room, int flags, void *from, void *length)) {
    struct exchange exchange = {.loan.call = "recvfrom", .mode = ACCESS_WRITE};
    BYTES(start, size);
    ALSO((uintptr_t)from, (uintptr_t)length);
    ssize_t result = next___recvfrom_chk()(file, start, size, room, flags, from, length);
    finish(&exchange, result);
    return result;
}

// These go on using the memory after they return, or take over its protection.
#define KEEPS(name, start, size)                                    \
    HOOK(ssize_t, name, WORDS) {                                    \
        if (buffers_exist())                                        \
            loan_for_good(span_of_bytes((uintptr_t)(start), size)); \
        return CALL_NEXT(name);                                     \
    }
#define KEEPS_REQUEST(name) KEEPS(name, ((struct aiocb *)a)->aio_buf, ((struct aiocb *)a)->aio_nbytes)

KEEPS(setvbuf, b, d)
KEEPS(setbuf, b, BUFSIZ)
KEEPS(setbuffer, b, c)
KEEPS(mprotect, a, b)
KEEPS(pkey_mprotect, a, b)
KEEPS_REQUEST(aio_read)
KEEPS_REQUEST(aio_read64)
KEEPS_REQUEST(aio_write)
KEEPS_REQUEST(aio_write64)
