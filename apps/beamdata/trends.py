"""Each set-up's parameters over the years, as its reports gave them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

from django.db.models import F

from apps.beamdata.models import ScanResult
from apps.beamdata.selectors import approved_rows
from apps.beamdata.tables import MAIN_PARAMETERS
from apps.beamdata.wording import natural_order
from apps.machines.models import Beam
from apps.reports.charts import Chart, Panel, Series
from rtqa.scans.parameters import LABELS

_LEAST_SPAN_STEPS = 20  # of a parameter's last decimal, so that noise does not look like a drift


@dataclass(frozen=True)
class Point:
    result: ScanResult
    is_baseline: bool


@dataclass(frozen=True)
class Trend:
    beam: Beam
    key: str
    setup: str
    points: Sequence[Point]  # the oldest first, and those without a date last

    @property
    def setup_within_beam(self) -> str:
        return self.setup.removeprefix(f"{self.beam.energy} ")

    @property
    def parameters(self) -> list[str]:
        found = {name for point in self.points for name in point.result.parameters}
        return [name for name in MAIN_PARAMETERS if name in found]

    def charts(self) -> list[Chart]:
        return list(filter(None, map(self._chart, self.parameters)))

    def _chart(self, name: str) -> Chart | None:
        known = [point for point in self.points if point.result.parameters.get(name) is not None]
        dated = [(p.result.measured_on, p.result.parameters[name], p.is_baseline) for p in known]
        days = [day for day, _, _ in dated if day]
        if not days:
            return None
        values = [value for day, value, _ in dated if day]
        series = [Series(name="Measured", x=days, y=values, style="line+markers")]
        for day, value, is_baseline in dated:
            if is_baseline:
                ends = sorted({days[0], day or days[0], days[-1]})
                line = Series(name="Baseline", x=ends, y=[value] * len(ends), style="dashed")
                series.append(line if ends[1:] else replace(line, style="markers"))
                values = [*values, value]
        middle, span = (max(values) + min(values)) / 2, max(values) - min(values)
        reach = max(0.6 * span, _LEAST_SPAN_STEPS * 10.0 ** -MAIN_PARAMETERS[name] / 2)
        panel = Panel(y_label=LABELS[name], series=series, y_range=(middle - reach, middle + reach))
        return Chart(x_label="Measured on", main=panel)


def _reading_order(item: tuple[str, dict[str, ScanResult]]) -> tuple[bool, list[str]]:
    """Depth doses first, then by the words with each number at its value."""
    words = next(iter(item[1].values())).setup
    return "depth dose" not in words, natural_order(words)


def trends_of(beam: Beam) -> list[Trend]:
    """From each set's latest check, the longest first. A curve uploaded twice counts once."""
    latest = ScanResult.objects.filter(scan__beam=beam, set_check=F("scan__scan_set__latest_check"))
    by_setup: dict[str, dict[str, ScanResult]] = {}
    by_scan = {}
    for result in latest.select_related("scan", "set_check__report"):
        by_setup.setdefault(result.setup_key, {}).setdefault(result.scan.measurement, result)
        by_scan[result.scan_id] = result
    baselines: dict[str, str] = {}
    approved = approved_rows(beam.machine).filter(beam=beam)
    for pk, measurement in approved.values_list("pk", "measurement"):
        if pk in by_scan:
            baselines.setdefault(by_scan[pk].setup_key, measurement)
    trends = []
    for key, results in sorted(by_setup.items(), key=_reading_order):
        ordered = sorted(results.values(), key=lambda r: (r.measured_on or date.max, r.scan_id))
        points = [Point(each, each.scan.measurement == baselines.get(key)) for each in ordered]
        trends.append(Trend(beam, key, ordered[0].setup, points))
    return sorted(trends, key=lambda trend: -len(trend.points))
