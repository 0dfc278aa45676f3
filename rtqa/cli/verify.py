"""`rtqa verify`: the independent dose check, straight from files."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rtqa.cli import dose, dvh
from rtqa.cli.cases import CasePath, Linking, LinkingFrames, OneFraction, WhichPlan
from rtqa.cli.loose_files import read_json
from rtqa.cli.output import AsJson, print_json, print_table, tell
from rtqa.errors import InputError

if TYPE_CHECKING:
    from rtqa.dicom.cases import LoadedCase
    from rtqa.verification import DoseCheck, Goals

app = typer.Typer()


@app.command()
def verify(
    case: CasePath,
    beam_models: dose.BeamModels,
    water: dose.Water = False,
    ct_calibration: dose.CalibrationFile = None,
    densities: dose.Densities = None,
    outer_contour: dose.OuterContour = "",
    dose_to: dose.Quantity = "water",
    device: dose.WhichDevice = "cpu",
    dose_pct: Annotated[float | None, typer.Option(help="Gamma's dose criterion: 3.")] = None,
    distance_mm: Annotated[float | None, typer.Option(help="Its distance criterion: 2.")] = None,
    cutoff_pct: Annotated[float | None, typer.Option(help="Its cut-off: 10.")] = None,
    local: Annotated[bool, typer.Option("--local", help="Local gamma, and not global.")] = False,
    tolerances: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A JSON object of the limits to change.")
    ] = None,
    protocol: dvh.WhichProtocol = None,
    prescription_gy: dvh.PrescriptionGy = None,
    structures: dvh.Roles = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DOSE", help="Also write the calculated RT Dose.")
    ] = None,
    plan: WhichPlan = None,
    link: Linking = False,
    link_frames: LinkingFrames = False,
    one_fraction: OneFraction = False,
    as_json: AsJson = False,
) -> None:
    """Calculate a plan's dose afresh, and compare it with the planning system's."""
    from rtqa.analysis.verdicts import Verdict
    from rtqa.dicom.cases import read_case
    from rtqa.verification import DoseTolerances, check_record, verify_case

    started = perf_counter()
    if out:
        dose.require_own_dose(out)
    options: dict[str, Any] = {
        "gamma_dose_pct": dose_pct,
        "gamma_distance_mm": distance_mm,
        "gamma_cutoff_pct": cutoff_pct,
        "gamma_local": local or None,
    }
    limits = DoseTolerances.from_dict(read_json(tolerances) if tolerances else {})
    limits = replace(limits, **{name: v for name, v in options.items() if v is not None})
    settings = dose.load_settings(
        water=water,
        ct_calibration=ct_calibration,
        densities=densities,
        outer_contour=outer_contour,
        dose_to=dose_to,
        device=device,
    )
    models = dose.load_models(beam_models)
    loaded = read_case(
        case, plan=plan, link=link, link_frames=link_frames, holds_one_fraction=one_fraction
    )
    goals, advice = _goals(loaded, protocol, structures or [], prescription_gy)
    check = verify_case(
        loaded, models, settings, goals=goals, tolerances=limits, progress=dose.show_progress
    )
    check = replace(check, notes=(*check.notes, *loaded.case.notes, *advice))
    written = out if check.dose else None
    if written and check.dose:
        dose.write_result(written, loaded, check.dose)
    if as_json:
        print_json(check_record(check) | {"out": written and str(written)}, started=started)
    else:
        _print(check)
    raise typer.Exit(int(check.verdict == Verdict.FAIL))


def _goals(
    case: "LoadedCase", protocol: str | None, roles: Sequence[str], prescription_gy: float | None
) -> tuple["Goals | None", list[str]]:
    from rtqa.verification import Goals

    if protocol is None:
        if roles or prescription_gy is not None:
            raise InputError("--structures and --prescription-gy are for goals. Add --protocol.")
        return None, []
    if prescription_gy is not None and not 0 < prescription_gy <= 1000:
        raise InputError("--prescription-gy must be above 0 and at most 1000. 1 Gy is 100 cGy.")
    goals = dvh.load_protocol(protocol)
    drawn = case.structure_set.structures if case.has("structures") else ()
    mapped, advice = dvh.confirmed_roles(goals, [each for each in drawn if each.planes], roles)
    numbers = {role: each.number for role, each in mapped.items()}
    return Goals(protocol=goals, roles=numbers, prescription_gy=prescription_gy), advice


def _print(check: "DoseCheck") -> None:
    found, calculated = check.agreement, check.dose
    if not (found and calculated):
        tell(check.notes)
        print_table(("Verdict", "Reason"), [(check.verdict, check.summary)])
        return
    if calculated.water_notice:
        _list("Water-filled", [calculated.water_notice])
    print_table(
        ("Test", "Verdict", "Limits", "Result"),
        ((each.title, each.verdict, each.limits, each.sentence) for each in found.findings),
    )
    print_table(
        ("Structure", "Gamma pass (%)", "Mean (Gy)", "Change (%)", "D95% (Gy)", "Calculated", ""),
        (
            (
                each.structure.name,
                _figure(each.gamma.pass_pct, ".1f"),
                _figure(each.reference.mean_gy),
                _figure(each.mean_change_pct, "+z.1f"),
                *(_figure(dvh.dose_to_pct(95)) for dvh in (each.reference, each.calculated)),
                f"target: {each.verdict}" * each.is_target,
            )
            for each in found.structures
        ),
    )
    print_table(
        ("Beam", "Course MU", "Point dose (Gy)", "Calculated", "Change (%)", "Verdict"),
        (
            (
                f"{each.number} {each.name}",
                _figure(each.course_mu, ".1f"),
                _figure(each.reference_gy, ".3f"),
                _figure(each.calculated_gy, ".3f"),
                _figure(each.change_pct, "+z.1f"),
                each.reason or each.verdict,
            )
            for each in found.points
        ),
    )
    if found.goals:
        print_table(
            ("Role", "Goal", "Reference", "Calculated", ""),
            (
                (
                    each.reference.goal.role,
                    str(each.reference.goal),
                    *(f"{r.value_text} {r.verdict}" for r in (each.reference, each.calculated)),
                    "lost" if each.lost else each.reference.reason or "",
                )
                for each in found.goals
            ),
        )
    small = ("MU in apertures below the commissioned", f"{calculated.small_aperture_share:.0%}")
    print_table(("Calculation", ""), [*calculated.facts.items(), small])
    _list("Notes", check.notes)
    _list("Caveats", [each for each in check.caveats if each != calculated.water_notice])
    _list("Likely cause", filter(None, [check.likely_cause]))
    print(f"Comparison: {check.comparison}")
    print(f"Verdict: {check.verdict}")


def _list(heading: str, sentences: Iterable[str]) -> None:
    if rows := [(each,) for each in sentences]:
        print_table((heading,), rows)


def _figure(value: float | None, form: str = ".2f") -> str:
    return "–" if value is None else format(value, form)
