import os
from unittest import mock

import pytest
import torch


def race(memory):
    with torch.stream(torch.side):
        torch.fill(memory)
    torch.fill(memory)


@pytest.fixture
def staged():
    memory = torch.allocate()
    with torch.stream(torch.side):
        torch.fill(memory)
    return memory


@pytest.mark.parametrize("label", ["<a&b>", "plain"])
def test_race(label):
    race(torch.allocate())


def test_clean():
    torch.fill(torch.allocate())


def test_fixture(staged):
    with mock.patch.dict(os.environ, clear=True):
        torch.fill(staged)
