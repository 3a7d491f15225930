"""A progress bar and, in a notebook, curves that grow as the run does."""

import time
from typing import Any

from tqdm.auto import tqdm

from ..viz.display import in_notebook

SECONDS_BETWEEN_CURVES = 3.0
BAR = "{percentage:3.0f}%|{bar}| epoch {n:.0f}/{total} [{elapsed}<{remaining}{postfix}]"


class Progress:
    def __init__(self, history: list[dict[str, Any]], epochs: int, visible: bool) -> None:
        self.history, self.epochs = history, epochs
        self.bar = tqdm(
            total=epochs, initial=len(history), disable=not visible, leave=False, bar_format=BAR, miniters=0
        )
        self.live = visible and in_notebook()
        self.picture: Any = None
        self.drawn = -SECONDS_BETWEEN_CURVES

    def advance(self, epochs_done: float) -> None:
        self.bar.update(epochs_done - self.bar.n)

    def end_epoch(self) -> None:
        row = self.history[-1]
        if watched := next((name for name in ("validation", "test") if f"{name}_accuracy" in row), None):
            status = f"loss {row['loss']:.3f}, {watched} {row[f'{watched}_accuracy']:.1%}"
            self.bar.set_postfix_str(status, refresh=False)
        self.advance(len(self.history))
        if time.perf_counter() - self.drawn > SECONDS_BETWEEN_CURVES:
            self._draw()

    def close(self) -> None:
        self.bar.close()
        self._draw()

    def _draw(self) -> None:
        if not (self.live and self.history):
            return
        from IPython.display import display

        from ..viz.curves import plot_history

        bundle = plot_history(self.history, self.epochs).bundle()
        if self.picture is None:
            self.picture = display(bundle, raw=True, display_id=True)
        else:
            self.picture.update(bundle, raw=True)
        self.drawn = time.perf_counter()
