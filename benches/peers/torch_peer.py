"""CIPNN and CIPAE as a PyTorch expert would write them.

Everything is in memory, the posterior is one matrix product and one softmax (or one fused attention
call), Adam is fused and denormals are flushed. Every formulation is timed.
"""

from collections.abc import Callable
from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from common import BATCH, DRAWS, GAMMA, PREDICT, STEPS, TRAIN, Network, array, images, serve, workload

Mix = Callable[[Tensor, Tensor, Tensor], Tensor]


def keys(out: Tensor) -> Tensor:
    """Rows k with k . [z^2, z, 1] = log N(z; mean, var), up to a constant."""
    mean, log_var = out.chunk(2, 1)
    precision = (-log_var).exp()
    offset = -0.5 * (mean * mean * precision + log_var).sum(1, keepdim=True)
    return torch.cat([-0.5 * precision, mean * precision, offset], 1)


def by_matmul(queries: Tensor, memory: Tensor, targets: Tensor) -> Tensor:
    weights = (queries @ memory.T).softmax(1)
    return weights.view(DRAWS, -1, len(memory)).mean(0) @ targets


def by_attention(queries: Tensor, memory: Tensor, targets: Tensor) -> Tensor:
    width = max(queries.shape[1], targets.shape[1])  # the fused kernel wants equal widths
    q, k, v = (F.pad(t, (0, width - t.shape[1]))[None, None] for t in (queries, memory, targets))
    mixed = F.scaled_dot_product_attention(q, k, v, scale=1.0)[0, 0, :, : targets.shape[1]]
    return mixed.reshape(DRAWS, -1, targets.shape[1]).mean(0)


def posterior(out: Tensor, memory: Tensor, targets: Tensor, mix: Mix) -> Tensor:
    mean, log_var = out.chunk(2, 1)
    z = (mean + (0.5 * log_var).exp() * torch.randn(DRAWS, *mean.shape, device=out.device)).flatten(0, 1)
    return mix(torch.cat([z * z, z, z.new_ones(len(z), 1)], 1), memory, targets)


def loss_of(out: Tensor, wanted: Tensor, memory: Tensor, targets: Tensor, mix: Mix, pixels: bool) -> Tensor:
    p = posterior(out, memory, targets, mix)
    if pixels:
        main = F.binary_cross_entropy(p.clamp(0, 1), wanted)
    else:
        main = -((p * wanted).sum(1) + 1e-20).log().mean()
    mean, log_var = out.chunk(2, 1)
    return main + 0.5 * (((1 - GAMMA) * mean) ** 2 + log_var.exp() - log_var - 1).sum(1).mean()


class Training:
    def __init__(self, x: Tensor, labels: Tensor, spec: Network, mix: Mix, compiled: bool = False) -> None:
        self.x, self.labels, self.spec, self.mix, self.step = x, labels, spec, mix, 0
        self.loss_of = torch.compile(loss_of, dynamic=False) if compiled else loss_of
        a, b = spec.hidden
        self.net = nn.Sequential(
            nn.Linear(784, a), nn.ReLU(), nn.Linear(a, b), nn.ReLU(), nn.Linear(b, 2 * spec.dims)
        ).to(x.device)
        self.adam = torch.optim.Adam(self.net.parameters(), 1e-3, fused=True)
        self.wanted = x if spec.targets == "pixels" else F.one_hot(labels).float()
        self.memory = x.new_zeros(spec.rows, 2 * spec.dims + 1)
        self.memory[:, -1] = -1e30  # empty slots weigh nothing
        self.targets = x.new_zeros(spec.rows, self.wanted.shape[1])

    def run(self, steps: int = STEPS) -> None:
        for batch in torch.randint(len(self.x), (steps, BATCH), device=self.x.device):
            out = self.net(self.x[batch])
            if self.spec.targets == "softmax":
                loss = F.cross_entropy(out, self.labels[batch])
            else:
                slots = (self.step * BATCH + torch.arange(BATCH, device=out.device)) % self.spec.rows
                y = self.wanted[batch]
                self.memory[slots], self.targets[slots] = keys(out.detach()), y
                pixels = self.spec.targets == "pixels"
                loss = self.loss_of(out, y, self.memory, self.targets, self.mix, pixels)
            self.adam.zero_grad()
            torch.autograd.backward(loss)
            self.adam.step()
            self.step += 1


def main() -> None:
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    x, labels = torch.from_numpy(images("train")), torch.from_numpy(array("labels")).long()
    if spec := TRAIN.get(workload()):
        ways = {"matmul": Training(x, labels, spec, by_matmul).run}
        if spec.targets == "labels":
            ways["attention"] = Training(x, labels, spec, by_attention).run
        if spec.targets != "softmax":
            ways["compiled"] = Training(x, labels, spec, by_matmul, compiled=True).run
        return serve(ways, STEPS)

    spec, test = PREDICT[workload()], torch.from_numpy(images("test"))
    training = Training(x, labels, spec._replace(rows=3000), by_matmul)
    training.run(len(x) // BATCH)
    with torch.inference_mode():
        memory, targets = keys(training.net(x[: spec.rows])), training.wanted[: spec.rows]

        def predict(mix: Mix, chunk: int) -> None:
            for part in training.net(test).split(chunk):
                posterior(part, memory, targets, mix)

        matmul = partial(predict, by_matmul, max(16, 400_000 // spec.rows))
        return serve({"matmul": matmul, "attention": partial(predict, by_attention, 2000)})


if __name__ == "__main__":
    main()
