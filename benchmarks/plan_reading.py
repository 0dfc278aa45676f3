"""How fast RT Plans are read: beside PyMedPhys, and at ten times the size.

Run `python benchmarks/plan_reading.py`. It needs the public plans and PyMedPhys.
"""

import io
import sys
import time
from collections.abc import Callable
from functools import partial

import numpy as np
import pydicom
from pymedphys import Delivery
from reference_data import reference_data
from scan_reading import peak_mb

from rtqa.dicom.files import read_dataset
from rtqa.dicom.plans import Plan, read_plan, write_plan
from rtqa.dicom.plans.demo import arc_plan
from rtqa.dicom.writing import Patient, to_bytes

REPEATS = 3
REQUIRED_SPEED_UP = 2.0
LARGE_PLANS = (
    "cases/brain-raystation-vmat/plan.dcm",
    "cases/lung-pinnacle-vmat/plan.dcm",
    "plans/eclipse-hn-vmat-3arcs.dcm",
    "plans/eclipse-hn-vmat-4arcs.dcm",
    "plans/eclipse-lung-sliding-window.dcm",
    "plans/eclipse-srs-noncoplanar.dcm",
    "plans/pinnacle-edge-vmat.dcm",
)


def ours(content: bytes) -> Plan:
    return read_plan(read_dataset("plan.dcm", content))


def theirs(content: bytes) -> Delivery:
    return Delivery.from_dicom(pydicom.dcmread(io.BytesIO(content), force=True))


def cpu_ms(job: Callable[[], object]) -> float:
    times_ms = []
    for _ in range(REPEATS):
        start = time.process_time()
        job()
        times_ms.append(1000 * (time.process_time() - start))
    return min(times_ms)


def as_pymedphys_needs(content: bytes) -> bytes:
    """PyMedPhys refuses X jaws and setup beams, so both readers get a copy without them."""
    plan = pydicom.dcmread(io.BytesIO(content), force=True)
    plan.BeamSequence = [b for b in plan.BeamSequence if b.TreatmentDeliveryType == "TREATMENT"]
    kept = {beam.BeamNumber for beam in plan.BeamSequence}
    for group in plan.FractionGroupSequence:
        listed = group.ReferencedBeamSequence
        group.ReferencedBeamSequence = [b for b in listed if b.ReferencedBeamNumber in kept]
    for beam in plan.BeamSequence:
        first = beam.ControlPointSequence[0].BeamLimitingDevicePositionSequence
        y_jaws = [each for each in first if each.RTBeamLimitingDeviceType == "ASYMY"]
        moved = [point.BeamLimitingDevicePositionSequence for point in beam.ControlPointSequence]
        for devices in (beam.BeamLimitingDeviceSequence, *moved):
            by_type = {each.RTBeamLimitingDeviceType: each for each in (*y_jaws, *devices)}
            devices[:] = [by_type["ASYMY"], by_type["MLCX"]]  # it needs Y jaws at every point
    file = io.BytesIO()
    plan.save_as(file)
    return file.getvalue()


def require_agreement(content: bytes) -> None:
    """PyMedPhys joins the fraction group's beams, and counts leaves and banks as Elekta does."""
    plan, delivery = ours(content), theirs(content)
    listed = read_dataset("plan.dcm", content).FractionGroupSequence[0].ReferencedBeamSequence
    beams = [plan.beam(each.ReferencedBeamNumber) for each in listed]
    points = [beam.points for beam in beams if beam.points]
    leaves_mm = np.concatenate([each.layers[0].positions_mm for each in points])
    their_leaves_mm = np.array(delivery.mlc)[:, ::-1, ::-1].transpose(0, 2, 1) * [[-1], [1]]
    turn_deg = np.concatenate([each.gantry_deg for each in points]) - delivery.gantry
    mu = np.cumsum(np.concatenate([[0, *beam.segment_mu] for beam in beams]))
    np.testing.assert_allclose(leaves_mm, their_leaves_mm, atol=1e-9)
    np.testing.assert_allclose((turn_deg + 180) % 360, 180, atol=1e-9)
    np.testing.assert_allclose(mu, delivery.monitor_units, atol=1e-6)


def main() -> int:
    print(f"{'CPU ms':<42}{'rtqa':>8}{'PyMedPhys':>11}{'times':>7}{'rtqa, original':>16}")
    speed_ups = []
    for name in LARGE_PLANS:
        original = (reference_data() / name).read_bytes()
        content = as_pymedphys_needs(original)
        require_agreement(content)
        ours_ms, theirs_ms = cpu_ms(partial(ours, content)), cpu_ms(partial(theirs, content))
        speed_ups.append(theirs_ms / ours_ms)
        print(
            f"{name:<42}{ours_ms:>8.0f}{theirs_ms:>11.0f}{speed_ups[-1]:>7.1f}"
            f"{cpu_ms(partial(ours, original)):>16.0f}"
        )
    jobs = [
        partial(ours, to_bytes(write_plan(arc_plan(control_points=count), Patient.synthetic())))
        for count in (180, 1800)
    ]
    (one_ms, ten_ms), (one_mb, ten_mb) = map(cpu_ms, jobs), map(peak_mb, jobs)
    print(f"Two synthetic arcs of 180 points: {one_ms:.0f} ms, {one_mb:.1f} MB")
    print(f"Two synthetic arcs of 1800 points: {ten_ms:.0f} ms, {ten_mb:.1f} MB")
    return 0 if min(speed_ups) >= REQUIRED_SPEED_UP else 1


if __name__ == "__main__":
    sys.exit(main())
