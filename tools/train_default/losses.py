"""What the networks are asked to do. Tensors are by scene, side, pair and frame."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

_SHARPNESS = 14  # of the softmax over cosines
_UNLIKE = 0.4  # a cosine below which two frames are simply unlike
_IMPOSTORS_COST = 7  # against a customer's


class Described(NamedTuple):
    embedding: Tensor
    confidence: Tensor  # before it is held from 0 to 1
    commonness: Tensor


class Batch(NamedTuple):
    spoken: Tensor
    wideband: Tensor
    near: Tensor | None  # which frames of the other side hold the same sound, if that is known
    words: Tensor


class Losses(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        # What turns a take's evidence into odds: a slope, a prior weight and an even cosine for
        # each band, an offset, and what is left of the lower band's say where there is an upper.
        self.slopes = nn.Parameter(torch.tensor([3.7, 2.0]))
        self.priors = nn.Parameter(torch.ones(2))
        self.evens = nn.Parameter(torch.tensor([0.6, 0.4]))
        self.offset, self.lower_say = (
            nn.Parameter(torch.tensor(-2.0)),
            nn.Parameter(torch.tensor(0.8)),
        )

    def forward(self, lower: Described, upper: Described, batch: Batch, warmth: float) -> Tensor:
        """Whole takes count as `warmth` grows to 1."""
        cosines = _side(lower.embedding, 0) @ _side(lower.embedding, 1).mT
        loss = _frame_loss(lower.embedding, cosines, batch)
        everywhere = torch.ones_like(batch.wideband)
        loss = loss + _speech_loss(lower.confidence, batch.spoken, everywhere, 0.3)
        loss = loss + _speech_loss(upper.confidence, batch.spoken, batch.wideband, 0.1)
        lower = lower._replace(confidence=lower.confidence.clamp(0, 1))
        upper = upper._replace(confidence=upper.confidence.clamp(0, 1) * batch.wideband)
        sums = []
        for side in 0, 1:
            best = _best_matches(lower, side)
            matched = cosines.gather(2, best) if side == 0 else cosines.gather(1, best.mT).mT
            above = (
                _at(upper.embedding, side, best) * _side(upper.embedding, side)[:, :, None]
            ).sum(-1)
            loss = loss + _upper_loss(10 * above + 6 * matched.detach(), batch, side) / 2
            similarity = _UNLIKE + softplus(matched - _UNLIKE, beta=20)
            own = _evidence(lower, side, best, similarity - self.evens[0])
            sums.append(torch.stack([own, _evidence(upper, side, best, above - self.evens[1])], 1))
        evidence, weight = sums[0] + sums[1].mT
        return loss + 2 * warmth * self._take_loss(evidence, weight, batch.words)

    def _take_loss(self, evidence: Tensor, weight: Tensor, words: Tensor) -> Tensor:
        """Whole takes tell their speaker, as the matcher weighs them. This teaches the heads."""
        total = weight + 4 * self.priors.exp().view(2, 1, 1, 1)
        lower, upper = self.slopes.exp().view(2, 1, 1, 1) * evidence / total
        lower = lower + self.offset
        both = lower.detach() * (1 - weight[1] / total[1] * (1 - self.lower_say)) + upper
        others = ~torch.eye(words.shape[1], dtype=torch.bool)
        impostors, logits = (
            (words[:, :, None] == words[:, None]) & others,
            torch.stack([lower, both]),
        )
        refusing = 2 * softplus(-logits.diagonal(dim1=2, dim2=3)).mean()
        return refusing + _IMPOSTORS_COST * (softplus(logits) * impostors).sum() / impostors.sum()


def _side(values: Tensor, side: int) -> Tensor:
    """All its pairs' frames in a row."""
    return values[:, side].flatten(1, 2)


@torch.no_grad()
def _best_matches(lower: Described, side: int) -> Tensor:
    """In place of a warp, each frame takes its best match in each take of the other side."""
    pairs, frames = lower.confidence.shape[2:]
    mine, theirs = _side(lower.embedding, side), _side(lower.embedding, 1 - side)
    merit = torch.baddbmm(0.3 * _side(lower.confidence, 1 - side)[:, None], mine, theirs.mT)
    return merit.unflatten(2, (pairs, frames)).max(-1).indices + frames * torch.arange(pairs)


def _at(values: Tensor, side: int, best: Tensor) -> Tensor:
    """The other side's, at each of a side's best matches."""
    theirs = _side(values, 1 - side)
    places = best + theirs.shape[1] * torch.arange(len(best)).view(-1, 1, 1)
    return theirs.flatten(0, 1).index_select(0, places.flatten()).unflatten(0, best.shape)


def _evidence(band: Described, side: int, best: Tensor, similarity: Tensor) -> Tensor:
    """The weighted sum of similarity less commonness, and the weights' own, for each two takes."""
    weights = _at(band.confidence, side, best) * _side(band.confidence, side)[..., None]
    common = _at(band.commonness, side, best) + _side(band.commonness, side)[..., None]
    sums = torch.stack([weights * (similarity - common), weights])
    return sums.unflatten(2, band.confidence.shape[2:]).sum(3)


def _frame_loss(embedding: Tensor, cosines: Tensor, batch: Batch) -> Tensor:
    """Each frame picks its partner in the speaker's other take from among everybody else's."""
    odds = (_SHARPNESS * cosines).exp()
    own = (_SHARPNESS * (embedding[:, 0] @ embedding[:, 1].mT)).exp()
    loss = torch.zeros(())
    for side, (theirs, mine) in enumerate(((odds.sum(2), own), (odds.sum(1), own.mT))):
        near = torch.ones(1, dtype=torch.bool) if batch.near is None else batch.near[:, side]
        partner = (mine * near).sum(-1) + 1e-9
        rivals = (theirs.view(partner.shape) - mine.sum(-1)).clamp(min=0)
        loss = loss + _mean((rivals / partner).log1p(), batch.spoken[:, side] & near.any(-1)) / 2
    return loss


def _upper_loss(logits: Tensor, batch: Batch, side: int) -> Tensor:
    """Each frame tells its speaker by the upper band, from among its best matches."""
    pairs, frames = batch.spoken.shape[2:]
    logits = logits - 30 * ~batch.wideband[:, 1 - side].mT
    own = (logits * torch.eye(pairs).repeat_interleave(frames, 0)).sum(-1)
    return _mean(
        logits.logsumexp(-1) - own, (batch.spoken[:, side] & batch.wideband.all(1)).flatten(1)
    )


def _speech_loss(confidence: Tensor, spoken: Tensor, present: Tensor, urge: float) -> Tensor:
    """Whatever sounds where nobody speaks deserves no confidence, and an absent band less still."""
    logits, silent = 5 * confidence - 2.5, ~(spoken | spoken.roll(1, -1) | spoken.roll(-1, -1))
    doubt = _mean(softplus(logits + 2 * ~present), silent | ~present)
    return (doubt + urge * _mean(softplus(-logits), spoken & present)) / 3


def _mean(values: Tensor, counted: Tensor) -> Tensor:
    return (values * counted).sum() / (counted.sum() + 1)
