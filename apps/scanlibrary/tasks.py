from typing import Any

from apps.accounts.models import Role
from apps.jobs.kinds import job
from apps.jobs.runner import Run


@job("scanlibrary.predict", role=Role.PLANNER, preload=("apps.scanlibrary.predicting.run",))
def predict(run: Run, **arguments: Any) -> None:
    from apps.scanlibrary.predicting.run import predict_and_report

    predict_and_report(run, **arguments)


@job("scanlibrary.train", queue="long", role=Role.PHYSICIST)
def train(run: Run, **arguments: Any) -> None:
    from apps.scanlibrary.training.run import train_and_evaluate

    train_and_evaluate(run, **arguments)
