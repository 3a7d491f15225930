"""Select a device that torch can compute on, and explain why a GPU is not used."""

import functools
import logging
import os
import shutil
import subprocess

import torch

logger = logging.getLogger(__name__)

# Only CUDA's caching allocator raises torch.OutOfMemoryError. The others raise a RuntimeError.
OUT_OF_MEMORY_MESSAGES = ("out of memory", "can't allocate memory", "not enough memory", "_ALLOC_FAILED")
NVIDIA_SMI_TIMEOUT_SECONDS = 10


def select_device(device: str | torch.device | None) -> torch.device:
    """Validate `device`. For None, select a usable CUDA GPU, else Apple's GPU, else the CPU."""
    if not device:
        return _select_default_device()
    try:
        selected = torch.device(device)
    except RuntimeError:
        raise ValueError(f'device must be a name such as "cpu", "cuda" or "cuda:1", got {device!r}') from None

    problem = None
    if selected.type == "mps" and not torch.backends.mps.is_available():
        problem = "torch finds no Apple GPU"
    elif selected.type == "cuda" and not torch.cuda.is_available():
        problem = _diagnose_unavailable_cuda() or "torch finds no CUDA GPU"
    elif selected.type == "cuda":
        if selected.index is None:
            selected = _get_process_gpu()
        problem = _diagnose_gpu(selected)
    if problem:
        raise ValueError(
            f"device={str(device)!r} is not available: {problem}. Omit device= to select one automatically"
        )
    return selected


def is_out_of_memory(error: BaseException) -> bool:
    if isinstance(error, torch.OutOfMemoryError):
        return True
    return isinstance(error, RuntimeError) and any(text in str(error) for text in OUT_OF_MEMORY_MESSAGES)


def _select_default_device() -> torch.device:
    if torch.cuda.is_available():
        gpu = _get_process_gpu()
        problem = _diagnose_gpu(gpu)
        if problem is None:
            return gpu
    elif torch.backends.mps.is_available():
        return torch.device("mps")
    else:
        problem = _diagnose_unavailable_cuda()
    if problem:
        _warn_once(f"A GPU is present but unusable, so the CPU is used: {problem}.")
    return torch.device("cpu")


def _get_process_gpu() -> torch.device:
    """Return the current GPU or, under torchrun, the GPU of this process's local rank."""
    if "LOCAL_RANK" not in os.environ:
        return torch.device("cuda", torch.cuda.current_device())
    local_rank = int(os.environ["LOCAL_RANK"])
    process_count = int(os.environ.get("LOCAL_WORLD_SIZE", local_rank + 1))
    gpu_count = torch.cuda.device_count()
    # Every rank raises, including those that have a GPU and would otherwise wait for the others.
    if process_count > gpu_count:
        raise ValueError(
            f"{process_count} processes on this machine need one GPU each, but torch finds {gpu_count}; "
            f'use torchrun --nproc-per-node {gpu_count}, or device="cpu"'
        )
    return torch.device("cuda", local_rank)


@functools.cache
def _diagnose_gpu(device: torch.device) -> str | None:
    """Launch one kernel on `device`, and return the reason if that fails."""
    gpu_count = torch.cuda.device_count()
    if device.index >= gpu_count:
        return f"the highest GPU index is {gpu_count - 1}"
    try:
        torch.ones(1, device=device)
    except RuntimeError as error:
        # Memory may be free again later, so this is no reason to train on the CPU.
        if is_out_of_memory(error):
            raise
        name = torch.cuda.get_device_name(device)
        if "no kernel image" not in str(error):
            return f"{name} failed to run a kernel ({_get_first_line(error)})"
        major, minor = torch.cuda.get_device_capability(device)
        return (
            f"torch {torch.__version__} has no kernels for {name} (compute capability {major}.{minor}), "
            f"only for {', '.join(torch.cuda.get_arch_list())}; install a build of torch for this GPU"
        )
    return None


@functools.cache
def _diagnose_unavailable_cuda() -> str | None:
    """Return the reason why torch does not find a GPU that the NVIDIA driver lists, if there is one."""
    is_hidden_by_user = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    if is_hidden_by_user or not (name := _query_gpu_name()):
        return None
    if torch.version.cuda is None:
        return f"torch {torch.__version__} is built without CUDA; install a CUDA build to use {name}"
    try:
        torch.cuda.init()
    except RuntimeError as error:
        return f"torch {torch.__version__} cannot initialize CUDA on {name} ({_get_first_line(error)})"
    return None


def _query_gpu_name() -> str | None:
    if shutil.which("nvidia-smi") is None:
        return None
    command = ["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"]
    try:
        output = subprocess.check_output(
            command, text=True, stderr=subprocess.DEVNULL, timeout=NVIDIA_SMI_TIMEOUT_SECONDS
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return output.partition("\n")[0].strip()


def _get_first_line(error: Exception) -> str:
    return str(error).partition("\n")[0]


@functools.cache
def _warn_once(message: str) -> None:
    logger.warning(message)
