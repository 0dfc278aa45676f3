"""A line on standard error for each report of a training."""

import sys
from time import process_time

from rtqa.networks.training import Report


def show(report: Report) -> None:
    scores = "".join(f", {name} {value:.3f}" for name, value in report.held_out.items())
    done = f"{report.step}/{report.steps} after {process_time() / 60:.1f} CPU min"
    print(f"{done}: loss {report.loss:.4f}{scores}", file=sys.stderr)
