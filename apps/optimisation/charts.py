from collections.abc import Mapping, Sequence

from apps.reports.charts import Chart, Panel, Series

HEADROOM = 4  # times the lowest objective: the first few would flatten the rest


def history_chart(histories: Mapping[str, Sequence[Sequence[float]]]) -> Chart:
    """Objective against time, with a named curve for each run's pairs of the two."""
    series = [
        Series(name=name, x=[seconds for seconds, _ in pairs], y=[value for _, value in pairs])
        for name, pairs in histories.items()
    ]
    values = [value for pairs in histories.values() for _, value in pairs]
    top = min(1.05 * max(values), HEADROOM * min(values))
    panel = Panel(y_label="Objective", series=series, y_range=(0, top))
    return Chart(x_label="Time (s)", main=panel, tall=True)
