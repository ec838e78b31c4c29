# requires: has_header nccl.h
# Each collective between two ranks on one GPU, which NCCL allows if they claim to be on different hosts.
# Only the first rank is traced, so that a trace has one process.
import os
import subprocess
import sys

RANK = int(os.environ.get("TOUR_RANK", 0))
os.environ.update(NCCL_HOSTID=f"rank{RANK}", NCCL_SOCKET_IFNAME="lo", NCCL_IB_DISABLE="1", NCCL_MAX_NCHANNELS="1")

import ctypes

import numpy as np
from library import Library, device, finish, new_stream

COUNT, FLOAT, SHARE = 1000, 7, 4000


class UniqueId(ctypes.Structure):
    _fields_ = [("bytes", ctypes.c_ubyte * 128)]


nccl, identity, comm = Library("nccl", "nccl.h"), np.zeros(128, np.uint8), ctypes.c_int64()
if RANK == 0:
    nccl.ncclGetUniqueId(identity)
    untraced = {name: value for name, value in os.environ.items() if name not in ("LD_PRELOAD", "CUDA_INJECTION64_PATH")}
    untraced["STREAMSAN_SOCKET"] = ""
    peer = subprocess.Popen(["timeout", "100", sys.executable, __file__], stdout=subprocess.DEVNULL,
                            env={**untraced, "TOUR_RANK": "1", "TOUR_ID": identity.tobytes().hex()})
else:
    identity = np.frombuffer(bytes.fromhex(os.environ["TOUR_ID"]), np.uint8)
sent, received, stream = device("sent"), device("received"), new_stream()
assert nccl.handle.ncclCommInitRank(ctypes.byref(comm), 2, UniqueId.from_buffer_copy(identity), RANK) == 0

for function, parameters in nccl.prototypes.items():
    names = [name for name, _ in parameters]
    if not function.startswith("nccl") or "stream" not in names or "peer" in names:
        continue
    for root in (0, 1) if "root" in names else (0,):
        gathers, scatters = "Gather" in function, "Scatter" in function
        in_place = (received + RANK * SHARE * gathers, received + RANK * SHARE * scatters)
        for source, target in [(sent, received)] + [in_place] * (function != "ncclAlltoAll"):
            values = dict(sendbuff=source, recvbuff=target, buff=received, datatype=FLOAT, op=0, root=root, comm=comm.value,
                          stream=stream)
            nccl.attempt(function, *(values.get(name, COUNT) for name in names))
nccl.ncclGroupStart()
nccl.ncclSend(sent, COUNT, FLOAT, 1 - RANK, comm.value, stream)
nccl.ncclRecv(received, COUNT, FLOAT, 1 - RANK, comm.value, new_stream())
nccl.attempt("ncclGroupEnd")
for function in ("ncclSend", "ncclRecv")[::1 - 2 * RANK]:
    nccl.attempt(function, sent, COUNT, FLOAT, 1 - RANK, comm.value, stream)
nccl.ncclCommDestroy(comm.value)
assert RANK or peer.wait() == 0
finish()
