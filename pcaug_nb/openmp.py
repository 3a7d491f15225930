"""Limit how long OpenMP's threads spin while they wait for work. Importing this module applies the limit.

When another process is busy, a spinning thread occupies the core that the thread it waits for needs,
and each of torch's small operations then takes a scheduler time slice. The OpenMP runtime reads its
environment variables once, when torch loads it, so this module must be imported before torch.
"""

import os

WAIT_SETTINGS = {
    # GNU's runtime, on Linux: loop iterations. A short spin keeps the speed on an idle machine.
    "GOMP_SPINCOUNT": "300",
    # Intel's and LLVM's runtimes, on Windows, on macOS and under conda: milliseconds.
    "KMP_BLOCKTIME": "0",
}
USER_SETTINGS = {"OMP_WAIT_POLICY", "KMP_LIBRARY", *WAIT_SETTINGS}

if USER_SETTINGS.isdisjoint(os.environ):
    os.environ.update(WAIT_SETTINGS)
