# requires: has_module torch
# The layers of a model are graphed forwards and backwards over one pool, and trained with eager work between them.
import copy

import torch
from program import finish
from torch import nn

WIDTH, BATCH, STEPS = 128, 32, 6


def train(layers, batches):
    optimizer = torch.optim.SGD([weight for layer in layers for weight in layer.parameters()], lr=0.05, momentum=0.9)
    for batch in batches:
        optimizer.zero_grad()
        hidden = batch.clone().requires_grad_()
        for layer in layers:
            hidden = hidden + layer(hidden)
        hidden.square().mean().backward()
        optimizer.step()
    return layers[0][1].weight


torch.manual_seed(0)
layers = [nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 4 * WIDTH), nn.GELU(), nn.Linear(4 * WIDTH, WIDTH)).cuda()
          for _ in range(3)]
batches, eager = torch.randn(STEPS, BATCH, WIDTH, device="cuda"), copy.deepcopy(layers)
samples = tuple((torch.randn(BATCH, WIDTH, device="cuda", requires_grad=True),) for _ in layers)
finish(train(torch.cuda.make_graphed_callables(tuple(layers), samples), batches), train(eager, batches))
