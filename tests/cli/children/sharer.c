// sharer WAY ORDER: a process shares memory with its child, by a "handle" or a "descriptor", and both write it.
// The parent "waits" first, "races", or "leaves" before the child's write.
#include <cuda.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BYTES = 1024, SHARED = 0x900, DECOY };
static const CUdeviceptr MAPPED = 0x100000;

static CUstream new_stream(void) {
    CUstream stream;
    cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING);
    return stream;
}

// Sends or receives the handle, and the descriptor unless that is NULL.
static void pass(int socket, bool sends, CUipcMemHandle *handle, int *descriptor) {
    _Alignas(struct cmsghdr) char room[CMSG_SPACE(sizeof(int))] = "";
    struct msghdr message = {.msg_iov = &(struct iovec){handle, sizeof *handle}, .msg_iovlen = 1};
    struct cmsghdr *rights = (struct cmsghdr *)room;
    if (descriptor) {
        message.msg_control = room;
        message.msg_controllen = sizeof room;
        *rights =
            (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
        memcpy(CMSG_DATA(rights), descriptor, sizeof(int));
    }
    if ((sends ? sendmsg(socket, &message, 0) : recvmsg(socket, &message, 0)) != sizeof *handle)
        exit(3);
    if (descriptor)
        memcpy(descriptor, CMSG_DATA(rights), sizeof(int));
}

static void take(int socket, bool by_descriptor, bool outlives) {
    CUipcMemHandle handle;
    CUmemGenericAllocationHandle memory;
    CUdeviceptr buffer = 2 * MAPPED;
    int descriptor = -1;
    pass(socket, false, &handle, by_descriptor ? &descriptor : NULL);
    if (by_descriptor) {
        cuMemImportFromShareableHandle(&memory, (void *)(intptr_t)descriptor, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR);
        cuMemMap(buffer, BYTES, 0, memory, 0);
    } else {
        cuIpcOpenMemHandle(&buffer, handle, 0);
    }
    if (outlives) {
        pass(socket, true, &handle, NULL);
        if (read(socket, &handle, 1) != 0)
            exit(3);
    }
    CUstream stream = new_stream();
    cuMemsetD8Async(buffer, 2, BYTES, stream);
    cuStreamSynchronize(stream);
}

static void give(int socket, bool by_descriptor, const char *order) {
    CUipcMemHandle handle = {{0}};
    CUdeviceptr buffer = MAPPED;
    CUstream stream = new_stream();
    int descriptor, decoy;
    if (by_descriptor) {
        cuMemMap(buffer, BYTES, 0, SHARED, 0);
        cuMemExportToShareableHandle(&descriptor, SHARED, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, 0);
        cuMemExportToShareableHandle(&decoy, DECOY, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, 0);
    } else {
        cuMemAlloc(&buffer, BYTES);
        cuIpcGetMemHandle(&handle, buffer);
    }
    cuMemsetD8Async(buffer, 1, BYTES, stream);
    if (strcmp(order, "races") != 0)
        cuStreamSynchronize(stream);
    pass(socket, true, &handle, by_descriptor ? &descriptor : NULL);
    if (strcmp(order, "leaves") == 0) {
        pass(socket, false, &handle, NULL);
        _exit(0);
    }
    wait(NULL);
}

int main(int count, char **arguments) {
    int ends[2];
    if (count != 3 || socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0)
        return 2;
    bool by_descriptor = strcmp(arguments[1], "descriptor") == 0, is_parent = fork();
    close(ends[!is_parent]);
    cuInit(0);
    if (is_parent)
        give(ends[1], by_descriptor, arguments[2]);
    else
        take(ends[0], by_descriptor, strcmp(arguments[2], "leaves") == 0);
    return 0;
}
