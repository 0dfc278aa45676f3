"""Reading one beam."""

import re
from dataclasses import replace

import numpy as np
from pydicom import Dataset

from rtqa.arrays import Floats
from rtqa.dicom.plans.control_points import STILL
from rtqa.dicom.plans.elements import held
from rtqa.dicom.plans.faults import beam_faults
from rtqa.dicom.plans.findings import Findings
from rtqa.dicom.plans.model import Beam, Bolus, Delivery, Purpose
from rtqa.dicom.plans.motion import read_points
from rtqa.dicom.plans.unsupported import accessories, declined, special_machine
from rtqa.dicom.values import Unusable, integer, items, number, required_integer, text

_PURPOSES: dict[str, Purpose] = {
    "": "treatment",
    "TREATMENT": "treatment",
    "SETUP": "setup",
    "IMAGE_BEAM": "imaging",
    "OPEN_PORTFILM": "imaging",
    "TRMT_PORTFILM": "imaging",
}
_COBALT_MV = (1.1, 1.4)
MAX_CONTROL_POINTS = 10_000


def purpose_of(item: Dataset) -> Purpose:
    return _PURPOSES.get(text(item, "TreatmentDeliveryType"), "treatment")


def read_beam(plan: Dataset, item: Dataset, deliveries: tuple[Delivery, ...]) -> Beam:
    """A beam that cannot be calculated keeps all that could be read of it, and says why."""
    found = Findings()
    delivery_type = text(item, "TreatmentDeliveryType")
    if delivery_type not in _PURPOSES:
        found.problems.append(declined(f"Beams of delivery type {delivery_type}"))
    unit = text(item, "PrimaryDosimeterUnit")
    if unit not in ("MU", ""):
        found.problems.append(declined(f"Beams metered in {unit}, not MU,"))
        deliveries = tuple(replace(each, mu=None) for each in deliveries)
    beam = Beam(
        number=required_integer(item, "BeamNumber"),
        name=text(item, "BeamName"),
        purpose=purpose_of(item),
        machine_name=text(item, "TreatmentMachineName"),
        radiation=text(item, "RadiationType").lower() or None,
        energy_mv=None,
        fluence_mode=_fluence_mode(item, found),
        sad_mm=None,
        isocentre_xyz_mm=None,
        patient_position=None,
        points=None,
        deliveries=deliveries,
    )
    machine = special_machine(plan, item)
    try:
        # Other machines' control points are placeholders, or need private elements to mean much.
        if machine and not machine.endswith("MR-linac"):
            return replace(
                beam,
                patient_position=_patient_position(plan, item),
                problems=(declined(f"{machine} plans"),),
            )
        beam = replace(
            beam,
            sad_mm=number(item, "SourceAxisDistance"),
            patient_position=_patient_position(plan, item),
            boluses=_boluses(item),
        )
        points = [*items(item, "ControlPointSequence"), *items(item, "IonControlPointSequence")]
        found.problems += accessories(item, points)
        if not 0 < len(points) <= MAX_CONTROL_POINTS:
            raise Unusable(
                f"The beam has {len(points)} control points, not 2 to {MAX_CONTROL_POINTS}."
            )
        beam = _with_settings(beam, points, found)
        beam = replace(beam, points=read_points(item, points, found))
        found.problems += beam_faults(beam)
    except Unusable as error:
        cause = str(error)
        found.problems.append(cause[0].upper() + cause[1:])
    if machine:
        return replace(beam, problems=(declined(f"{machine} plans"),))
    return _judged(beam, item, found)


def _judged(beam: Beam, item: Dataset, found: Findings) -> Beam:
    if beam.purpose != "treatment":
        notes = [f"Its {beam.purpose} dose ({beam.mu:g} MU) is not calculated."] if beam.mu else []
        return replace(beam, notes=(*notes, *(found.problems if beam.points is None else ())))
    # A beam of the wrong kind is named as that, not faulted for lacking what a linac's has.
    if beam.radiation is None:
        found.problems.insert(0, "The type of radiation is not given.")
    elif beam.radiation != "photon":
        return replace(beam, problems=(declined(f"{beam.radiation.capitalize()} beams"),))
    elif _COBALT_MV[0] < (beam.energy_mv or 0) < _COBALT_MV[1]:
        return replace(beam, problems=(declined("Cobalt-60 beams"),))
    found.notes += _notes(beam, item)
    return replace(beam, problems=tuple(dict.fromkeys(found.problems)), notes=tuple(found.notes))


def _fluence_mode(item: Dataset, found: Findings) -> str | None:
    for each in items(item, "PrimaryFluenceModeSequence"):
        mode, name = text(each, "FluenceMode"), text(each, "FluenceModeID").upper()
        if mode != "NON_STANDARD":
            if "FFF" in name:
                found.problems.append(f"The fluence mode is named {name} but not NON_STANDARD.")
            return mode or None
        if not name:
            found.problems.append("The fluence mode is non-standard, and not named.")
        return "FFF" if "FFF" in name else name or mode
    return None


def _patient_position(plan: Dataset, item: Dataset) -> str | None:
    """That of the beam's setup or, if it names none, the one that all setups share."""
    wanted = integer(item, "ReferencedPatientSetupNumber")
    positions = {
        text(setup, "PatientPosition")
        for setup in items(plan, "PatientSetupSequence")
        if wanted in (None, integer(setup, "PatientSetupNumber"))
    }
    return (positions.pop() or None) if len(positions) == 1 else None


def _boluses(item: Dataset) -> tuple[Bolus, ...]:
    listed = tuple(
        Bolus(roi_number=integer(each, "ReferencedROINumber"), name=text(each, "BolusID"))
        for each in items(item, "ReferencedBolusSequence")
    )
    # A bolus that is only counted has no contours, but must not be forgotten.
    return listed or ((Bolus(roi_number=None),) if integer(item, "NumberOfBoli") else ())


def _with_settings(beam: Beam, points: list[Dataset], found: Findings) -> Beam:
    """Add what control points state, but which must not change while the beam is on."""

    def steady(keyword: str, what: str, count: int = 1, *, is_angle: bool = False) -> Floats | None:
        values = held(points, keyword, count)
        if np.isnan(values).all():
            return None
        change = values - values[~np.isnan(values[:, 0])][0]
        if (np.abs((change + 180) % 360 - 180 if is_angle else change) > STILL).any():
            found.problems.append(declined(f"Beams whose {what} changes"))
        return values[~np.isnan(values[:, 0])][0]

    def angle_deg(name: str, what: str) -> float:
        value = steady(f"{name}Angle", what, is_angle=True)
        return 0.0 if value is None else float(value[0])

    for axis in ("Vertical", "Longitudinal", "Lateral"):
        steady(f"TableTop{axis}Position", "couch position")
    if abs((angle_deg("GantryPitch", "gantry pitch") + 180) % 360 - 180) > STILL:
        found.problems.append(declined("Beams with gantry pitch"))
    energy = steady("NominalBeamEnergy", "energy")
    xyz = steady("IsocenterPosition", "isocentre", 3)
    return replace(
        beam,
        energy_mv=None if energy is None else float(energy[0]),
        isocentre_xyz_mm=None if xyz is None else (float(xyz[0]), float(xyz[1]), float(xyz[2])),
        eccentric_deg=angle_deg("TableTopEccentric", "eccentric couch angle"),
        pitch_deg=angle_deg("TableTopPitch", "couch pitch"),
        roll_deg=angle_deg("TableTopRoll", "couch roll"),
    )


def _notes(beam: Beam, item: Dataset) -> list[str]:
    notes = []
    names = {
        "machine's name": beam.machine_name,
        "beam's name": beam.name,
        "beam's description": text(item, "BeamDescription"),
    }
    hint = next((where for where, name in names.items() if re.search("(?i)fff", name)), None)
    if hint and not beam.fff:
        says = f"its tag says {beam.fluence_mode}" if beam.fluence_mode else "no tag says so"
        notes.append(f"The {hint} suggests FFF, but {says}. Confirm the fluence mode.")
    if not text(item, "PrimaryDosimeterUnit"):
        notes.append("The meterset has no unit: it is taken to be MU.")
    if len({each.mu for each in beam.deliveries}) > 1:
        notes.append("Its MU differ between fraction groups: the first group's are shown.")
    if beam.course_mu == 0:
        notes.append("It delivers no MU.")
    if beam.sad_mm and round(beam.sad_mm) != 1000:
        notes.append(f"Its source-axis distance is {beam.sad_mm:g} mm, not the usual 1000.")
    if points := beam.points:
        for layer in points.layers:
            jaws_mm = points.jaws_y_mm if layer.travel == "x" else points.jaws_x_mm
            low, high = layer.boundaries_mm[[0, -1]]
            if jaws_mm is not None and (jaws_mm.min() < low - 1 or jaws_mm.max() > high + 1):
                notes.append(
                    "The jaws open beyond the outermost leaves: that part is taken as shut."
                )
                break
    return notes
