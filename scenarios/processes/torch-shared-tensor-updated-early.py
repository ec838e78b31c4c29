# expect: error stream-race
# requires: has_module torch
# requires: has_nvdisasm
# report: which the two processes share
# A tensor is shared through torch.multiprocessing, which orders only what was queued before it was sent.
# The worker is then told of an update that has merely been queued.
import sys

import torch
import torch.multiprocessing as multiprocessing

N = 1024
DELAY_CYCLES = 350_000_000


def work(requests, replies):
    shared = requests.get()
    out = torch.neg(shared)  # loads the kernel
    torch.cuda.synchronize()
    replies.put("ready")
    requests.get()
    torch.neg(shared, out=out)  # second
    right = bool((out == -7).all())
    del shared
    replies.put(right)


if __name__ == "__main__":
    context = multiprocessing.get_context("spawn")
    requests, replies = context.Queue(), context.Queue()
    worker = context.Process(target=work, args=(requests, replies))
    worker.start()
    weights = torch.empty(N, device="cuda").fill_(0)
    torch.cuda._sleep(1)
    requests.put(weights)
    replies.get()

    torch.cuda._sleep(DELAY_CYCLES)
    weights.fill_(7)  # first
    if sys.argv[1] == "fixed":
        torch.cuda.synchronize()
    requests.put("updated")
    print("result:", "ok" if replies.get() else "wrong")
    worker.join()
