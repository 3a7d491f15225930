"""What the recorded runs are: every study's data, model, seeds and rows."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from ..augment import (
    AugTune,
    Compose,
    Control,
    PointAugment,
    PointCutMix,
    PointDropout,
    PointMixup,
    PointWOLF,
    RSMix,
    SageMix,
    ScaleShift,
    SineShears,
    SinPoint,
    Transform,
    WOLFMix,
)
from ..da2 import DA2
from ..geometry.frames import normalise
from ..models import DGCNN, PCT, PointMLP, PointNet, PointNet2, PointNetSegmenter, PointNeXt
from ..training import Recipe
from . import variants

SMALL_POINTNET = partial(PointNet, width=0.5)
SMALL_DGCNN = partial(DGCNN, width=0.25, k=10)
FRESH_SEEDS = range(10, 15)


@dataclass(frozen=True)
class Study:
    """One call of `compare`, on `share` of the training set. The share `validation` is set aside first."""

    title: str
    model: Any
    methods: dict[str, Any]
    share: float = 0.2
    points: int = 64
    epochs: int = 30
    seeds: Iterable[int] = range(3)
    validation: float = 0.0
    data: str = "modelnet40"
    damage: bool = False
    settings: dict[str, Any] = field(default_factory=dict)


def _alone(augment: Any) -> dict[str, Any]:
    return {"augment": augment, "conventional": None}


def _copy(*steps: Any) -> Transform:
    return Transform(Compose(*steps), mix=True)


def _search_round(which: str, methods: dict[str, Any], seeds: range, **settings: Any) -> Study:
    """Every round has the same model and validation split."""
    return Study(
        f"The search, {which} round", SMALL_DGCNN, methods, seeds=seeds, validation=0.25, settings=settings
    )


BOTH_PAPERS = {
    "baseline": None,
    "control": Control(),
    "SSF": SinPoint(),
    "MSF": SinPoint(anchors=4),
    "DA²": DA2(),
    "fold-free DA²": DA2(augmenter="sine"),
}
WITH_DROP = Compose(ScaleShift(), PointDropout())
MODULES = {
    "A: nothing": _alone(None),
    "B: CDA": None,
    "C: CDA, drop": {"conventional": WITH_DROP},
    "D: SinPoint": _alone(SinPoint(mix=False)),
    "E: SinPoint, mix": _alone(SinPoint()),
    "F: CDA, SinPoint, mix": SinPoint(),
    "G: CDA, drop, SinPoint, mix": {"augment": SinPoint(), "conventional": WITH_DROP},
}
SINPOINT_SETTINGS = {
    "control": Control(),
    "SSF": SinPoint(),
    **{f"w = {w}": SinPoint(frequency=w) for w in (0.5, 1.5, 5.0, 10.0)},
    **{f"a = {a}": SinPoint(amplitude=a) for a in (0.2, 1.0)},
    **{f"k = {k}": SinPoint(anchors=k) for k in (1, 2, 4, 6)},
    "Gaussian": variants.GaussianSinPoint(),
    "fixed": variants.FixedSinPoint(),
    "may fold": SinPoint(fold_free=False),
    "w = 10.0, may fold": SinPoint(frequency=10.0, fold_free=False),
    "paper's frame": SinPoint(frame="sphere"),
    "paper()": SinPoint.paper(),
    "released()": SinPoint.released(),
}
DA2_READINGS = {
    "baseline": None,
    **{
        f"{regulariser}, teacher every {steps}": DA2(regulariser=regulariser, teacher_every=steps)
        for regulariser in ("cross-entropy", "logits")
        for steps in (1, 32)
    },
}
SEARCH = {
    "control": Control(),
    "SSF": SinPoint(),
    "shears": SineShears(0.3, 1.5),
    "amplitude 0.15": SineShears(0.15, 1.5),
    "amplitude 0.6": SineShears(0.6, 1.5),
    "frequency 3": SineShears(0.3, 3.0),
    "sphere frame": SineShears(0.3, 1.5, frame="sphere"),
    "no phase": SineShears(0.3, 1.5, phase=0.0),
    "two rounds": SineShears(0.3, 1.5, rounds=2),
    "after SSF": _copy(SinPoint(), SineShears(0.3, 1.5)),
    "shared conventional draw": variants.SharedDrawShears(0.3, 1.5),
    "no original": variants.Twice(SineShears(0.3, 1.5)),
    "growing": variants.ScheduledShears(0.0, 0.6),
    "fading": variants.ScheduledShears(0.6, 0.0),
    "learned curriculum": variants.MixedDA2(augmenter="sine"),
    "quarter turns only": variants.QuarterTurns(),
}
SEARCH_AGAIN = {
    "control": Control(),
    "amplitude 0.15": SEARCH["amplitude 0.15"],
    "fading": SEARCH["fading"],
    "control, no scale and shift": _alone(Control()),
    "shears, no scale and shift": _alone(SEARCH["shears"]),
    "after SSF, no scale and shift": _alone(SEARCH["after SSF"]),
}
EITHER = variants.EitherOf(SineShears(), SinPoint())
SEARCH_ALONE = {
    "SSF": SinPoint(),
    "shears": SineShears(),
    "agreement 1": variants.Agreeing(SineShears(), 1.0),
    "agreement 4": variants.Agreeing(SineShears(), 4.0),
    "renormalised": _copy(SineShears(), normalise),
    "stretched, renormalised": _copy(ScaleShift(shift=0), SineShears(), normalise),
    "mirrored": _copy(variants.Mirror(), SineShears()),
    "shears or SSF": EITHER,
    "no original": SEARCH["no original"],
    "fading": SEARCH["fading"],
}
SEARCH_COMBINED = {
    "SSF": SinPoint(),
    "SSF, no original": variants.Twice(SinPoint()),
    "shears, no original": SEARCH["no original"],
    "either": EITHER,
    "either, no original": variants.Twice(EITHER),
    "either, no original, renormalised": variants.Twice(Compose(EITHER, normalise)),
}
SEARCH_TUNED = {
    "shears, no original": SEARCH["no original"],
    "amplitude 0.2": variants.Twice(SineShears(0.2)),
    "amplitude 0.45": variants.Twice(SineShears(0.45)),
    "frequency 2.5": variants.Twice(SineShears(frequency=2.5)),
    "renormalised": variants.Twice(Compose(SineShears(), normalise)),
}
FINALISTS = {
    "control alone": Control(),
    "SSF alone": SinPoint(),
    "shears alone": SineShears(),
    "twin shears": variants.TwinShears(),
}
DA2_PARTS = {
    "baseline": None,
    "DA²": DA2(),
    "no accumulation": DA2(accumulate=False),
    "no selection": DA2(select=False),
    "neither": DA2(accumulate=False, select=False),
    "no Wasserstein loss": DA2(wasserstein=0),
    "no regulariser": DA2(regulariser=None),
}
RIVALS = {
    "PointWOLF": PointWOLF(),
    "AugTune": AugTune(),
    "PointMixup": PointMixup(),
    "RSMix": RSMix(),
    "PointCutMix-R": PointCutMix("R"),
    "PointCutMix-K": PointCutMix("K"),
    "SageMix": SageMix(),
    "WOLFMix": WOLFMix(),
    "PointAugment": PointAugment(),
}
RECIPES: dict[str, Any] = {
    f"AdamW {rate}": {"recipe": Recipe(learning_rate=rate)} for rate in (0.003, 0.001, 0.01)
}
RECIPES["SGD 0.1"] = {"recipe": "dgcnn"}
OTHER_BACKBONES = {
    "PointNet++": partial(PointNet2, width=0.25),
    "PointNet++ MSG": partial(PointNet2, width=0.125, msg=True),
    "PointNeXt": partial(PointNeXt, width=0.25),
    "PointMLP": partial(PointMLP, width=0.125),
    "PCT": partial(PCT, width=0.25),
}
BACKBONES = {
    f"{name}, {label}": {"model": model, "augment": method}
    for name, model in OTHER_BACKBONES.items()
    for label, method in {"SinPoint": SinPoint(), "DA²": DA2()}.items()
}
SIZES = {"control": Control(), "SSF": SinPoint()}
SEGMENTATION = {
    "baseline": None,
    "control": Control(),
    "SSF": SinPoint(),
    "PointWOLF": PointWOLF(),
    "DA²": DA2(),
}
ALONE: dict[str, Any] = {"conventional": None}
WATCHED: dict[str, Any] = {"evaluate_every": 3, "robustness": 500}

STUDIES = {
    "dgcnn": Study("DGCNN", SMALL_DGCNN, BOTH_PAPERS, seeds=FRESH_SEEDS, damage=True, settings=WATCHED),
    "pointnet": Study("PointNet", SMALL_POINTNET, BOTH_PAPERS, 0.1, settings={"evaluate_every": 1}),
    "dgcnn-alone": Study(
        "DGCNN, without scale and shift",
        SMALL_DGCNN,
        BOTH_PAPERS,
        seeds=FRESH_SEEDS,
        settings=WATCHED | ALONE,
    ),
    "pointnet-alone": Study(
        "PointNet, without scale and shift", SMALL_POINTNET, BOTH_PAPERS, 0.1, settings=ALONE
    ),
    "pointnet2": Study(
        "PointNet++",
        OTHER_BACKBONES["PointNet++"],
        BOTH_PAPERS,
        0.1,
        epochs=18,
        settings={"evaluate_every": 6},
    ),
    "rivals": Study("The rivals", SMALL_DGCNN, RIVALS, seeds=FRESH_SEEDS[:3], damage=True, settings=WATCHED),
    "modules": Study("SinPoint's modules", SMALL_POINTNET, MODULES, share=0.1),
    "sinpoint-settings": Study(
        "SinPoint's settings", SMALL_POINTNET, SINPOINT_SETTINGS, share=0.1, settings=ALONE
    ),
    **{
        f"size-{percent}": Study(
            f"{percent}% of the training set", SMALL_POINTNET, SIZES, percent / 100, settings=ALONE
        )
        for percent in (2, 5, 30)
    },
    "da2-readings": Study("Two readings of DA²", SMALL_POINTNET, DA2_READINGS, share=0.1, validation=0.25),
    "da2-parts": Study("DA²'s parts", SMALL_POINTNET, DA2_PARTS, share=0.1),
    "search": _search_round("first", SEARCH, range(2)),
    "search-again": _search_round("second", SEARCH_AGAIN, range(2, 5)),
    "search-alone": _search_round("third", SEARCH_ALONE, range(5, 7), **ALONE),
    "search-combined": _search_round("fourth", SEARCH_COMBINED, range(7, 10), **ALONE),
    "search-tuned": _search_round("fifth", SEARCH_TUNED, range(7, 10), **ALONE),
    "confirmation": Study(
        "The search, on the test split",
        SMALL_DGCNN,
        FINALISTS,
        seeds=FRESH_SEEDS,
        damage=True,
        settings=WATCHED | ALONE,
    ),
    "confirmation-100": Study(
        "The search, on the test split, with all of the training set",
        SMALL_DGCNN,
        {
            "control alone": Control(),
            "SSF alone": SinPoint(),
            "MSF alone": SinPoint(anchors=4),
            "DA² alone": DA2(),
            "twin shears": variants.TwinShears(),
        },
        share=1.0,
        epochs=20,
        seeds=FRESH_SEEDS,
        settings={"robustness": 500} | ALONE,
    ),
    "recipe": Study(
        "The default recipe", SMALL_POINTNET, RECIPES, points=128, epochs=60, seeds=range(2), validation=0.1
    ),
    "longer": Study(
        "PointNet, with more points and epochs",
        SMALL_POINTNET,
        {"baseline": None, "SSF": SinPoint()},
        points=128,
        epochs=60,
    ),
    "backbones": Study(
        "The other backbones learn (chance is 2.5%)", None, BACKBONES, share=0.1, epochs=8, seeds=range(2)
    ),
    "segmentation": Study(
        "Part segmentation, on model-labelled shapes",
        partial(PointNetSegmenter, width=0.125),
        SEGMENTATION,
        points=128,
        epochs=20,
        data="shapenetpart",
    ),
}
