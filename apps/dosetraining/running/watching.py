"""Shows a study's progress and loss while it runs, and times its steps."""

from dataclasses import asdict
from statistics import median
from time import monotonic

from apps.dosetraining.models import Study
from apps.jobs.runner import Run
from rtqa.networks.training import Report

READING_SHARE = 0.1
_MOST_POINTS = 500


class Watch:
    def __init__(self, run: Run, study: Study, *, trainings: int) -> None:
        self.run, self.study, self.trainings = run, study, trainings
        self.finished = 0  # trainings
        self._last: tuple[int, float] | None = None
        self._step_s: list[float] = []

    def __call__(self, report: Report) -> None:
        share = (self.finished + report.step / report.steps) / self.trainings
        which = f"Training {self.finished + 1} of {self.trainings}: step"
        step = f"{which if self.trainings > 1 else 'Step'} {report.step:,} of {report.steps:,}"
        self.run.progress(READING_SHARE + (0.98 - READING_SHARE) * share, step)
        if self._last and report.step > self._last[0] and not report.held_out:
            self._step_s.append((monotonic() - self._last[1]) / (report.step - self._last[0]))
            self.study.seconds_per_step = median(self._step_s[-100:])
        history = [each for each in self.study.history if each["step"] < report.step]
        if len(history) >= _MOST_POINTS:
            history = [each for n, each in enumerate(history) if n % 2 == 0 or each["held_out"]]
        self.study.history = [*history, asdict(report)]
        changes = {"history": self.study.history, "seconds_per_step": self.study.seconds_per_step}
        Study.objects.filter(pk=self.study.pk).update(**changes)
        self._last = report.step, monotonic()

    def still_wanted(self) -> None:
        """A cancelled job stops here."""
        self.run.progress(self.run.job.progress_pct / 100)
