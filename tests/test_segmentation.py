from dataclasses import replace

import pytest
import torch

import pcaug_nb as pc
from pcaug_nb.da2.selection import ClassScores
from pcaug_nb.training import PartScores

SEGMENTERS = [pc.models.PointNetSegmenter, pc.models.PointNet2Segmenter, pc.models.DGCNNSegmenter]


def test_parameter_counts_are_the_published_ones():
    counts = [sum(each.numel() for each in kind().parameters()) for kind in SEGMENTERS[1:]]
    assert counts == [1_411_250, 1_460_361]


def test_miou_follows_the_standard_rules():
    categories = torch.tensor([0, 0, 0, 2, 2])
    options = {0: [0, 1, 2], 2: [3, 4, 5, 6]}
    predicted, true = (
        torch.stack([torch.tensor(options[int(c)])[torch.randint(3, (5,))] for c in categories])
        for _ in range(2)
    )
    ious = []
    for guess, truth, category in zip(predicted, true, categories.tolist(), strict=True):
        sets = [
            [set((each == part).nonzero().flatten().tolist()) for each in (guess, truth)]
            for part in options[category]
        ]
        ious.append(sum(len(a & b) / len(a | b) if a | b else 1 for a, b in sets) / len(sets))
    choices = torch.stack([torch.isin(torch.arange(7), torch.tensor(options[int(c)])) for c in categories])
    scores = PartScores(predicted, true, categories, choices)
    assert scores.instance_miou == pytest.approx(sum(ious) / 5)
    assert scores.class_miou == pytest.approx((sum(ious[:3]) / 3 + sum(ious[3:]) / 2) / 2)


@pytest.mark.parametrize(
    ("kind", "method"), list(zip(SEGMENTERS, [pc.DA2(width=0.06), pc.SinPoint(), pc.AugTune()], strict=True))
)
def test_each_segmenter_learns_and_reloads(kind, method, tiny_parts, tmp_path):
    model = kind(12, tiny_parts.num_parts, width=0.125)
    run = pc.fit(
        model,
        tiny_parts,
        method,
        epochs=8,
        recipe=pc.Recipe(batch_size=12, learning_rate=0.01),
        evaluate_every=8,
        out=tmp_path,
        progress=False,
    )
    assert run.history[-1]["loss"] < 0.9 * run.history[0]["loss"]
    scores = pc.evaluate(pc.load_run(tmp_path).model, tiny_parts.test)
    assert (scores.instance_miou, scores.class_miou) == (run.instance_miou, run.class_miou)
    assert tiny_parts.test.part_choices.gather(1, scores.predictions).all()


def test_deformed_points_keep_their_labels(tiny_parts):
    context, method = pc.Context(torch.nn.Linear(1, 1), tiny_parts.train, 12, 2), pc.SinPoint(amplitude=0.05)
    method.start(context)
    batch = context.batch(torch.arange(8))
    prepared = method.prepare(batch)
    assert torch.equal(prepared.targets, batch.targets.repeat(2, 1))
    assert 0 < (prepared.points[8:] - batch.points).abs().max() < 0.05


def test_da2_scores_a_shape_by_its_mean_true_label_probability():
    probabilities = torch.tensor([[[0.9, 0.1], [0.3, 0.7], [0.8, 0.2]]])
    (scores := ClassScores(2, "cpu")).add(probabilities.log(), torch.tensor([[0, 1, 1]]), torch.tensor([1]))
    torch.testing.assert_close(scores.thresholds(1.0), torch.tensor([torch.inf, (0.9 + 0.7 + 0.2) / 3]))


@pytest.mark.parametrize(
    "options", [{"augment": pc.RSMix()}, {"augment": pc.SageMix()}, {"conventional": pc.PointDropout()}]
)
def test_methods_that_lose_labels_refuse(tiny_parts, options):
    with pytest.raises(ValueError, match="part labels"):
        pc.fit(SEGMENTERS[0](12, tiny_parts.num_parts, 0.05), tiny_parts, **options)


def test_the_wrong_kind_of_model_or_data_is_explained(tiny, tiny_parts):
    with pytest.raises(TypeError, match="category"):
        pc.fit(pc.models.PointNet(12, 0.1), tiny_parts)
    with pytest.raises(TypeError, match="segmentation"):
        pc.fit(SEGMENTERS[0](12, 5, 0.05), tiny)
    with pytest.raises(ValueError, match="no part labels"):
        pc.load({"points": tiny.train.points, "labels": tiny.train.labels}, task="segmentation")


def test_unlabelled_points_count_nowhere(tiny_parts):
    model, test = SEGMENTERS[0](12, tiny_parts.num_parts, 0.05), tiny_parts.test
    parts = pc.evaluate(model, test).predictions.clone()
    parts[:, ::3] = -1
    scores = pc.evaluate(model, replace(test, parts=parts))
    assert scores.accuracy == scores.instance_miou == 1


def test_real_shapes_have_their_categorys_parts(shared):
    data = pc.load(shared / "data" / "shapenetpart_21.npz", task="segmentation")
    assert data.class_parts[data.class_names.index("Chair")].nonzero().flatten().tolist() == [12, 13, 14, 15]
