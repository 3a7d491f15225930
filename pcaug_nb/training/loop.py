"""The training loop. It names no method."""

import math
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from ..augment.context import Context
from ..augment.method import Augmentation, Method
from ..data.dataset import Dataset, Split
from ..models.loss import share_correct
from ..models.modes import beside, unwrap
from ..ranks import Ranks
from .hardware import Hardware
from .inference import predict
from .metrics import score
from .recipes import Recipe

# DA²'s pool holds two more copies of the training clouds.
COPIES = 3


class Loop:
    def __init__(
        self,
        model: nn.Module,
        data: Dataset,
        method: Method,
        conventional: Augmentation,
        recipe: Recipe,
        epochs: int,
        hardware: Hardware,
    ) -> None:
        self.wrapped, self.model, self.ranks = model, unwrap(model), Ranks.current()
        self.method, self.recipe, self.epochs, self.hardware = method, recipe, epochs, hardware
        if self.ranks.size > 1 and not any(
            isinstance(each, DistributedDataParallel) for each in model.modules()
        ):
            self.wrapped = DistributedDataParallel(model, find_unused_parameters=True)
        self.held_out = self._placed(data)
        self.optimizer = recipe.build_optimizer(self.model)
        self.scaler = torch.GradScaler(hardware.device.type, enabled=hardware.precision == "float16")
        self.context = Context(
            self.model,
            self.held_out.pop("train"),
            data.num_classes,
            epochs,
            batch_size=recipe.batch_size,
            smoothing=recipe.smoothing,
            conventional=conventional.apply,
            autocast=hardware.autocast,
            ranks=self.ranks,
        )
        method.start(self.context)

    def step(self, rows: Tensor) -> Tensor:
        """Train on these rows. Returns the summed loss, the correct answers and the clouds seen."""
        batch = self.method.prepare(self.context.batch(rows))
        with self.hardware.autocast():
            loss, logits = self.method.loss(self.wrapped, batch)
        self.optimizer.zero_grad()
        self.scaler.scale(loss).backward()
        if self.recipe.clip:
            self.scaler.unscale_(self.optimizer)
            nn.utils.clip_grad_norm_(self.model.parameters(), self.recipe.clip)
        self.scaler.step(self.optimizer)
        self.scaler.update()
        self.method.after_step(batch, logits.detach())
        correct = share_correct(logits, batch.targets)
        return torch.stack([loss.detach() * len(correct), correct.sum(), torch.ones_like(correct).sum()])

    def run_epoch(self, epoch: int, advance: Callable[[float], object], scored: bool) -> dict[str, Any]:
        """Train for one epoch, counted from 0, and return its row of the history."""
        started, processor = time.perf_counter(), time.process_time()
        self.method.before_epoch(epoch)
        self.wrapped.train()
        batches, totals = self.context.shuffled_batches(), []
        for number, rows in enumerate(batches):
            done = epoch + number / len(batches)
            rate = self.recipe.rate(done / self.epochs, int(done * len(self.context.train)))
            for group in self.optimizer.param_groups:
                group["lr"] = rate
            totals.append(self.step(rows))
            advance(done)
        self.method.after_epoch()
        self.ranks.average(self.model.buffers())
        loss, correct, clouds = self.ranks.add_up(torch.stack(totals).sum(0)).tolist()
        # The last step can spoil the weights after its loss was taken.
        if not (math.isfinite(loss) and all(each.isfinite().all() for each in self.model.parameters())):
            raise FloatingPointError(
                f"the loss or the weights stopped being finite in epoch {epoch + 1}; "
                "lower the learning rate, or check that the augmentation gives finite points"
            )
        row = {"epoch": epoch + 1, "loss": loss / clouds, "train_accuracy": correct / clouds}
        for name, split in self.held_out.items() if scored else ():
            row |= {f"{name}_{measure}": value for measure, value in self._scores(split).items()}
        row |= {"learning_rate": rate, "clouds": round(clouds), **self.method.statistics()}
        return row | {
            "seconds": time.perf_counter() - started,
            "processor_seconds": time.process_time() - processor,
        }

    def state_dict(self) -> dict[str, Any]:
        return {name: part.state_dict() for name, part in self._parts().items()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        for name, part in self._parts().items():
            # A run that began without float16 has no loss scale to restore.
            if state[name] or name != "scaler":
                part.load_state_dict(state[name])

    def _placed(self, data: Dataset) -> dict[str, Split]:
        """The splits on the device. If they do not fit, they stay where they are and go a batch at a time."""
        splits = {name: replace(split, normals=None) for name, split in data.splits().items()}
        size = sum(values.nbytes for split in splits.values() for values in split.tensors().values())
        if not self.hardware.has_room_for(COPIES * size):
            return splits
        return {
            name: Split(**{key: beside(self.model, values) for key, values in split.tensors().items()})
            for name, split in splits.items()
        }

    def _scores(self, split: Split) -> dict[str, float]:
        """Each cloud is labelled by exactly one rank."""
        rows = self.ranks.mine(torch.arange(len(split)))
        predictions = torch.zeros(split.points.shape[: 1 + split.segmented], dtype=torch.long)
        if len(rows):
            mine = split[self.ranks.rank :: self.ranks.size]
            predictions[rows] = predict(self.model, mine, Hardware(self.hardware.device, "float32"))[0]
        return score(self.ranks.merge(predictions, rows), split, self.context.num_classes).summary()

    def _parts(self) -> dict[str, Any]:
        return {
            "model": self.model,
            "optimizer": self.optimizer,
            "scaler": self.scaler,
            "method": self.method,
        }
