"""Prints torchvision's ResNet-50 features for weights and an image that a formula gives.

crates/ip-nn/tests/resnet.rs states the same formula, and holds indet to these values.
"""

import math

import torch
import torchvision
from torch import Tensor, nn
from torchvision.models import resnet50
from torchvision.transforms.functional import normalize

HEIGHT = 45
WIDTH = 70
# One feature in this many is printed.
STRIDE = 128
MODULUS = 2**31 - 1
MULTIPLIER = 48_271


def noise(name: str, shape: tuple[int, ...]) -> Tensor:
    """Values from -1 to 1 that depend on the name and on their place alone."""
    seed = 0
    for byte in name.encode():
        seed = (seed * MULTIPLIER + byte) % MODULUS
    state = (torch.arange(math.prod(shape)) * MULTIPLIER + seed) % MODULUS
    for _ in range(2):
        state = (state * state + seed) % MODULUS
    return (2 * state.double() / MODULUS - 1).reshape(shape)


def tensor(name: str, shape: tuple[int, ...]) -> Tensor:
    """Values of a size that keeps every layer's output near 1."""
    values = noise(name, shape)
    if len(shape) == 4:
        return values * math.sqrt(3 / math.prod(shape[1:]))
    if name.endswith(("weight", "running_var")):
        return 1 + values / 2
    return values / 10


def main() -> None:
    network = resnet50().double().eval()
    network.fc = nn.Identity()
    for name, values in network.state_dict().items():
        if values.is_floating_point():
            values.copy_(tensor(name, tuple(values.shape)))
    image = (1 + noise("image", (1, 3, HEIGHT, WIDTH))) / 2
    with torch.inference_mode():
        features = network(normalize(image, [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]))[0]
    print(f"torchvision {torchvision.__version__}")
    print("sampled:", ", ".join(f"{value:.5f}" for value in features[::STRIDE].tolist()))
    print(f"mean: {features.mean().item():.6f}")


if __name__ == "__main__":
    main()
