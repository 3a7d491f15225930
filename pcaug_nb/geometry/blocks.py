"""How much of a large intermediate tensor to make at once."""

from torch import Tensor

# On a CPU a block should stay in cache; on an accelerator it need only fit in memory.
CPU_ELEMENTS = 1 << 21
ACCELERATOR_ELEMENTS = 1 << 28


def block_rows(like: Tensor, elements_per_row: int) -> int:
    budget = CPU_ELEMENTS if like.device.type == "cpu" else ACCELERATOR_ELEMENTS
    return max(1, budget // elements_per_row)
