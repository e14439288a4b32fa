"""The two networks in PyTorch: their training, and their rounding to the unit's bytes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from voxlatch_unit.speech.inputs import INPUTS, KNOTS, SMOOTHED, UNDER_PEAK, VOICING
from voxlatch_unit.speech.network import HIDDEN_SHIFT, MOST_CONFIDENCE, OUTPUT_SHIFT
from voxlatch_unit.speech.upper_band import UPPER_WIDTH

from .design import FEATURES, HIDDEN, UPPER_HIDDEN, whole
from .losses import Batch, Described, Losses
from .scenes import Scene

Pool = tuple[float, Sequence[Scene]]  # its share of the steps, and its scenes

_INPUT_NOISE = 0.08
_ODD_DOORS = 0.4  # of the tries made elsewhere, whose door has a ragged response
_RAGGEDNESS = 0.5  # of that, in standard deviations of each cepstrum
_UNUSED = slice(INPUTS + 1, INPUTS + VOICING + 1)  # the upper band has no pitch
_STEPS_A_DEVIATION = 16  # of an input's byte
_STEPS_A_COSINE = 512  # of the commonness's byte


class Band(nn.Module):
    def __init__(self, inputs: int, hidden: int, width: int) -> None:
        super().__init__()
        self.hidden = nn.Linear(inputs, hidden)
        self.embedding = nn.Linear(hidden, width - 1)
        self.heads = nn.Linear(hidden, 2)
        self.heads.weight.data *= 0.1

    def forward(self, values: Tensor) -> Described:
        """The first axis has the blocks that make a frame."""
        with torch.autocast("cpu", torch.bfloat16):
            hidden = self.hidden(values).relu_()
            hidden = sum(hidden.unbind()) / len(hidden)
            embedding, heads = self.embedding(hidden).float(), self.heads(hidden).float()
        return Described(normalize(embedding, dim=-1), 0.5 + heads[..., 0] / 5, heads[..., 1] / 10)


class Network(nn.Module):
    def __init__(self, sample: Tensor) -> None:
        super().__init__()
        spreads = sample.std(dim=0)
        spreads[:KNOTS] = 1 / 3  # alike, or the rarest pitches would count the most
        spreads[_UNUSED] = torch.inf
        self.means, self.spreads = nn.Buffer(sample.mean(dim=0)), nn.Buffer(spreads)
        self.lower = Band(INPUTS, HIDDEN, FEATURES)
        self.upper = Band(2 * INPUTS, UPPER_HIDDEN, UPPER_WIDTH)
        self.losses = Losses()

    def standardised(self, inputs: Tensor) -> Tensor:
        return ((inputs - self.means) / self.spreads).clamp_(-4, 4)


def fit(pools: Sequence[Pool], steps: int, seed: int) -> Network:
    torch.manual_seed(seed)
    torch.set_flush_denormal(True)
    random = np.random.default_rng(seed)
    network = Network(_sample(pools))
    bands = network.lower, network.upper
    matrices = [layer.weight for band in bands for layer in (band.hidden, band.embedding)]
    others = [each for each in network.parameters() if all(each is not m for m in matrices)]
    optimisers = (
        torch.optim.Muon(matrices, 0.02, weight_decay=0.02, momentum=0.9, ns_steps=4),
        torch.optim.Adam(others, 0.004, fused=True),
    )
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(o, lambda n: min((n + 1) / 30, 1, (1 - n / steps) / 0.7))
        for o in optimisers
    ]
    noise = _INPUT_NOISE * torch.randn(1 << 21)  # drawing it afresh would take a fifth of the time
    shares = np.array([share for share, _ in pools])
    for step in range(steps):
        pool = pools[random.choice(len(pools), p=shares / shares.sum())][1]
        count = 1 if pool[0].partners is None else 2  # a scene of sentences is twice as large
        scenes = [pool[n] for n in random.integers(len(pool), size=count)]
        inputs, batch = _batch(scenes, random)
        values = network.standardised(inputs)
        values += noise[random.integers(1 << 20) :][: inputs.numel()].view(inputs.shape)
        for number, scene in enumerate(scenes):
            if scene.elsewhere and random.random() < _ODD_DOORS:
                cepstra = values[:, number, 1].unflatten(-1, (2, INPUTS))[..., SMOOTHED:UNDER_PEAK]
                cepstra += _RAGGEDNESS * torch.randn(cepstra.shape[-2:])
        lower, upper = network.lower(values[..., :INPUTS]), network.upper(values[1:])
        network.zero_grad()
        network.losses(lower, upper, batch, min(step / 200, 1)).backward()
        for optimiser, schedule in zip(optimisers, schedules, strict=True):
            optimiser.step()
            schedule.step()
    return network


def quantise(network: Network, pools: Sequence[Pool]) -> tuple[dict[str, Any], bytes]:
    """The model's learnt settings, and its weights."""
    sample = network.standardised(_sample(pools))
    means = whole(1024 * network.means.numpy())
    gains = whole(4 * _STEPS_A_DEVIATION / network.spreads.numpy())
    values = {
        "input_means": means[:INPUTS],
        "input_gains": gains[:INPUTS],
        "upper_means": means[INPUTS:],
        "upper_gains": gains[INPUTS:],
    }
    weights = b""
    for prefix, band in ("", network.lower), ("upper_", network.upper):
        hidden, output, matrices = _quantise_band(band, sample[:, : band.hidden.in_features])
        values |= {f"{prefix}hidden_biases": hidden, f"{prefix}output_biases": output}
        weights += matrices
    return values, weights


def _quantise_band(band: Band, sample: Tensor) -> tuple[list[int], list[int], bytes]:
    with torch.no_grad():
        peaks = band.hidden(sample).quantile(0.9995, dim=0).numpy()
    learnt = {name: value.double().numpy() for name, value in band.state_dict().items()}

    # Each hidden unit gets the finest scale that its values and all its weights fit.
    first = learnt["hidden.weight"] / _STEPS_A_DEVIATION * 2**HIDDEN_SHIFT
    scales = 127 / np.maximum(np.abs(first).max(axis=1), peaks)
    first = np.rint(first * scales[:, None])
    biases = (learnt["hidden.bias"] * scales + 0.5) * 2**HIDDEN_SHIFT - 64 * first.sum(axis=1)

    second = np.vstack([learnt["embedding.weight"], learnt["heads.weight"]]) / scales
    gains = np.full(len(second), 127 / np.abs(second[:-2]).max() / 2**OUTPUT_SHIFT)
    gains[-2:] = MOST_CONFIDENCE / 5, _STEPS_A_COSINE / 10
    second = np.rint(second * gains[:, None] * 2**OUTPUT_SHIFT)
    if np.abs(second).max() > 127:
        raise OverflowError("A head's weights do not fit in bytes.")
    offsets = np.r_[learnt["embedding.bias"], learnt["heads.bias"]] * gains + 0.5
    offsets[-2:] += MOST_CONFIDENCE / 2, 128
    matrices = b"".join((m + 128).astype(np.uint8).tobytes() for m in (first, second))
    return whole(biases), whole(offsets * 2**OUTPUT_SHIFT), matrices


def _sample(pools: Sequence[Pool]) -> Tensor:
    scenes = [scene for _, scenes in pools for scene in scenes[:40]]
    heard = [scene.inputs[scene.spoken & scene.wideband[..., None]] for scene in scenes]
    return torch.from_numpy(np.vstack(heard)).float()


def _batch(scenes: list[Scene], random: np.random.Generator) -> tuple[Tensor, Batch]:
    """Frames begin at an even or an odd block. The inputs' first axis is a frame's two blocks."""

    def stacked(name: str) -> Tensor:
        return torch.from_numpy(np.stack([getattr(scene, name) for scene in scenes]))

    frames, phases = scenes[0].spoken.shape[-1] // 2 - 1, random.integers(2, size=2).tolist()

    def blocks(name: str) -> Tensor:
        sides = [stacked(name)[:, n, :, at : at + 2 * frames] for n, at in enumerate(phases)]
        return torch.stack(sides, 1).unflatten(3, (frames, 2)).movedim(4, 0)

    near = None
    if scenes[0].partners is not None:
        starts = 2 * torch.arange(frames) + torch.tensor(phases[::-1]).view(2, 1, 1, 1)
        near = (blocks("partners").float().mean(0)[..., None] - starts - 0.5).abs() <= 1.6
    batch = Batch(blocks("spoken").any(0), stacked("wideband")[..., None], near, stacked("words"))
    return blocks("inputs").contiguous().float(), batch
