"""Deterministic PyTorch programs. `pytorch.py NAME...` prints digests of their results."""

import hashlib
import os
import sys
from collections.abc import Callable, Iterable
from multiprocessing.queues import Queue

os.environ["CUBLAS_WORKSPACE_CONFIG"] = ":4096:8"

import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader, TensorDataset


def digest(tensors: Iterable[Tensor]) -> str:
    whole = hashlib.sha256()
    for tensor in tensors:
        whole.update(tensor.detach().cpu().contiguous().numpy().tobytes())
    return whole.hexdigest()[:16]


def train(model: nn.Module, batches: Iterable[tuple[Tensor, Tensor]]) -> str:
    model.cuda()
    optimizer = torch.optim.AdamW(model.parameters(), lr=3e-3)
    losses = []
    for inputs, labels in batches:
        optimizer.zero_grad()
        outputs = model(inputs.cuda(non_blocking=True))
        loss = nn.functional.cross_entropy(outputs, labels.cuda(non_blocking=True))
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    assert losses[-1] < losses[0], losses
    return f"loss {losses[0]:.6f} to {losses[-1]:.6f}, weights {digest(model.parameters())}"


def convolution() -> str:
    model = nn.Sequential(
        nn.Conv2d(3, 16, 3), nn.BatchNorm2d(16), nn.ReLU(), nn.MaxPool2d(2),
        nn.Conv2d(16, 32, 3), nn.ReLU(), nn.Flatten(), nn.Linear(32 * 13 * 13, 10),
    )  # fmt: skip
    return train(model, [(torch.randn(64, 3, 32, 32), torch.randint(10, (64,)))] * 20)


def transformer() -> str:
    layer = nn.TransformerEncoderLayer(64, 4, 128, dropout=0.1, batch_first=True)
    model = nn.Sequential(
        nn.Embedding(100, 64), nn.TransformerEncoder(layer, 2), nn.Flatten(), nn.Linear(64 * 32, 10)
    )
    return train(model, [(torch.randint(100, (32, 32)), torch.randint(10, (32,)))] * 20)


def loader() -> str:
    """The workers are forked after CUDA has started."""
    inputs = torch.randn(4096, 64)
    data = TensorDataset(inputs, inputs[:, :10].argmax(1))
    batches = DataLoader(data, batch_size=64, shuffle=True, num_workers=2, pin_memory=True)
    model = nn.Linear(64, 10).cuda()
    assert next(iter(batches))[0].is_pinned()
    return train(model, batches)


def streams() -> str:
    base = torch.randn(512, 512, device="cuda")
    results = []
    for index in range(4):
        stream = torch.cuda.Stream(priority=-(index % 2))
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            results.append(torch.tanh(base @ base.roll(index, 0)))
        torch.cuda.current_stream().wait_event(stream.record_event())
    return digest([torch.stack(results).sum(0)])


def graphs() -> str:
    model = nn.Sequential(nn.Linear(64, 64), nn.GELU(), nn.Linear(64, 1)).cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    inputs = torch.randn(128, 64, device="cuda")

    def step() -> None:
        model(inputs).square().mean().backward()
        optimizer.step()

    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        step()
    torch.cuda.current_stream().wait_stream(side)
    optimizer.zero_grad()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()
    before = digest(model.parameters())
    for _ in range(10):
        inputs.normal_()
        graph.replay()
    assert digest(model.parameters()) != before
    return digest(model.parameters())


def large_copies() -> str:
    source = torch.randint(2**31, (16 * 2**20 + 3,))
    back = (source.cuda() + 1).cpu()
    assert torch.equal(back, source + 1)
    return digest([back])


def double_in_place(requests: Queue, replies: Queue) -> None:
    tensor = requests.get()
    tensor *= 2
    torch.cuda.synchronize()
    del tensor
    replies.put("done")


def sharing() -> str:
    spawning = torch.multiprocessing.get_context("spawn")
    requests, replies = spawning.Queue(), spawning.Queue()
    other = spawning.Process(target=double_in_place, args=(requests, replies))
    other.start()
    tensor = torch.randn(1000, device="cuda")
    wanted = tensor * 2
    requests.put(tensor)
    replies.get(timeout=120)
    other.join()
    assert other.exitcode == 0 and torch.equal(tensor, wanted)
    return digest([tensor])


def backend() -> str:
    return torch.cuda.get_allocator_backend()


PROGRAMS: list[Callable[[], str]] = [
    convolution, transformer, loader, streams, graphs, large_copies, sharing, backend,
]  # fmt: skip

if __name__ == "__main__":
    torch.backends.cudnn.deterministic = True
    torch.backends.cuda.enable_mem_efficient_sdp(False)
    torch.set_num_threads(2)
    for name in sys.argv[1:]:
        torch.manual_seed(1)
        print(name, {program.__name__: program for program in PROGRAMS}[name](), flush=True)
