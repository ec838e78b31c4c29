# requires: has_module torch
# launcher: env TORCHINDUCTOR_COMPILE_THREADS=1
# reduce-overhead keeps a tree of graphs in one pool, and holds their inputs and outputs by address alone. A graph break,
# a branch, steps that skip the backward pass and large inputs make it record, replay and restore its pool in turn.
import copy

import torch
from program import finish
from torch import nn

WIDTH, BATCH, STEPS = 512, 1024, 10


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.second = nn.Linear(WIDTH, 64), nn.Linear(64, 64)

    def forward(self, x, squashes):
        hidden = torch.relu(self.first(x))
        torch._dynamo.graph_break()
        return (torch.tanh(self.second(hidden)) if squashes else self.second(hidden)).square().mean()


def train(model, forward, batches):
    optimizer = torch.optim.SGD(model.parameters(), lr=0.05)
    for step, batch in enumerate(batches):
        torch.compiler.cudagraph_mark_step_begin()
        optimizer.zero_grad()
        loss = forward(batch * 1, step > 4 and step % 2 == 0)
        if step != 1 and step != 7:
            loss.backward()
            optimizer.step()
    return model.first.weight


torch.manual_seed(0)
model, batches = Model().cuda(), torch.randn(STEPS, BATCH, WIDTH, device="cuda")
eager = copy.deepcopy(model)
finish(train(model, torch.compile(model, mode="reduce-overhead"), batches), train(eager, eager, batches))
