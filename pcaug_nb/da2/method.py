"""Algorithm 1 of the DA² supplement, as hooks of the training loop."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from ..augment.context import Batch, Context
from ..augment.learner import Learner
from ..augment.method import Method
from ..checks import require_choice, require_count, require_number
from ..geometry.distances import sliced_wasserstein
from ..models.loss import smoothed_cross_entropy, true_class_score
from ..models.modes import frozen
from . import losses
from .anchor_augmenter import AnchorAugmenter
from .chains import Certificate, ChainPool
from .pool import Pool, Proposal
from .schedule import Schedule
from .selection import ClassScores
from .sine_augmenter import SineAugmenter
from .teacher import MovingAverage

# The released code's smoothing of the cross-entropies inside the augmenter's loss.
SMOOTHING = 0.3


@dataclass(kw_only=True)
class DA2(Method):
    """A learned augmenter whose deformations pile up, for as long as the student can follow.

    Args:
        augmenter: the paper's ("anchors"), or one that provably never folds ("sine").
        width: the augmenter's size; 1 is the published 6 M parameters.
        learning_rate: of the augmenter's Adam.
        initial_drop: about the share of points that the untrained augmenter masks.
        regulariser: L_g, as in the supplement ("logits") or the released code ("cross-entropy"), or None.
        wasserstein: the weight of the distance to the original.
        teacher_every: steps between the teacher's updates: 1 in the supplement, 32 in the released code.
        max_degree: a sample is reset after this many accumulations.
        accumulate: False starts each deformation from the original.
        select: False keeps every deformation, whatever the student makes of it.
    """

    augmenter: str = "anchors"
    width: float = 0.125
    learning_rate: float = 1e-3
    initial_drop: float = 0.05
    regulariser: str | None = "logits"
    wasserstein: float = 1.0
    teacher_every: int = 1
    max_degree: int = 10
    accumulate: bool = True
    select: bool = True

    def __post_init__(self) -> None:
        require_choice("augmenter", self.augmenter, ("anchors", "sine"))
        require_number("width", self.width, above=True)
        require_number("learning_rate", self.learning_rate)
        require_number("initial_drop", self.initial_drop, 0, 0.9, above=True)
        require_choice("regulariser", self.regulariser, ("logits", "cross-entropy", None))
        require_number("wasserstein", self.wasserstein)
        require_count("teacher_every", self.teacher_every)
        require_count("max_degree", self.max_degree)

    @classmethod
    def released(cls, **changes: Any) -> DA2:
        """The published size and constants, with a true rotation and a true Wasserstein distance."""
        constants = {"width": 1.0, "learning_rate": 1e-4, "initial_drop": 0.5, "teacher_every": 32}
        return cls(**{**constants, "regulariser": "cross-entropy", **changes})

    @property
    def teacher(self) -> nn.Module:
        return self.average.model

    def certificate(self) -> Certificate:
        """The proof that each pooled sample is a homeomorphic image of its original."""
        if not isinstance(pool := getattr(self, "pool", None), ChainPool):
            raise ValueError('only run.method of a run with DA2(augmenter="sine") has a certificate')
        return pool.certificate()

    def start(self, context: Context) -> None:
        super().start(context)
        self.schedule = Schedule(context.epochs)
        self.average = MovingAverage(context.model)
        sine = self.augmenter == "sine"
        self.network = SineAugmenter(self.width) if sine else AnchorAugmenter(self.width, self.initial_drop)
        self.learner = Learner(self.network, context, lr=self.learning_rate, betas=(0.5, 0.999))
        self.pool = (ChainPool if sine else Pool)(context.train.points, self.max_degree, self.accumulate)
        self.scores = ClassScores(context.num_classes, next(context.model.parameters()).device)
        self.steps, self.warming_up = 0, True
        self.losses: dict[str, Tensor] = {}

    def before_epoch(self, epoch: int) -> None:
        self.warming_up = epoch < self.schedule.warmup
        if not self.warming_up:
            with frozen(self.context.model):
                self._train_augmenter()
                self._select(self.scores.thresholds(self.schedule.ratio(epoch)))
        self.scores.reset()

    def prepare(self, batch: Batch) -> Batch:
        return super().prepare(batch.with_points(self.context.on_device(self.pool.views[batch.indices])))

    def after_step(self, batch: Batch, logits: Tensor) -> None:
        self.scores.add(logits.detach(), batch.targets, batch.classes)
        self.steps += 1
        if self.warming_up:
            self.average.update(0)
        elif self.steps % self.teacher_every == 0:
            self.average.update(self.schedule.teacher_decay)

    def after_epoch(self) -> None:
        ranks = self.context.ranks
        ranks.add_up(self.scores.totals)
        ranks.add_up(self.scores.counts)
        ranks.average([*self.teacher.buffers(), *self.network.buffers(), *self.losses.values()])

    def augmenter_losses(self, view: Tensor, originals: Batch) -> dict[str, Tensor]:
        """The terms of L_aug, which are summed."""
        seen = originals.with_points(view)
        student, teacher = self.context.logits(seen), self.context.logits(seen, self.teacher)
        student_loss, teacher_loss = (
            smoothed_cross_entropy(logits, originals.targets, SMOOTHING) for logits in (student, teacher)
        )
        terms = {"teacher_student_loss": losses.teacher_student(student_loss, teacher_loss)}
        if self.wasserstein:
            terms["wasserstein_loss"] = self.wasserstein * sliced_wasserstein(view, originals.points).mean()
        if self.regulariser == "logits":
            terms["regulariser_loss"] = losses.squared_logits(student)
        elif self.regulariser == "cross-entropy":
            terms["regulariser_loss"] = losses.squared_cross_entropy(student_loss)
        return terms

    def _propose(self, rows: Tensor) -> Proposal:
        return self.network(self.context.on_device(self.pool.sources(rows)))

    def _train_augmenter(self) -> None:
        batches, self.losses = self.context.shuffled_batches(), {}
        for rows in batches:
            terms = self.augmenter_losses(self._propose(rows).view, self.context.batch(rows))
            self.learner.step(torch.stack(list(terms.values())).sum())
            for name, term in terms.items():
                share = term.detach().nan_to_num(0, 0, 0) / len(batches)
                self.losses[name] = self.losses.get(name, 0) + share

    @torch.no_grad()
    def _select(self, thresholds: Tensor) -> None:
        batches = self.context.shuffled_batches()
        for rows in batches:
            batch, proposal = self.context.batch(rows), self._propose(rows)
            scores = true_class_score(self.context.logits(batch.with_points(proposal.view)), batch.targets)
            passed = scores > thresholds[batch.classes] if self.select else scores.isfinite()
            self.pool.update(rows, proposal, passed)
        for tensor in self.pool.tensors().values():
            self.context.ranks.merge(tensor, torch.cat(batches))

    def statistics(self) -> dict[str, Any]:
        degrees = self.pool.degrees
        return {
            "kept": float((degrees > 0).float().mean()),
            "mean_degree": float(degrees.float().mean()),
            "degree_counts": degrees.bincount(minlength=self.max_degree + 1).tolist(),
            **{name: float(value) for name, value in self.losses.items()},
        }

    def state_dict(self) -> dict[str, Any]:
        own = {"teacher": self.teacher.state_dict(), "steps": self.steps}
        return own | self.learner.state_dict() | self._tensors()

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.teacher.load_state_dict(state["teacher"])
        self.learner.load_state_dict(state)
        self.steps = state["steps"]
        for name, tensor in self._tensors().items():
            tensor.copy_(state[name])

    def _tensors(self) -> dict[str, Tensor]:
        return self.pool.tensors() | {"score_totals": self.scores.totals, "score_counts": self.scores.counts}
