from apps.dosetraining.effort import MOST_WATCHED
from apps.dosetraining.models import Study
from apps.reports.charts import Chart, Panel, Series


def loss_chart(study: Study) -> Chart:
    """Both models' losses are in shares of the highest prescription."""
    history = study.history
    loss = Series(
        name="Training loss",
        x=[each["step"] for each in history],
        y=[100 * each["loss"] for each in history],
        style="line" if len(history) > 1 else "markers",
    )
    tested = [each for each in history if each["held_out"]]
    held_out = Series(
        name=f"Dose RMSE of up to {MOST_WATCHED} held-out cases",
        x=[each["step"] for each in tested],
        y=[each["held_out"]["rmse_pct"] for each in tested],
        style="line+markers",
    )
    series = [loss, held_out] if tested else [loss]
    return Chart(x_label="Step", main=Panel(y_label="% of prescription", series=series))
