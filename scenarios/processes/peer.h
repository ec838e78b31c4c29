// A second process, and a socket to it that CUDA does not see.
#pragma once

#include "scenario.h"
#include <sys/socket.h>
#include <sys/wait.h>

class Peer {
    int socket;
    pid_t child;

    void pass(bool sends, void *bytes, size_t size, int *descriptor = nullptr) {
        alignas(cmsghdr) char room[CMSG_SPACE(sizeof(int))] = "";
        iovec part = {bytes, size};
        msghdr message = {nullptr, 0, &part, 1, descriptor ? room : nullptr, descriptor ? sizeof room : 0, 0};
        cmsghdr *rights = (cmsghdr *)room;
        *rights = {CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
        if (descriptor)
            memcpy(CMSG_DATA(rights), descriptor, sizeof(int));
        CHECK((sends ? sendmsg(socket, &message, 0) : recvmsg(socket, &message, MSG_WAITALL)) != (ssize_t)size);
        if (descriptor)
            memcpy(descriptor, CMSG_DATA(rights), sizeof(int));
    }

  public:
    // Before CUDA starts, so that the child can use it.
    Peer() {
        int ends[2];
        CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
        child = fork();
        socket = ends[!child];
        close(ends[!!child]);
    }
    bool is_child() const {
        return !child;
    }
    template <class Message = char> void send(Message message = {}) {
        pass(true, &message, sizeof message);
    }
    template <class Message = char> Message receive() {
        Message message;
        pass(false, &message, sizeof message);
        return message;
    }
    // In the parent it is sent, and in the child received.
    void hand_down(int *descriptor) {
        char nothing = 0;
        pass(child, &nothing, 1, descriptor);
    }
    // The child's status says whether it saw the right data.
    bool succeeded() {
        int status;
        return waitpid(child, &status, 0) == child && status == 0;
    }
};

inline cudaEvent_t give_event(Peer &peer) {
    cudaEvent_t event;
    cudaIpcEventHandle_t handle;
    CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming | cudaEventInterprocess));
    CHECK(cudaIpcGetEventHandle(&handle, event));
    peer.send(handle);
    return event;
}

inline cudaEvent_t take_event(Peer &peer) {
    cudaEvent_t event;
    CHECK(cudaIpcOpenEventHandle(&event, peer.receive<cudaIpcEventHandle_t>()));
    return event;
}

inline int *give_memory(Peer &peer, int value = 0) {
    int *memory = new_device(value);
    cudaIpcMemHandle_t handle;
    CHECK(cudaIpcGetMemHandle(&handle, memory));
    peer.send(handle);
    return memory;
}

inline int *take_memory(Peer &peer) {
    void *memory;
    CHECK(cudaIpcOpenMemHandle(&memory, peer.receive<cudaIpcMemHandle_t>(), cudaIpcMemLazyEnablePeerAccess));
    return (int *)memory;
}
