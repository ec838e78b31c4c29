"""What the audit's workloads share: their sizes, a training step, and the result line."""
import math

HIDDEN, BATCH, SEQUENCE, VOCABULARY = 256, 8, 128, 1003


def finish(*values):
    """Each value is a number, or an array of one, that real work went into."""
    print("result:", "ok" if all(math.isfinite(float(value)) for value in values) else "wrong")


def tokens(batch=BATCH, length=SEQUENCE):
    import torch

    return torch.randint(3, VOCABULARY, (batch, length), device="cuda")


def train(model, optimiser, loss_of, steps=2):
    """The first step makes the optimiser's state, so the second launches other kernels."""
    import torch

    model.train()
    for _ in range(steps):
        loss = loss_of()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        optimiser.zero_grad()
    return loss.item()


def tour(stops):
    """Runs every stop even if one fails, so that one changed interface does not hide the rest."""
    import traceback

    values = []
    for stop in stops:
        try:
            values.extend(float(value) for value in stop())
        except Exception:
            traceback.print_exc()
            values.append(math.nan)
    finish(*values)
