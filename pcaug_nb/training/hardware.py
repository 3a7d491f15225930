"""Which device to use, and in which precision."""

import platform
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import torch

from ..checks import require_choice
from .devices import select_device

PRECISIONS = {"float32": torch.float32, "bfloat16": torch.bfloat16, "float16": torch.float16}


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    precision: str

    @classmethod
    def choose(cls, device: str | torch.device | None = None, precision: str = "auto") -> Self:
        """The fastest device there is, and half precision where that device computes it natively."""
        require_choice("precision", precision, ["auto", *PRECISIONS])
        chosen = select_device(device)
        return cls(chosen, _native_precision(chosen) if precision == "auto" else precision)

    def autocast(self) -> AbstractContextManager[object]:
        if self.precision == "float32":
            return nullcontext()
        return torch.autocast(self.device.type, PRECISIONS[self.precision], cache_enabled=False)

    def has_room_for(self, size: int) -> bool:
        """Whether these bytes would leave most of a card's free memory to the model."""
        return self.device.type != "cuda" or size < torch.cuda.mem_get_info(self.device)[0] / 3

    def describe(self) -> dict[str, str | int]:
        name = torch.cuda.get_device_name(self.device) if self.device.type == "cuda" else _processor()
        return {
            "device": self.device.type,
            "name": name,
            "threads": torch.get_num_threads(),
            "precision": self.precision,
        }


def describe_device(device: str | torch.device | None = None) -> str:
    """Describe in one line the device that `fit` uses for this value of its `device` argument."""
    hardware = Hardware.choose(device)
    description = hardware.describe()
    details = [str(description["name"]), hardware.precision]
    if hardware.device.type == "cpu":
        details.append(f"threads: {description['threads']}")
    return f"Device: {hardware.device} ({', '.join(details)}), torch {torch.__version__}"


def _native_precision(device: torch.device) -> str:
    if device.type == "cuda":
        major, _ = torch.cuda.get_device_capability(device)
        return "bfloat16" if major >= 8 else "float16" if major == 7 else "float32"
    if (
        device.type == "cpu"
        and torch.backends.mkldnn.is_available()
        and torch.cpu._is_avx512_bf16_supported()
    ):
        return "bfloat16"
    return "float32"


def _processor() -> str:
    listing = Path("/proc/cpuinfo")
    lines = listing.read_text().splitlines() if listing.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(names, platform.processor() or platform.machine())
