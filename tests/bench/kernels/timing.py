"""One timer and one check for hone and its peers."""

import random
import statistics

import torch

random.seed(0)
torch.manual_seed(0)
FLUSH = torch.zeros(2**26, device="cuda")


def microseconds(runs, rounds=101):
    """The median of each. They take turns, in a new order each round, and each begins with a cold L2 cache."""
    events = [[] for _ in runs]
    for run in runs:
        run()
    for _ in range(rounds):
        for i in random.sample(range(len(runs)), len(runs)):
            start, stop = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
            FLUSH.zero_()
            # The GPU must still be busy when the host has queued the run.
            torch.cuda._sleep(400_000)
            start.record()
            runs[i]()
            stop.record()
            events[i].append((start, stop))
    torch.cuda.synchronize()
    return [1e3 * statistics.median(start.elapsed_time(stop) for start, stop in own) for own in events]


def normal(*shape, dtype=torch.bfloat16):
    return torch.randn(shape, device="cuda").to(dtype)


def check(result, expected, tolerance):
    expected = expected.float()
    error = ((result.float() - expected).abs() / (expected.abs() + expected.square().mean().sqrt())).max().item()
    if not error <= tolerance:
        raise RuntimeError(f"a result is off by {error:.1e}")
