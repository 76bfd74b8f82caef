"""The work of `benches/src/bin/gpu.rs` in PyTorch on the first GPU, on random weights and pixels.

ResNet-50's images come from the host and its outputs return there, as indet's do. It is timed in single
precision, as indet computes, and with TF32 convolutions, which are PyTorch's default.
"""

import statistics
import time

import torch
from torch import nn
from torch.fx.experimental.optimization import fuse
from torchvision.models import resnet50

from common import BATCH, STEPS, TRAIN, Work
from resnet_peer import EMBEDDED_IMAGES
from torch_peer import Training, by_matmul

ROUNDS = 5
FINE_TUNING_STEPS = 5


def report(name: str, work: Work, units: int = 1) -> None:
    """Prints the median time of a unit, over the rounds after the first."""
    rounds = []
    for _ in range(1 + ROUNDS):
        start = time.perf_counter()
        work()
        torch.cuda.synchronize()
        rounds.append(1e3 * (time.perf_counter() - start) / units)
    print(f"{name}: {statistics.median(rounds[1:]):.3f} ms", flush=True)


def features(side: int) -> Work:
    net = resnet50().eval()
    net.fc = nn.Identity()
    folded = fuse(net).to("cuda", memory_format=torch.channels_last)
    images = torch.rand(EMBEDDED_IMAGES, 3, side, side)

    def run() -> None:
        with torch.inference_mode():
            folded(images.cuda().contiguous(memory_format=torch.channels_last)).cpu()

    return run


def fine_tuning(side: int) -> Work:
    net = resnet50(num_classes=10).eval().to("cuda", memory_format=torch.channels_last)
    adam = torch.optim.Adam(net.parameters(), 1e-6, fused=True)
    images = torch.rand(BATCH, 3, side, side)

    def run() -> None:
        for _ in range(FINE_TUNING_STEPS):
            adam.zero_grad()
            outputs = net(images.cuda().contiguous(memory_format=torch.channels_last))
            outputs.detach().cpu()
            outputs.sum().backward()
            adam.step()

    return run


def main() -> None:
    torch.manual_seed(0)
    print(torch.cuda.get_device_name(), "PyTorch", torch.__version__)
    torch.backends.cudnn.benchmark = True
    for precision in ("f32", "tf32"):
        torch.backends.cudnn.allow_tf32 = precision == "tf32"
        for side in (96, 224):
            report(f"resnet-features-{side} {precision}", features(side))
        for side in (32, 96):
            report(f"fine-tune-{side} {precision}", fine_tuning(side), FINE_TUNING_STEPS)

    images, labels = torch.rand(60_000, 784).cuda(), (torch.arange(60_000) % 10).cuda()
    for way in ("eager", "compiled"):
        training = Training(images, labels, TRAIN["train-cipnn"], by_matmul, compiled=way == "compiled")
        report(f"train-cipnn {way}", training.run, STEPS)


if __name__ == "__main__":
    main()
