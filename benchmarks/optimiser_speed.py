"""The optimiser on synthetic patients: plan quality and time, and a race with PyDoseRT.

`python benchmarks/optimiser_speed.py cohort FOLDER` summarises a folder from `rtqa cohort`.

`python benchmarks/optimiser_speed.py race [--minutes 10]` gives PyDoseRT that long, with Adam, and
sets rtqa's finished plan beside its best objective. Both have every core, the same patient, the
same starting arcs and the same objective at the same points, each on its own dose. PyDoseRT has
a small FFT kernel and no machine limits, and pays no cost for MU or motion.
"""

import argparse
from dataclasses import replace
from pathlib import Path
from time import perf_counter

import numpy as np

from rtqa.dose.demo import demo_model
from rtqa.planning.anatomy import Anatomy
from rtqa.planning.objective import Objective
from rtqa.planning.optimiser import Optimiser
from rtqa.planning.protocols import PROTOCOLS, VOXEL_MM, Priorities

PROTOCOL = PROTOCOLS["prostate-70"]
_PAIRS = 32  # of 5 mm, about the axis


def summarise(folder: Path) -> None:
    files = [np.load(path) for path in sorted(folder.glob("pelvis*.npz"))]
    traded, seconds = (np.array([f[key] for f in files]) for key in ("objectives_pct", "seconds"))
    balanced = {
        "D2 - D98 (%)": traded[:, 0, 0],
        "Bladder D25 (%)": traded[:, 0, 1],
        "Rectum D25 (%)": traded[:, 0, 2],
        "MU": [f["segment_mu"][0].sum() for f in files],
        "Maximum (%)": [f["dose_steps"][0].max() / 100 for f in files],
    }
    spans = dict(zip(list(balanced)[:3], np.ptp(traded, axis=1).T, strict=True))
    times = {"First plan (s)": seconds[:, 0], "Each further plan (s)": seconds[:, 1:].mean(axis=1)}
    print(f"{len(files)} synthetic patients: least, median, most")
    for title, rows in (
        ("Balanced", balanced),
        ("Range over priorities", spans),
        ("Worker", times),
    ):
        for name, values in rows.items():
            print(f"{title:24}{name:24}", np.percentile(values, (0, 50, 100)).round(1))


def peer_history(optimiser: Optimiser, minutes: float) -> list[tuple[float, float]]:
    import torch
    from pydosert import BeamSequence, DoseEngine, MachineConfig
    from torch.nn.functional import grid_sample

    beams, samples = optimiser.prepared.beams, optimiser.problem.samples
    objective = Objective(PROTOCOL, Priorities(), samples)
    # It turns the grid about the isocentre, so that goes in the middle of a square one.
    density, centre_mm = optimiser.prepared.medium(beams[0]).density, beams[0].isocentre_xyz_mm
    reach_mm = np.abs(samples.xyz_mm - centre_mm).max(axis=0) + 10
    reach_mm[:2] = np.linalg.norm((samples.xyz_mm - centre_mm)[:, :2], axis=1).max() + 10
    halves = np.ceil(reach_mm / VOXEL_MM).astype(int)
    x_mm, y_mm, z_mm = (
        at + VOXEL_MM * (np.arange(-n, n) + 0.5) for at, n in zip(centre_mm, halves, strict=True)
    )
    grid = type(density.grid)(x_mm=x_mm, y_mm=y_mm, z_mm=z_mm)
    image = torch.from_numpy(np.nan_to_num(density.resampled(grid).values_zyx))[None]
    where = torch.tensor((samples.xyz_mm - centre_mm) / (VOXEL_MM * halves), dtype=torch.float32)

    points, on_cpu = [beam.points for beam in beams], {"device": "cpu", "dtype": torch.float32}
    arcs = BeamSequence.create(
        gantry_angles_deg=np.concatenate([p.gantry_deg % 360 for p in points]).tolist(),
        collimator_angles_deg=np.concatenate([p.collimator_deg for p in points]).tolist(),
        number_of_leaf_pairs=_PAIRS,
        field_size=(5 * _PAIRS, 5 * _PAIRS),
        iso_center=tuple((VOXEL_MM * halves[::-1]).tolist()),
        open_field_size=5.0 * _PAIRS,
        requires_grad=False,
        **on_cpu,
    )
    inner = slice(40 - _PAIRS // 2, 40 + _PAIRS // 2)
    ends_mm = np.concatenate([p.layers[0].positions_mm[..., inner] for p in points])
    leaves = torch.tensor(ends_mm.swapaxes(1, 2), dtype=torch.float32, requires_grad=True)
    log_mu = torch.zeros(len(leaves), requires_grad=True)
    machine = MachineConfig(tpr_20_10=0.68, number_of_leaf_pairs=_PAIRS, leaf_widths=[5.0] * _PAIRS)
    engine = DoseEngine(
        machine, 15, (VOXEL_MM,) * 3, grid.shape_zyx, arcs, conv_backend="fft", **on_cpu
    )
    adam = torch.optim.Adam([{"params": [leaves], "lr": 1.0}, {"params": [log_mu], "lr": 0.03}])
    history, started = [], perf_counter()
    while perf_counter() - started < 60 * minutes:
        adam.zero_grad()
        arcs = replace(arcs, leaf_positions=leaves.sort(dim=-1).values, mus=log_mu.exp())
        dose = engine.compute_dose(arcs, density_image=image)
        at_samples = grid_sample(dose[None], where[None, None, None], align_corners=False).ravel()
        value, gradient = objective(at_samples.detach().double().numpy())
        history.append((perf_counter() - started, value))
        print(f"PyDoseRT {history[-1][0]:7.1f} s {value:8.1f}", flush=True)
        at_samples.backward(torch.from_numpy(gradient).float())
        adam.step()
    return history


def race(seed: int, minutes: float) -> None:
    anatomy = Anatomy.of_seed(seed)
    Optimiser(anatomy, demo_model(), PROTOCOL).optimise(Priorities())  # loads the kernels
    optimiser = Optimiser(anatomy, demo_model(), PROTOCOL)
    ours = optimiser.optimise(Priorities())
    seconds = ours.history[-1][0]
    print(f"rtqa: {ours.objective:.1f} on the engine's dose after {seconds:.1f} s", flush=True)
    peer_s, best = min(peer_history(optimiser, minutes), key=lambda each: each[1])
    print(f"PyDoseRT: {best:.1f} at best, after {peer_s:.0f} s")
    if ours.objective <= best:
        print(f"rtqa's finished plan is as good or better, {peer_s / seconds:.0f} times sooner")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=("cohort", "race"))
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--seed", type=int, default=100)
    arguments = parser.parse_args()
    if arguments.task == "cohort":
        summarise(arguments.folder)
    else:
        race(arguments.seed, arguments.minutes)
