"""The job that predicts a case's anchor plans."""

from contextlib import ExitStack
from dataclasses import asdict, replace
from typing import Any

from apps.audit.services import record
from apps.doseprediction import doses, reviewing, selectors
from apps.doseprediction.models import Plan, Prediction
from apps.doseprediction.prepared import predicted_figures, predictor_of
from apps.doseprediction.suggesting import Drawn
from apps.dosetraining.selectors import was_trained_on
from apps.jobs.runner import Run
from apps.patients.evaluation import goals_of, role_matches
from apps.patients.models import Case, Protocol
from apps.patients.services.locking import lock_cases
from apps.patients.storage import storable_json
from apps.viewer import folders
from rtqa import __version__
from rtqa.analysis.roles.assignment import propose_roles
from rtqa.errors import InputError
from rtqa.networks.dose.export import priorities_text
from rtqa.networks.dose.prediction import CasePredictor
from rtqa.networks.dose.scope import BeyondRange

DELETED = "The case has been deleted."


def predict_and_store(
    run: Run, *, case_id: int, anatomy_key: str, version_id: int, options: dict[str, Any]
) -> None:
    if not (case := Case.objects.filter(pk=case_id).first()):
        raise InputError(DELETED)
    prediction = Prediction(
        case=case,
        case_version=case.version,
        anatomy_key=anatomy_key,
        version_id=version_id,
        options=options,
        software_version=__version__,
        created_by=run.user,
    )
    selectors.require_usable(case, prediction.version, anatomy_key)
    case.summary()  # refuses a case that is being analysed again
    run.progress(0.2, "Reading the anatomy")
    with ExitStack() as files:
        anchors, store_review = list[Plan](), None
        try:
            predictor = predictor_of(prediction)
        except InputError as error:  # it names structures, so it stays out of the job's row
            prediction.refusal = storable_json(str(error))
            prediction.outside_range = isinstance(error, BeyondRange)
        else:
            prediction.folder = files.enter_context(folders.fresh(case.pk))
            _describe(prediction, predictor)
            anchors = _anchors(run, prediction, predictor)
            if case.has("dose"):
                run.progress(0.9, "Comparing the case's plan")
                store_review = files.enter_context(reviewing.compared(prediction, anchors[0]))
        with run.finishing():
            lock_cases()
            if not Case.objects.filter(pk=case_id).exists():
                raise InputError(DELETED)
            if store_review:
                store_review()
            prediction.save()
            Plan.objects.bulk_create(anchors)
            record(
                user=run.user,
                action="prediction.refused" if prediction.refusal else "prediction.created",
                subject=prediction,
                case=case.pk,
                model=str(prediction.version),
                beyond_range=options["beyond_range"],
            )
            run.set_result(url=prediction.get_absolute_url(), prediction=prediction.pk)


def _describe(prediction: Prediction, predictor: CasePredictor) -> None:
    case, basis = prediction.case, predictor.basis
    numbers = {role: each.number for role, each in predictor.roles.items()}
    warnings, notes = [*case.outline["links"], *basis.warnings], list(basis.notes)
    if was_trained_on(prediction.version, case):
        warnings.append(reviewing.IN_TRAINING)
    if protocol := Protocol.objects.filter(pk=prediction.options["protocol"]).first():
        prediction.protocol = {
            "name": str(protocol),
            "protocol": goals_of(protocol).to_dict(),
            "structures": _protocol_structures(case, protocol, numbers),
        }
        if protocol.fractions and not basis.fractions:
            warnings.append(f"{protocol} is for {protocol.fractions} fractions; none are given.")
    drawn = {each["number"]: each for each in case.summary()["structures"]}
    judged = prediction.protocol["structures"].values() if prediction.protocol else ()
    others = [number for number in dict.fromkeys(judged) if number not in numbers.values()]
    if others:
        names = ", ".join(drawn[number]["name"] for number in others)
        notes.append(f"The model does not see {names}, which only the protocol's goals name.")
    prediction.structures = [
        {"role": role}
        | {key: drawn[number][key] for key in ("number", "name", "colour", "volume_cc")}
        for role, number in [*numbers.items(), *(("", number) for number in others)]
    ]
    notes = [note for note in notes if note not in warnings]
    prediction.stated = storable_json(asdict(replace(basis, warnings=warnings, notes=notes)))
    prediction.axes_mm = [axis.tolist() for axis in reversed(predictor.grid.axes_zyx_mm)]


def _protocol_structures(case: Case, protocol: Protocol, chosen: dict[str, int]) -> dict[str, int]:
    """Those confirmed for the protocol, or else those chosen for the model's role of that name."""
    matches = role_matches(case, protocol)
    same = propose_roles([Drawn(role) for role in matches], (), list(chosen))
    numbers = {each.sure.name: chosen[role] for role, each in same.items() if each.sure}
    numbers = {role: number for role, number in numbers.items() if role not in case.roles}
    return numbers | {
        role: each.confirmed.number for role, each in matches.items() if each.confirmed
    }


def _anchors(run: Run, prediction: Prediction, predictor: CasePredictor) -> list[Plan]:
    sets, anchors = predictor.scope.priority_sets(), list[Plan]()
    for predicted in predictor.plans(sets):
        step = f"Predicting plan {len(anchors) + 1} of {len(sets)}"
        run.progress(0.5 + 0.4 * len(anchors) / len(sets), step)
        anchor = Plan(
            prediction=prediction,
            key=priorities_text(predicted.priorities),
            priorities=predicted.priorities,
            is_anchor=True,
            figures=predicted_figures(prediction, predicted),
            **doses.write(prediction.folder, predicted.dose),
        )
        anchors.append(anchor)
    return anchors
