"""What a prediction's report says."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from statistics import mean

import numpy as np

from apps.beamdata.wording import counted
from apps.reports.charts import Chart, Panel, Series
from apps.reports.document import Cell, Column, Document, Section, Table
from apps.scanlibrary.predicting.agreement import Agreement
from apps.scanlibrary.wording import field_in_cm, listed
from rtqa.scans.curves import process
from rtqa.scans.parameters import LABELS, parameters
from rtqa.scans.predict import PredictedCurve, Prediction
from rtqa.scans.records import prediction_record

Agreements = Mapping[PredictedCurve, Agreement]

_NOT_MEASURED = (
    "These curves are predicted, not measured. They show what to expect in the tank, and do not "
    "replace commissioning measurements."
)
_PARAMETERS = {  # by kind of scan, each with its decimals
    "pdd": {"dmax_mm": 1, "pdd10_pct": 1, "pdd20_pct": 1, "pdd20_10": 3},
    "profile": {"width_mm": 1, "penumbra_mm": 1, "flatness_pct": 1, "unflatness": 3},
}
_SCORES = {
    "core_re_pct": Column("Mean |%RE|", 2),
    "gamma_1_above_10_pct": Column("Gamma 1%/1 mm (%)", 1),
    "covered_pct": Column("Inside the band (%)", 1),
}


def prediction_document(
    prediction: Prediction,
    *,
    energy: str,
    agreements: Agreements,
    trained_on: str,
    facts: Mapping[str, str],
) -> Document:
    curves = prediction.curves
    by_field = defaultdict(list)
    for curve in curves:
        by_field[curve.scan.geometry_mm[0]].append(curve)
    ssd_mm = curves[0].scan.geometry_mm[1]
    depths = listed(
        (f"{c.scan.depth_mm:g}" for c in curves if c.scan.depth_mm is not None), most=30
    )
    results = prediction_record(prediction)
    for curve, record in zip(curves, results["curves"], strict=True):
        found = agreements.get(curve)
        record["agreement"] = found and found.scores | {"caveat": found.caveat or None}
    return Document(
        title=f"Predicted scans, {energy}",
        verdict=None,
        summary=_summary(prediction, len(by_field), ssd_mm, agreements),
        notices=list(_notices(prediction, trained_on)),
        facts={
            **facts,
            "Fields": ", ".join(map(field_in_cm, by_field)),
            "SSD": f"{ssd_mm:g} mm",
            "Profile depths": f"{depths} mm" if depths else "No profile was predicted",
            "Scale": "A depth dose is 100 at its maximum, and a profile 100 on the axis. Measured "
            "curves are centred, and scaled to agree at 100 mm depth or on the axis.",
        },
        sections=[
            *(_field_section(field_mm, own, agreements) for field_mm, own in by_field.items()),
            *([_agreement_section(agreements)] if agreements else []),
            _inputs_section(prediction),
        ],
        results=results,
    )


def _summary(prediction: Prediction, fields: int, ssd_mm: float, agreements: Agreements) -> str:
    summary = (
        f"{counted(len(prediction.curves), 'curve')} for {counted(fields, 'field')} at SSD "
        f"{ssd_mm:g} mm, predicted from {counted(len(prediction.inputs), 'measured scan')}."
    )
    if fair := [each.scores for each in agreements.values() if not each.caveat]:
        summary += (
            f" The set has a measurement to compare with {len(fair)} of them: on average "
            f"{mean(each['covered_pct'] for each in fair):.0f}% of its points lie in the 95% band."
        )
    return summary


def _notices(prediction: Prediction, trained_on: str) -> Iterator[str]:
    yield _NOT_MEASURED
    # The report's facts say what the model was trained on.
    notes = dict.fromkeys(note for curve in prediction.curves for note in curve.scan.notes)
    yield from (note for note in notes if trained_on not in note)
    if doubtful := [c.scan.geometry_mm[0] for c in prediction.curves if not c.validated]:
        yield (
            f"Not validated: {len(doubtful)} of the {len(prediction.curves)} curves, "
            f"in {listed(map(field_in_cm, doubtful))}."
        )
    if prediction.left_out:
        yield f"Left out of the inputs: {counted(len(prediction.left_out), 'scan')}, listed below."


def _field_section(
    field_mm: tuple[float, float], curves: Sequence[PredictedCurve], agreements: Agreements
) -> Section:
    by_axis, by_kind = defaultdict(list), defaultdict(list)
    for curve in curves:
        by_axis[curve.scan.axis].append(curve)
        by_kind[curve.scan.kind].append(curve)
    doubtful = [curve.scan.label for curve in curves if not curve.validated]
    summary = ""
    if doubtful:
        which = "any of these curves" if len(doubtful) == len(curves) else listed(doubtful)
        summary = f"The model is not validated for {which}."
    return Section(
        title=field_in_cm(field_mm),
        summary=summary,
        charts=[_chart(own, agreements) for own in by_axis.values()],
        tables=[_parameters(str(kind), own, agreements) for kind, own in by_kind.items()],
    )


def _chart(curves: Sequence[PredictedCurve], agreements: Agreements) -> Chart:
    """All of one field's curves along one axis. The lower panel magnifies the band."""
    doses, differences = [], []
    several = len(curves) > 1
    for place, curve in enumerate(curves):
        scan, found = curve.scan, agreements.get(curve)
        at = f" at {scan.depth_mm:g} mm" if several else ""
        doses.append(
            Series(
                name=f"Predicted{at}",
                x=scan.position_mm,
                y=scan.dose,
                low=curve.low_pct,
                high=curve.high_pct,
                style="dashed",
                colour=place,
            )
        )
        if found:
            position_mm, colour = found.measured.position_mm, place if several else 1
            doses.append(
                Series(name=f"Measured{at}", x=position_mm, y=found.measured_pct, colour=colour)
            )
        if found or not several:
            differences.append(_difference(curve, found, at, place))
    first = curves[0].scan
    title = first.label.partition(" at ")[0] if several else first.label
    return Chart(
        title=f"{title}, with the 95% band",
        x_label="Depth (mm)" if first.kind == "pdd" else "Position (mm)",
        main=Panel(y_label="Dose (%)", series=doses),
        lower=Panel(y_label="Difference (%)", series=differences) if differences else None,
    )


def _difference(curve: PredictedCurve, found: Agreement | None, at: str, colour: int) -> Series:
    """The band, and any measurement, less the prediction."""
    scan = curve.scan
    position_mm = found.measured.position_mm if found else scan.position_mm
    expected_pct, low_pct, high_pct = (
        np.interp(position_mm, scan.position_mm, dose_pct, left=np.nan, right=np.nan)
        for dose_pct in (scan.dose, curve.low_pct, curve.high_pct)
    )
    return Series(
        name=f"Measured − predicted{at}" if found else "Band, magnified",
        x=position_mm,
        y=(found.measured_pct if found else expected_pct) - expected_pct,
        low=low_pct - expected_pct,
        high=high_pct - expected_pct,
        colour=colour,
    )


def _parameters(kind: str, curves: Sequence[PredictedCurve], agreements: Agreements) -> Table:
    rows: list[tuple[list[Cell], dict[str, float]]] = []
    for curve in curves:
        source = "Predicted" if curve.validated else "Predicted, not validated"
        rows.append(([curve.scan.label, source], parameters(process(curve.scan))))
        if found := agreements.get(curve):
            rows.append(([curve.scan.label, "Measured"], parameters(found.measured)))
    shown = [name for name in _PARAMETERS[kind] if any(name in values for _, values in rows)]
    return Table(
        columns=["Curve", "Source", *(Column(LABELS[n], _PARAMETERS[kind][n]) for n in shown)],
        rows=[[*names, *map(values.get, shown)] for names, values in rows],
    )


def _agreement_section(agreements: Agreements) -> Section:
    return Section(
        title="Agreement with the measured scans",
        text=[
            "A scan is not an input to the prediction of its own set-up, unless noted. Mean |%RE| "
            "is the relative error beyond 20 mm depth or in the central 80%. Gamma is local, "
            "above 10% of the maximum. These figures are not a verdict: the set's check gives that."
        ],
        tables=[
            Table(
                columns=["Curve", *_SCORES.values(), "Note"],
                rows=[
                    [curve.scan.label, *map(found.scores.get, _SCORES), found.caveat]
                    for curve, found in agreements.items()
                ],
            )
        ],
    )


def _inputs_section(prediction: Prediction) -> Section:
    inputs = [(check.curve.scan, check) for check in prediction.inputs]
    used = Table(
        title="Used",
        columns=["Scan", Column("SSD (mm)", 0), "File", "Verdict"],
        rows=[[scan.label, scan.ssd_mm, scan.file, check.verdict] for scan, check in inputs],
    )
    doubted = Table(
        title="Used, though they did not pass",
        columns=["Scan", "Finding"],
        rows=[[s.label, why] for s, c in inputs if (why := c.likely_cause or c.reason)],
    )
    left_out = Table(
        title="Left out",
        columns=["Scan", "File", "Why"],
        rows=[[scan.label, scan.file, why] for scan, why in prediction.left_out],
    )
    return Section(
        title="Inputs",
        summary=f"{len(prediction.inputs)} used, {len(prediction.left_out)} left out.",
        text=["Each scan is checked first, so that a fault in it is not passed on."],
        tables=[left_out, doubted, used],
    )
