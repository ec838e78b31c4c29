# A package with two races of its own, and a function that only does as it is asked.
import torch


def spill(first, second):
    torch.fill(first)  # spill
    with torch.stream(
        torch.side,
    ):
        torch.fill(first)  # restore
        torch.fill(second)  # stage


def hand_back(second):
    torch.fill(second)  # hand back


def round_trip():
    first, second = torch.allocate(), torch.allocate()  # allocate
    spill(first, second)  # calls spill
    hand_back(second)


def forward(first, second):
    torch.fill(first)  # first layer
    torch.fill(second)  # second layer
