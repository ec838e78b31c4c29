# requires: has_module torch
# cuDNN times its algorithms, then runs convolutions, batch normalisation and an LSTM forwards and backwards.
import copy

import torch
from program import finish
from torch import nn

torch.manual_seed(0)
torch.backends.cudnn.benchmark = True
torch.backends.cudnn.allow_tf32 = False
features = nn.Sequential(nn.Conv2d(3, 16, 3), nn.BatchNorm2d(16), nn.Tanh(), nn.Conv2d(16, 16, 3), nn.AvgPool2d(2))
model, images = nn.ModuleList([features, nn.LSTM(36, 32, num_layers=2)]), torch.randn(8, 3, 16, 16)


def gradient(model, images):
    for _ in range(2):
        model[1](model[0](images).flatten(2))[0].square().sum().backward()
    return model[0][0].weight.grad


finish(gradient(copy.deepcopy(model).cuda(), images.cuda()), gradient(model, images), 1e-2)
