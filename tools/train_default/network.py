"""The network in PyTorch: its three losses, its training, and its rounding to the unit's bytes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import normalize, softplus

from voxlatch_unit.speech.inputs import INPUTS, KNOTS, SMOOTHED, UNDER_PEAK
from voxlatch_unit.speech.network import HIDDEN_SHIFT, OUTPUT_SHIFT, SURE

from .design import FEATURES, HIDDEN, whole
from .words import BLOCKS, PAIRS, Scene

Pool = tuple[float, Sequence[Scene]]  # its share of the steps, and its scenes

_FRAMES = BLOCKS // 2 - 1
_SCENES = 2  # a step
_SHARPNESS = 18  # of the softmax over cosines
_UNLIKE = 0.4  # a cosine below which two frames are simply unlike
_INPUT_NOISE = 0.15
_ODD_DOORS = 0.4  # of the scenes, whose door has a ragged response
_RAGGEDNESS = 0.5  # of that, in standard deviations of each cepstrum
_STEPS_A_DEVIATION = 16  # of an input's byte
_STEPS_A_COSINE = 512  # of the commonness's byte


class Network(nn.Module):
    def __init__(self, sample: Tensor) -> None:
        super().__init__()
        spreads = sample.std(dim=0)
        spreads[:KNOTS] = 1 / 3  # alike, or the rarest pitches would count the most
        self.means, self.spreads = nn.Buffer(sample.mean(dim=0)), nn.Buffer(spreads)
        self.hidden = nn.Linear(INPUTS, HIDDEN)
        self.direction = nn.Linear(HIDDEN, FEATURES - 1)
        self.heads = nn.Linear(HIDDEN, 2)
        self.heads.weight.data *= 0.1
        # What turns a word's evidence into odds: slope, offset, a prior weight, an even cosine.
        self.odds = nn.Parameter(torch.tensor([3.0, -2.0, 1.0, 0.6]))

    def standardised(self, inputs: Tensor) -> Tensor:
        return ((inputs - self.means) / self.spreads).clamp(-4, 4)

    def forward(self, values: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """A direction, a confidence before it is held from 0 to 1, and a commonness, a frame."""
        hidden = self.hidden(values).relu_()
        hidden = (hidden[0] + hidden[1]) / 2
        direction, heads = self.direction(hidden), self.heads(hidden)
        return normalize(direction, dim=-1), 0.5 + heads[..., 0] / 5, heads[..., 1] / 10


def fit(pools: Sequence[Pool], steps: int, seed: int) -> Network:
    torch.manual_seed(seed)
    random = np.random.default_rng(seed)
    network = Network(_sample(pools))
    matrices = [network.hidden.weight, network.direction.weight]
    others = [each for each in network.parameters() if all(each is not m for m in matrices)]
    optimisers = (
        torch.optim.Muon(matrices, 0.02, weight_decay=0.02, momentum=0.9, ns_steps=4),
        torch.optim.Adam(others, 0.004),
    )
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(o, lambda n: min((n + 1) / 30, 1, (1 - n / steps) / 0.7))
        for o in optimisers
    ]
    noise = _INPUT_NOISE * torch.randn(1 << 21)  # drawing it afresh would take a fifth of the time
    shares = np.array([share for share, _ in pools])
    for step in range(steps):
        drawn = random.choice(len(pools), _SCENES, p=shares / shares.sum())
        inputs, spoken, near, words = _batch([_any(pools[n][1], random) for n in drawn], random)
        jitter = noise[random.integers(1 << 20) :][: inputs.numel()].view(inputs.shape)
        values = network.standardised(inputs) + jitter
        odd = torch.rand(_SCENES, 1, 1, 1) < _ODD_DOORS
        tones = values[:, :, 1, ..., SMOOTHED:UNDER_PEAK]
        tones += odd * _RAGGEDNESS * torch.randn(_SCENES, 1, 1, tones.shape[-1])
        direction, confidence, commonness = network(values)
        cosines = direction[:, 0].flatten(1, 2) @ direction[:, 1].flatten(1, 2).mT
        loss = _frame_loss(direction, cosines, spoken, near) + _speech_loss(confidence, spoken) / 3
        said = _word_loss(network.odds, cosines, confidence.clamp(0, 1), commonness, words)
        network.zero_grad()
        (loss + 2 * min(step / 200, 1) * said).backward()
        for optimiser, schedule in zip(optimisers, schedules, strict=True):
            optimiser.step()
            schedule.step()
    return network


def quantise(network: Network, pools: Sequence[Pool]) -> tuple[dict[str, Any], bytes]:
    """The model's learnt settings, and its weights."""
    with torch.no_grad():
        peaks = network.hidden(network.standardised(_sample(pools))).quantile(0.9995, dim=0).numpy()
    learnt = {name: value.double().numpy() for name, value in network.state_dict().items()}

    # Each hidden unit gets the finest scale that both its weights and its values fit.
    first = learnt["hidden.weight"] / _STEPS_A_DEVIATION * 2**HIDDEN_SHIFT
    scales = 127 / np.maximum(np.abs(first).max(axis=1), peaks)
    first = np.rint(first * scales[:, None])
    hidden_biases = (learnt["hidden.bias"] * scales + 0.5) * 2**HIDDEN_SHIFT - 64 * first.sum(
        axis=1
    )

    second = np.vstack([learnt["direction.weight"], learnt["heads.weight"]]) / scales
    gains = np.full(len(second), 127 / np.abs(second[:-2]).max() / 2**OUTPUT_SHIFT)
    gains[-2:] = SURE / 5, _STEPS_A_COSINE / 10
    second = np.rint(second * gains[:, None] * 2**OUTPUT_SHIFT)
    if np.abs(second).max() > 127:
        raise OverflowError("A head's weights do not fit in bytes.")
    offsets = np.r_[learnt["direction.bias"], learnt["heads.bias"]] * gains + 0.5
    offsets[-2:] += SURE / 2, 128
    values = {
        "input_means": whole(1024 * learnt["means"]),
        "input_gains": whole(4 * _STEPS_A_DEVIATION / learnt["spreads"]),
        "hidden_biases": whole(hidden_biases),
        "output_biases": whole(offsets * 2**OUTPUT_SHIFT),
    }
    return values, b"".join((m + 128).astype(np.uint8).tobytes() for m in (first, second))


def _sample(pools: Sequence[Pool]) -> Tensor:
    spoken = [scene.inputs[scene.spoken] for _, scenes in pools for scene in scenes[:40]]
    return torch.from_numpy(np.vstack(spoken)).float()


def _any(scenes: Sequence[Scene], random: np.random.Generator) -> Scene:
    return scenes[int(random.integers(len(scenes)))]


def _batch(scenes: list[Scene], random: np.random.Generator) -> tuple[Tensor, ...]:
    """Frames begin at an even or an odd block. The inputs' first axis is a frame's two blocks."""
    inputs, spoken, partners, words = (
        torch.from_numpy(np.stack(x)) for x in zip(*scenes, strict=True)
    )
    phases = random.integers(2, size=2).tolist()

    def blocks(values: Tensor, late: int) -> Tensor:
        sides = [
            values[:, n, :, phase + late :: 2][:, :, :_FRAMES] for n, phase in enumerate(phases)
        ]
        return torch.stack(sides, 1)

    starts = 2 * torch.arange(_FRAMES) + torch.tensor(phases[::-1]).view(2, 1, 1, 1)
    middles = (blocks(partners, 0) + blocks(partners, 1)).float() / 2
    near = (middles[..., None] - starts - 0.5).abs() <= 1.6
    both = torch.stack([blocks(inputs, 0), blocks(inputs, 1)]).float()
    return both, blocks(spoken, 0) | blocks(spoken, 1), near, words


def _frame_loss(direction: Tensor, cosines: Tensor, spoken: Tensor, near: Tensor) -> Tensor:
    """Each frame picks its partner in the speaker's other take from among everybody else's."""
    odds = (_SHARPNESS * cosines).exp()
    own = (_SHARPNESS * (direction[:, 0] @ direction[:, 1].mT)).exp()
    loss = torch.zeros(())
    for side, (theirs, mine) in enumerate(((odds, own), (odds.mT, own.mT))):
        partner = (mine * near[:, side]).sum(-1) + 1e-9
        rivals = (theirs.sum(-1).view(partner.shape) - mine.sum(-1)).clamp(min=0)
        counted = spoken[:, side] & near[:, side].any(-1)
        loss = loss + ((rivals / partner).log1p() * counted).sum() / counted.sum() / 2
    return loss


def _word_loss(
    odds: Tensor, cosines: Tensor, confidence: Tensor, commonness: Tensor, words: Tensor
) -> Tensor:
    """Whole words tell their speaker, as the matcher weighs them. This teaches both heads.

    In place of a warp, each frame takes its best match in the other word.
    """
    slope, offset, prior, even = odds
    evidence, weight = [], []
    for side, table in enumerate((cosines, cosines.mT)):
        sure, common = (x[:, 1 - side].flatten(1) for x in (confidence, commonness))
        with torch.no_grad():
            merit = (table + 0.3 * sure[:, None]).unflatten(2, (PAIRS, _FRAMES))
            best = merit.max(-1).indices + _FRAMES * torch.arange(PAIRS)
        sure, common = (x.gather(1, best.flatten(1)).view(best.shape) for x in (sure, common))
        weights = sure * confidence[:, side].flatten(1)[..., None]
        likeness = _UNLIKE + softplus(table.gather(2, best) - _UNLIKE, beta=20)
        likeness = likeness - even - common - commonness[:, side].flatten(1)[..., None]
        evidence.append((weights * likeness).unflatten(1, (PAIRS, _FRAMES)).sum(2))
        weight.append(weights.unflatten(1, (PAIRS, _FRAMES)).sum(2))
    mean = (evidence[0] + evidence[1].mT) / (weight[0] + weight[1].mT + 4 * prior.exp())
    logits = 2 * slope.exp() * mean + offset
    impostors = (words[:, :, None] == words[:, None]) & ~torch.eye(PAIRS, dtype=torch.bool)
    refusing = softplus(-logits.diagonal(dim1=1, dim2=2)).mean()
    return refusing + 7 * (softplus(logits) * impostors).sum() / impostors.sum()


def _speech_loss(confidence: Tensor, spoken: Tensor) -> Tensor:
    """Whatever sounds where nobody speaks deserves no confidence."""
    logits, silent = 5 * confidence - 2.5, ~(spoken | spoken.roll(1, -1) | spoken.roll(-1, -1))
    return softplus(logits)[silent].mean() + 0.3 * softplus(-logits)[spoken].mean()
