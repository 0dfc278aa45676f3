"""A case admitted for calculation, with its patient built for each beam."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from rtqa.arrays import Mask
from rtqa.devices import device_name
from rtqa.dicom.plans import Beam
from rtqa.dose.calculation import admission, wording
from rtqa.dose.calculation.inputs import CaseParts, Models, Settings
from rtqa.dose.calculation.models import choose_models, model_caveats, model_notes
from rtqa.dose.engine import Engine
from rtqa.dose.medium import DoseTo, NotCalculable
from rtqa.dose.medium.findings import beams_named
from rtqa.dose.medium.grids import grid_around, medium_grid, require_size
from rtqa.dose.medium.painting import Medium, paint
from rtqa.dose.medium.regions import (
    boluses_of,
    bounds_mm,
    outer_contour,
    outer_contours,
    regions_of,
)
from rtqa.dose.medium.skin import FOUND_IN_CT, skin_of
from rtqa.dose.medium.survey import Survey
from rtqa.geometry.grid import Grid, Volume
from rtqa.geometry.masks import mask, occupancy
from rtqa.geometry.structures import Structure

_MOST_BOLUS_SETS = 12


@dataclass(frozen=True, eq=False)
class _Patient:
    medium: Medium
    engine: Engine
    scale_zyx: np.ndarray  # to the dose quantity asked for, and to zero outside


class Prepared:
    """Raises NotCalculable with the reason. Beams may then change their leaves and MU."""

    def __init__(
        self, case: CaseParts, given: Models, settings: Settings, grid: Grid | None
    ) -> None:
        notes = [*wording.settings_notes(settings), *case.notes]
        self.beams = beams = admission.delivering_beams(case.plan)
        self.models = models = choose_models(beams, given)
        ct = None if settings.water else admission.whole_ct(case)
        if ct and not (settings.outer_contour or outer_contours(case.structures)):
            body, caveats = skin_of(ct), [FOUND_IN_CT]
        else:
            body, caveats = outer_contour(case.structures, settings.outer_contour, notes), []
        self.body = body
        caveats += wording.medium_caveats(case, settings, body)
        if ct:
            admission.require_on_ct(body, ct)
            caveats += admission.position_caveats(beams, case.ct_position)
        admission.require_near(beams, body)
        by_boluses: dict[frozenset[Structure], list[Beam]] = defaultdict(list)
        for beam in beams:
            by_boluses[boluses_of(beam, case.structures)].append(beam)
        if len(by_boluses) > _MOST_BOLUS_SETS:
            raise NotCalculable(f"The beams use more than {_MOST_BOLUS_SETS} sets of bolus.")
        every_bolus = frozenset().union(*by_boluses)
        regions = regions_of(case.structures, body, every_bolus, settings.densities, water=not ct)
        self.grid = grid = grid or grid_around(bounds_mm(body, *every_bolus))
        require_size(np.prod(grid.shape_zyx, dtype=float), "The dose grid has")
        voxels = medium_grid(regions, grid)
        self.device = device_name(settings.device)
        self.facts = wording.facts(settings, body, voxels, grid)

        survey = Survey(beams, regions, ct, voxels)
        self._patients: dict[int, _Patient] = {}
        for boluses, group in by_boluses.items():
            present = [r for r in regions if r.role != "bolus" or r.structure in boluses]
            medium = paint(voxels, present, ct, settings.calibration)
            notes += wording.region_notes(medium, group, water=settings.water)
            for beam in group:
                survey.follow(beam, medium)
            factor = _factor(medium, grid, DoseTo.WATER if settings.water else settings.dose_to)
            engine = Engine(medium.density, grid, device=self.device)
            patient = _Patient(medium, engine, factor * _touched(grid, body, *boluses))
            self._patients |= {beam.number: patient for beam in group}
        if len(survey.missing) == len(beams):
            raise NotCalculable(
                f"No beam meets the patient, {body.name}. Check that the fields are open, "
                "and that the plan belongs to these structures."
            )
        if survey.missing:
            notes.append(f"The patient is not in the open field of {beams_named(survey.missing)}.")
        notes += wording.unused_bolus_notes(case.structures, regions)
        notes += [*model_notes(beams, models), *wording.plan_notes(case.plan.beams)]
        caveats += [*model_caveats(beams, models, synthetic=case.synthetic), *survey.caveats()]
        self.notes, self.caveats = tuple(dict.fromkeys([*notes, *case.plan.notes])), tuple(caveats)

    def medium(self, beam: Beam) -> Medium:
        return self._patients[beam.number].medium

    def gy_per_mu(self, beam: Beam) -> Volume:
        patient = self._patients[beam.number]
        dose = patient.engine.beam_dose(beam, self.models[beam.number])
        return Volume(self.grid, dose.values_zyx * patient.scale_zyx)


def _touched(grid: Grid, *structures: Structure) -> Mask:
    """Voxels that are partly inside keep their dose, so that it can be read up to the skin."""
    inside = occupancy if min(grid.shape_zyx) > 1 else mask
    return np.logical_or.reduce([inside(each, grid) > 1e-4 for each in structures])


def _factor(medium: Medium, grid: Grid, dose_to: DoseTo) -> np.ndarray:
    if dose_to == DoseTo.WATER:
        return np.ones((), np.float32)
    density = np.nan_to_num(medium.density.resampled(grid).values_zyx)
    return np.array([DoseTo(dose_to).factor(plane).astype(np.float32) for plane in density])
