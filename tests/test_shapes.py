import itertools

import numpy as np
import pytest
import torch
from scipy import ndimage

import pcaug_nb as pc
from pcaug_nb.data.shapes.build import CATALOGUE
from pcaug_nb.data.shapes.solids import Y, box, ring, rod


def solids_of(design):
    return [solid for members in design.parts.values() for solid in members]


def euler_characteristic(voxels):
    """Vertices − edges + squares − cubes of the grid on the filled voxels."""
    total = 0
    for spanned in itertools.product([False, True], repeat=3):
        cells = voxels
        for axis in np.flatnonzero(spanned):
            cells = np.delete(cells, 0, axis) & np.delete(cells, -1, axis)
        total += (-1) ** sum(spanned) * int(cells.sum())
    return total


def voxelise(design, rng, resolution=170):
    samples = [solid.sample(2000, rng)[0] for solid in solids_of(design)]
    low, high = np.concatenate(samples).min(0), np.concatenate(samples).max(0)
    step = np.prod(high - low) ** (1 / 3) / (0.6 * resolution)
    low = low - 6 * step
    voxels = np.zeros(((high - low) / step + 7).astype(int), bool)
    for solid, points in zip(solids_of(design), samples, strict=True):
        bounds = ((np.array([points.min(0), points.max(0)]) - low) / step).astype(int) + np.array([[-2], [4]])
        region = tuple(map(slice, *bounds))
        grid = np.moveaxis(np.mgrid[region], 0, -1)
        voxels[region] |= solid.contains(low + step * grid.reshape(-1, 3)).reshape(grid.shape[:3])
    # Without smoothing, the staircase in a sharp crevice makes pinholes of its own.
    return ndimage.gaussian_filter(voxels.astype("f4"), 0.8) > 0.35


@pytest.mark.parametrize("name", CATALOGUE)
def test_the_stated_genus_is_that_of_the_voxelised_solid(name):
    for seed in range(3):
        rng = np.random.default_rng(seed)
        design = CATALOGUE[name][0](rng)
        voxels = voxelise(design, rng)
        assert ndimage.label(voxels)[1] == 1
        assert 1 - euler_characteristic(voxels) == design.genus


@pytest.mark.parametrize(
    ("solid", "area", "volume"),
    [
        (box((1, 2, 3), (1, 2, 3)), 22, 6),
        (rod((0, 0, 0), (0, 0, 4), 3, 1e-9), 24 * np.pi, 12 * np.pi),
        (ring(Y, 2, 0.5, sides=200), 4 * np.pi**2, np.pi**2),
    ],
)
def test_samples_are_uniform_with_outward_normals(solid, area, volume):
    points, normals = solid.sample(100_000, np.random.default_rng(0))
    assert solid.areas.sum() == pytest.approx(area, rel=1e-3)
    # The divergence theorem.
    assert area * (points * normals).sum(1).mean() / 3 == pytest.approx(volume, rel=0.03)
    assert solid.contains(points - 1e-7 * normals).mean() > 0.999
    assert not solid.contains(points + 1e-7 * normals).any()


@pytest.mark.parametrize("source", ["shapes", "shapes/scanned"])
def test_the_set_is_normalised_labelled_and_without_repeats(source):
    data = pc.load(source, points=64)
    for split in (data.train, data.test):
        assert split.points.mean(1).abs().max() < 1e-6
        assert torch.allclose(split.points.norm(dim=2).amax(1), torch.tensor(1.0))
        assert torch.allclose(split.normals.norm(dim=2), torch.tensor(1.0))
        assert (split.parts < 0).any() == (source != "shapes")
        for label, name in enumerate(data.class_names):
            parts = split.parts[split.labels == label].unique().tolist()
            assert {pc.data.PART_NAMES[part].split("/")[0] for part in parts if part >= 0} == {name}
    everything = torch.cat([data.train.points, data.test.points])
    assert len(everything.unique(dim=0)) == len(everything)


def test_the_seed_changes_only_the_training_shapes():
    first, again, other = (pc.load("shapes", points=16, seed=seed) for seed in (0, 0, 1))
    assert first.fingerprint() == again.fingerprint() != other.fingerprint()
    assert torch.equal(first.test.points, other.test.points)
