"""An ordinary PyTorch program, which pytorch_turns.py runs.

Usage: pytorch.py SIDE START_NANOS, where the start is the monotonic clock at the process's launch.
It trains for one turn on each line of its input, and prints `ready` when it waits for the next.
"""

import os
import statistics
import sys
import time
from collections.abc import Callable

import torch


def report(figure: str, nanos: float) -> None:
    print("figure", figure, sys.argv[1], nanos, sep="\t")


def measure(figure: str, work: Callable[[], object], warm_up: int, times: int) -> None:
    samples = []
    for _ in range(warm_up + times):
        start = time.monotonic_ns()
        work()
        torch.cuda.synchronize()
        samples.append(time.monotonic_ns() - start)
    report(figure, statistics.median(samples[warm_up:]))


def measure_copy() -> None:
    tensor = torch.rand(1 << 26)
    measure("torch.copy", tensor.cuda, 1, 5)
    if not torch.equal(tensor.cuda().cpu(), tensor):
        sys.exit("the tensor came back wrong")


def measure_training() -> None:
    """A model so small that the step is bound by its launches, where a runtime can matter."""
    layers = [layer for _ in range(8) for layer in (torch.nn.Linear(256, 256), torch.nn.GELU())]
    model = torch.nn.Sequential(*layers, torch.nn.Linear(256, 10)).cuda()
    parameters = list(model.parameters())
    inputs, labels = torch.randn(128, 256), torch.randint(10, (128,))
    losses = []

    def step() -> None:
        loss = torch.nn.functional.cross_entropy(model(inputs.cuda()), labels.cuda())
        gradients = torch.autograd.grad(loss, parameters)
        with torch.no_grad():
            for parameter, gradient in zip(parameters, gradients, strict=True):
                parameter.sub_(gradient, alpha=0.1)
        losses.append(loss.item())

    # Processors differ in their distance from the GPU, so every run takes the same two.
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-2:])
    for _ in range(20):
        step()
    print("ready", flush=True)
    for _ in sys.stdin:
        measure("torch.step", step, 2, 10)
        print("ready", flush=True)
    if not losses[-1] < losses[0]:
        sys.exit("the model did not learn")
    report("torch.loss", losses[-1])


if __name__ == "__main__":
    if torch.ones(4, device="cuda").sum().item() != 4:
        sys.exit("the first kernel gave a wrong sum")
    report("torch.start", time.monotonic_ns() - int(sys.argv[2]))
    torch.manual_seed(1)
    measure_copy()
    measure_training()
