"""A real JupyterLab on this machine's loopback address, in headless Chromium."""

import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
FLAGS = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader", "--disable-background-networking"]
# Composing the whole page on an emulated GPU takes several frames, which no real machine does.
FLAGS.append("--disable-gpu-compositing")


@contextmanager
def jupyterlab(folder, python=sys.executable):
    """Start `pcaug-nb lab` on a folder, and yield a function that opens a notebook and runs all its cells."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    token = secrets.token_hex()
    options = [f"--port={port}", "--ip=127.0.0.1", f"--folder={folder}", "--no-browser"]
    options += ["--expose-app-in-browser", "--LabApp.news_url=None", "--LabApp.extension_manager=readonly"]
    options += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    homes = {
        f"JUPYTER{name}_DIR": str(folder / f".{name}") for name in ("_CONFIG", "_RUNTIME", "LAB_WORKSPACES")
    }
    environment = {**os.environ, **homes, "JUPYTER_TOKEN": token}
    server = subprocess.Popen([python, "-m", "pcaug_nb", "lab", *options], env=environment, cwd=folder)
    try:
        _wait_for(port, server)
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)

            def run(name, height=1400):
                page = browser.new_page(viewport={"width": 1400, "height": height})
                page.set_default_timeout(60_000)
                page.errors = []
                page.on("pageerror", lambda error: page.errors.append(str(error)))
                page.on("console", lambda entry: entry.type == "error" and page.errors.append(entry.text))
                page.goto(f"http://127.0.0.1:{port}/lab/tree/{name}?token={token}&reset")
                kernel = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel"
                page.wait_for_function(
                    f"{kernel}?.connectionStatus === 'connected' && {kernel}.status === 'idle'"
                )
                page.evaluate("window.jupyterapp.commands.execute('notebook:run-all-cells')")
                return page

            yield run
    finally:
        server.terminate()
        server.wait(30)


def _wait_for(port, server):
    for _ in range(300):
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        if server.poll() is not None:
            break
        time.sleep(0.2)
    raise RuntimeError("JupyterLab did not start")
