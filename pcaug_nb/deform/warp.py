"""What every deformation offers."""

from abc import ABC, abstractmethod

import numpy as np
import torch
from torch import Tensor

from ..geometry.blocks import block_rows
from ..geometry.clouds import Cloud, as_batch, like


class Warp(ABC):
    """A map of space for each of B clouds. A warp of one cloud applies to any number of them.

    The public methods take (N, 3) or (B, N, 3), torch or NumPy, and answer in kind. Subclasses define
    `move`, `move_back` and `derivative`, which take checked batches and never wait for the device.
    """

    @abstractmethod
    def __len__(self) -> int:
        """The number of clouds."""

    @property
    @abstractmethod
    def is_homeomorphism(self) -> Tensor:
        """One bool per cloud. False means "not certified"."""

    @abstractmethod
    def move(self, batch: Tensor) -> Tensor: ...

    def move_back(self, batch: Tensor) -> Tensor:
        raise NotImplementedError(f"{type(self).__name__} defines no inverse")

    def derivative(self, batch: Tensor) -> Tensor:
        """The Jacobians (B, N, 3, 3); by autograd, unless a subclass has a closed form."""
        # Each point moves on its own, so the gradient of a sum over points separates by point.
        return torch.func.jacrev(lambda points: self.move(points).sum((0, 1)))(batch).permute(1, 2, 0, 3)

    def doubt(self, cloud: int) -> str:
        """Why this cloud's warp is not certified."""
        return f"{type(self).__name__} has no condition that rules out folds"

    def __call__(self, points: Cloud) -> Cloud:
        return like(self.move(self._checked(points)), points)

    def inverse(self, moved: Cloud) -> Cloud:
        """The points that this warp sends to `moved`. A warp that may fold refuses."""
        batch = self._checked(moved)
        doubtful = (~self.is_homeomorphism).nonzero().flatten().tolist()
        if doubtful:
            raise ValueError(
                f"the warp of cloud {doubtful[0]} may fold, so it has no certain inverse: "
                f"{self.doubt(doubtful[0])}"
            )
        # Inverting amplifies rounding, so it is done in float64, which Apple GPUs lack.
        device = "cpu" if batch.device.type == "mps" else batch.device
        return like(self.move_back(batch.to(device).double()).to(batch.dtype).to(batch.device), moved)

    def jacobian(self, points: Cloud) -> Cloud:
        """∂f_i/∂p_j at each point, as (..., N, 3, 3)."""
        return like(self.derivative(self._checked(points)), points)

    def normals(self, points: Cloud, normals: Cloud) -> Cloud:
        """The unit normals of the deformed surface, given those at the undeformed `points`."""
        batch, vectors = self._checked(points), as_batch(normals, "normals")
        if vectors.shape != batch.shape:
            raise ValueError(f"normals has shape {tuple(normals.shape)} but points has {tuple(points.shape)}")
        # A scan's Jacobians would take several times its own memory.
        rows = block_rows(batch, 9 * len(batch))
        blocks = map(self._turned, batch.split(rows, 1), vectors.to(batch).split(rows, 1))
        return like(torch.cat(list(blocks), 1), normals)

    def _turned(self, batch: Tensor, vectors: Tensor) -> Tensor:
        # (Ju) × (Jv) = cof(J) (u × v), and the cofactor matrix exists even where J is singular.
        jacobian = self.derivative(batch)
        cofactor = torch.linalg.cross(jacobian.roll(-1, 2), jacobian.roll(-2, 2))
        moved = (cofactor * vectors[:, :, None]).sum(3)
        # Where the surface is crushed to a line or a point, no direction is better than the old one.
        moved = torch.where(moved.abs().amax(2, keepdim=True) > 0, moved, vectors)
        return torch.nn.functional.normalize(moved, dim=2, eps=torch.finfo(moved.dtype).tiny)

    def _checked(self, points: Tensor | np.ndarray) -> Tensor:
        batch = as_batch(points)
        if len(self) not in (1, len(batch)):
            raise ValueError(f"this warp was drawn for {len(self)} clouds, but was given {len(batch)}")
        return batch

    def _describe(self, **parameters: Tensor) -> str:
        count, certified = len(self), int(self.is_homeomorphism.sum())
        lines = [
            f"{type(self).__name__} of {count} cloud{'s' * (count != 1)}, {certified} certified fold-free"
        ]
        for name, values in parameters.items():
            prefix = f"  {name:<10}"
            array = values.detach().cpu().double().numpy().squeeze()
            text = np.array2string(
                array, precision=3, suppress_small=True, threshold=36, edgeitems=2, prefix=prefix
            )
            lines.append(prefix + text)
        return "\n".join(lines)


def parameter(name: str, value: object, dimensions: int) -> Tensor:
    """A tensor with leading axes added up to `dimensions`. Tensors pass unread, so no device waits."""
    if not isinstance(value, Tensor):
        value = torch.from_numpy(np.array(value, dtype=np.float64))
        if not value.isfinite().all():
            raise ValueError(f"{name} must be finite")
    if value.ndim > dimensions:
        raise ValueError(f"{name} can have at most {dimensions} axes, got shape {tuple(value.shape)}")
    value = value if value.is_floating_point() else value.float()
    return value.reshape((1,) * (dimensions - value.ndim) + value.shape)
