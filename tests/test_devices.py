"""Device selection and its errors, on a mock GPU."""

import os
import sys
from types import SimpleNamespace

import pytest
import torch

import pcaug_nb as pc
from pcaug_nb.cli import main
from pcaug_nb.training import devices

NO_KERNEL_IMAGE = torch.AcceleratorError(
    "CUDA error: no kernel image is available for execution on the device"
)
OUT_OF_MEMORY_ERRORS = [
    torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB"),
    torch.AcceleratorError("CUDA error: out of memory"),
    RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`"),
    RuntimeError("MPS backend out of memory"),
]


@pytest.fixture(autouse=True)
def default_device(monkeypatch):
    """Override the fixture of conftest.py: use the real selection, on a machine with no GPU."""
    for name in ("LOCAL_RANK", "LOCAL_WORLD_SIZE", "CUDA_VISIBLE_DEVICES"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    clear_caches()
    yield
    clear_caches()


def clear_caches():
    for function in (devices._diagnose_gpu, devices._diagnose_unavailable_cuda, devices._warn_once):
        function.cache_clear()


@pytest.fixture
def gpu(monkeypatch):
    state = SimpleNamespace(count=1, error=None)

    def launch_kernel(*_, device):
        if state.error:
            raise state.error

    monkeypatch.setattr(torch, "ones", launch_kernel)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: state.count)
    monkeypatch.setattr(torch.cuda, "current_device", lambda: 0)
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda _: "Tesla V100")
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: (7, 0))
    monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: ["sm_75", "sm_80"])
    return state


@pytest.fixture
def nvidia_smi(tmp_path, monkeypatch):
    if sys.platform == "win32":
        pytest.skip("the mock nvidia-smi is a shell script")
    program = tmp_path / "nvidia-smi"
    program.write_text("#!/bin/sh\necho GeForce RTX 4060\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    return program


def test_usable_gpu_is_selected_and_described(gpu, caplog):
    assert pc.describe_device().startswith("Device: cuda:0 (Tesla V100, float16), torch ")
    assert caplog.messages == []


def test_gpu_without_kernels_falls_back_to_cpu_and_warns_once(gpu, caplog):
    gpu.error = NO_KERNEL_IMAGE
    assert [devices.select_device(None).type for _ in range(2)] == ["cpu", "cpu"]
    (message,) = caplog.messages
    assert "no kernels for Tesla V100 (compute capability 7.0), only for sm_75, sm_80" in message


@pytest.mark.parametrize("name", ["cuda", "cuda:0"])
def test_gpu_without_kernels_raises_if_requested(gpu, name):
    gpu.error = NO_KERNEL_IMAGE
    with pytest.raises(ValueError, match=f"device='{name}' is not available: .* no kernels for Tesla V100"):
        devices.select_device(name)


def test_full_gpu_raises_instead_of_falling_back(gpu):
    gpu.error = OUT_OF_MEMORY_ERRORS[1]
    with pytest.raises(RuntimeError, match="out of memory"):
        devices.select_device(None)


@pytest.mark.parametrize(
    ("name", "message"), [("cuda:1", "highest GPU index is 0"), ("gpu", "got 'gpu'"), ("mps", "no Apple GPU")]
)
def test_invalid_device_raises(gpu, name, message):
    with pytest.raises(ValueError, match=message):
        devices.select_device(name)


@pytest.mark.parametrize("local_rank", [0, 1])
def test_every_rank_raises_unless_each_has_a_gpu(gpu, monkeypatch, local_rank):
    monkeypatch.setenv("LOCAL_RANK", str(local_rank))
    monkeypatch.setenv("LOCAL_WORLD_SIZE", "2")
    with pytest.raises(ValueError, match=r"2 processes .* torch finds 1; use torchrun --nproc-per-node 1"):
        devices.select_device(None)
    assert devices.select_device("cpu").type == "cpu"
    gpu.count = 2
    assert devices.select_device(None) == torch.device("cuda", local_rank)


def test_cpu_build_with_gpu_present_is_reported(nvidia_smi, monkeypatch, caplog, capsys):
    monkeypatch.setattr(torch.version, "cuda", None)
    assert main(["device"]) == 0
    assert capsys.readouterr().out.startswith("Device: cpu (")
    assert "built without CUDA; install a CUDA build to use GeForce RTX 4060" in caplog.text


def test_outdated_driver_is_reported(nvidia_smi, monkeypatch):
    def raise_driver_error():
        raise RuntimeError("The NVIDIA driver on your system is too old")

    monkeypatch.setattr(torch.version, "cuda", "13.0")
    monkeypatch.setattr(torch.cuda, "init", raise_driver_error)
    with pytest.raises(ValueError, match=r"GeForce RTX 4060 .* too old"):
        devices.select_device("cuda")


def test_hidden_gpu_is_not_reported(nvidia_smi, monkeypatch, caplog):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert devices.select_device(None).type == "cpu"
    assert caplog.messages == []


def test_driver_without_gpu_is_not_reported(nvidia_smi, caplog):
    nvidia_smi.write_text("#!/bin/sh\necho No devices were found\nexit 6\n")
    assert devices.select_device(None).type == "cpu"
    assert caplog.messages == []


@pytest.mark.parametrize("error", [*OUT_OF_MEMORY_ERRORS, NO_KERNEL_IMAGE], ids=str)
def test_device_error_in_preflight_is_not_blamed_on_layout(tiny, error):
    class FailingModel(torch.nn.Linear):
        def forward(self, points):
            raise error

    with pytest.raises(RuntimeError) as raised:
        pc.fit(FailingModel(3, 12), tiny)
    assert raised.value is error


def test_command_reports_failed_allocation_in_one_message(monkeypatch, tmp_path, capsys):
    monkeypatch.setattr(pc.models.PointNet, "forward", lambda *_: torch.empty(1 << 58))
    assert (
        main(["train", "shapes", "--model=pointnet", "--points=32", "--workers=1", f"--out={tmp_path}"]) == 2
    )
    assert "pcaug-nb: out of memory; reduce --points or --width" in capsys.readouterr().err
