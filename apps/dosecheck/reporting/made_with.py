"""What went into a result, for its report's facts and for scripts."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

from django.utils import formats, timezone

from apps.beammodels.models import BeamModelVersion, CtCalibrationVersion
from apps.beammodels.selectors import approval_of
from apps.dosecheck.models import ToleranceSet
from apps.dosecheck.readiness import Readiness
from rtqa.dose.calculation import PlanDose


@dataclass(kw_only=True)
class MadeWith:
    ready: Readiness
    inputs: dict[str, Any]
    ct_calibration: CtCalibrationVersion | None = None
    tolerance_set: ToleranceSet | None = None

    @property
    def versions(self) -> list[BeamModelVersion]:
        return list(dict.fromkeys(each.version for each in self.ready.served.values()))

    def facts(self, dose: PlanDose) -> dict[str, str]:
        renamed = {"Patient": "Calculated in"}  # the report names the patient under that heading
        facts = {"Beam model": "\n".join(map(approved_in_words, self.versions))}
        facts |= {renamed.get(name, name): words for name, words in dose.facts.items()}
        if densities := dose.settings.densities.items():
            facts["Densities entered"] = "; ".join(f"{name}: {each:g}" for name, each in densities)
        if self.tolerance_set:
            facts["Tolerances"] = str(self.tolerance_set)
        return facts

    def departures(self) -> Iterator[str]:
        """Choices behind this run that could turn a verdict, so that no reader misses them."""
        yield from filter(None, (each.mapping.doubt for each in self.ready.served.values()))
        options, in_force = self.ready.options, self.ready.tolerances_in_force
        if self.tolerance_set and str(self.tolerance_set) != str(in_force):
            yield f"{self.tolerance_set} was chosen for this check, in place of {in_force}."
        if options.densities:
            yield "Densities were entered by hand for this run. They are listed with its inputs."
        if options.dose_to and self.ready.mapped_quantities != {options.dose_to}:
            yield "The dose quantity was chosen for this run, and is not the mapping's."

    def record(self, dose: PlanDose) -> dict[str, Any]:
        case = self.ready.case
        return {
            "case": case.pk,
            "options": asdict(self.ready.options),
            "settings": dose.settings.to_json(),
            "beam_models": [
                {"id": each.pk, "name": str(each), "sha256": each.checksum}
                for each in self.versions
            ],
            "files": [
                {"uid": uid, "sha256": checksum}
                for uid, checksum in case.files.values_list("uid", "checksum")
            ],
        }


def approved_in_words(version: BeamModelVersion) -> str:
    words = str(version) + ", provisional" * bool(version.provisional)
    if approval := approval_of(version):
        day = formats.date_format(timezone.localtime(approval.time))
        words += f", approved by {approval.user} on {day}"
    return f"{words} ({version.checksum[:12]})"
