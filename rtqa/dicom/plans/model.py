"""A plan and its beams. None means that the file is silent."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from rtqa.arrays import Floats
from rtqa.dicom.plans.control_points import ControlPoints
from rtqa.dicom.plans.mlc import mlc_model
from rtqa.dicom.plans.technique import Technique, technique
from rtqa.errors import InputError
from rtqa.geometry.machine import BeamFrame

Purpose = Literal["treatment", "setup", "imaging"]
Point = tuple[float, float, float]


@dataclass(frozen=True, kw_only=True)
class Prescription:
    """A dose reference of type TARGET that states a dose for the whole course."""

    number: int
    dose_gy: float
    description: str = ""
    roi_number: int | None = None
    point_xyz_mm: Point | None = None


@dataclass(frozen=True, kw_only=True)
class FractionGroup:
    number: int
    fractions: int | None


@dataclass(frozen=True, kw_only=True)
class Delivery:
    """What a beam gives in each fraction of one group."""

    group: FractionGroup
    mu: float | None
    dose_gy: float | None = None  # the planning system's figure
    dose_point_xyz_mm: Point | None = None


@dataclass(frozen=True, kw_only=True)
class Bolus:
    roi_number: int | None  # in the plan's structure set
    name: str = ""


@dataclass(frozen=True, kw_only=True, eq=False)
class Beam:
    """A supported treatment beam has its points, energy, SAD, isocentre, position and MU."""

    number: int
    name: str = ""
    purpose: Purpose = "treatment"
    machine_name: str = ""
    radiation: str | None = "photon"
    energy_mv: float | None  # MeV for electrons and ions
    fluence_mode: str | None  # STANDARD, FFF, or the maker's name for another mode
    sad_mm: float | None
    isocentre_xyz_mm: Point | None  # in patient coordinates
    patient_position: str | None  # HFS, FFP, HFDL and so on
    eccentric_deg: float = 0.0
    pitch_deg: float = 0.0
    roll_deg: float = 0.0
    points: ControlPoints | None  # None if unreadable, or not those of a linac with jaws or leaves
    deliveries: tuple[Delivery, ...]
    boluses: tuple[Bolus, ...] = ()
    problems: tuple[str, ...] = ()  # sentences: why the beam cannot be calculated
    notes: tuple[str, ...] = ()  # sentences: what else a physicist should know

    @property
    def supported(self) -> bool:
        """Setup and imaging beams are never calculated, and so never stand in the way."""
        return not self.problems

    @property
    def reason(self) -> str | None:
        return " ".join(self.problems) or None

    @property
    def mu(self) -> float | None:
        """Per fraction, in the first fraction group that has this beam."""
        return self.deliveries[0].mu if self.deliveries else None

    @property
    def course_mu(self) -> float | None:
        """Over every fraction of every group, or None if any of those figures is missing."""
        total = 0.0
        for each in self.deliveries:
            if each.mu is None or each.group.fractions is None:
                return None
            total += each.mu * each.group.fractions
        return total if self.deliveries else None

    @property
    def segment_mu(self) -> Floats:
        """The MU between each control point and the next, in one fraction."""
        if self.points is None or self.mu is None:
            raise InputError(f"Beam {self.number} has no MU to divide among control points.")
        return np.diff(self.points.weight) * self.mu

    @property
    def fff(self) -> bool | None:
        """By the fluence mode's tag alone. None if there is none, or it names another mode."""
        return {"STANDARD": False, "FFF": True}.get(self.fluence_mode or "")

    @property
    def energy_label(self) -> str | None:
        if not self.energy_mv:
            return None
        if self.radiation != "photon":
            return f"{self.energy_mv:g} MeV" if self.radiation else f"{self.energy_mv:g}"
        mode = "MV" if self.fluence_mode in (None, "STANDARD") else self.fluence_mode
        return f"{self.energy_mv:g} {mode}"

    @property
    def mlc(self) -> str | None:
        return mlc_model(self.points.layers) if self.points else None

    @property
    def technique(self) -> Technique | None:
        points = self.points
        if not points or np.isnan(points.weight + points.gantry_deg).any():
            return None
        return technique(points)

    def frame(self, index: float) -> BeamFrame:
        """Where the collimator is relative to the patient, at a control point or between two."""
        if self.points and self.isocentre_xyz_mm and self.sad_mm and self.patient_position:
            now = self.points.at([index])
            angles_deg = np.concatenate([now.gantry_deg, now.collimator_deg, now.couch_deg])
            if np.isfinite(angles_deg).all():
                gantry_deg, collimator_deg, couch_deg = angles_deg.tolist()
                return BeamFrame(
                    isocentre_xyz_mm=self.isocentre_xyz_mm,
                    patient_position=self.patient_position,
                    sad_mm=self.sad_mm,
                    gantry_deg=gantry_deg,
                    collimator_deg=collimator_deg,
                    couch_deg=couch_deg,
                    eccentric_deg=self.eccentric_deg,
                    pitch_deg=self.pitch_deg,
                    roll_deg=self.roll_deg,
                )
        raise InputError(
            f"Beam {self.number} cannot be placed on the patient: the plan lacks its angles, "
            "isocentre, source distance or patient position."
        )


@dataclass(frozen=True, kw_only=True, eq=False)
class Plan:
    label: str
    beams: tuple[Beam, ...]  # in the file's order
    fraction_groups: tuple[FractionGroup, ...]
    prescriptions: tuple[Prescription, ...] = ()
    name: str = ""
    description: str = ""
    approval: str | None = None  # APPROVED, UNAPPROVED or REJECTED
    planning_system: str = ""
    uid: str | None = None
    structure_set_uid: str | None = None
    frame_of_reference_uid: str | None = None
    problems: tuple[str, ...] = ()  # of the plan as a whole; each beam has its own
    notes: tuple[str, ...] = ()

    @property
    def treatment_beams(self) -> tuple[Beam, ...]:
        return tuple(beam for beam in self.beams if beam.purpose == "treatment")

    @property
    def supported(self) -> bool:
        return self.reason is None

    @property
    def reason(self) -> str | None:
        """Why the plan cannot be calculated, saying each cause once."""
        beams_by_problem: dict[str, list[str]] = {}
        for beam in self.beams:
            for problem in beam.problems:
                if problem not in self.problems:
                    beams_by_problem.setdefault(problem, []).append(str(beam.number))
        of_beams = (
            f"Beam{'s' * (len(numbers) > 1)} {', '.join(numbers)}: {problem}"
            for problem, numbers in beams_by_problem.items()
        )
        return " ".join([*self.problems, *of_beams]) or None

    def beam(self, number: int) -> Beam:
        for beam in self.beams:
            if beam.number == number:
                return beam
        raise InputError(f"The plan has no beam {number}.")
