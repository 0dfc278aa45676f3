from typing import Any

from apps.accounts.models import Role
from apps.jobs.kinds import job
from apps.jobs.runner import Run
from apps.patients.warming import warm


@job("viewer.prepare", role=Role.VIEWER, preload=("apps.viewer.preparing.scene",))
def prepare_scene(run: Run, *, scene_id: int) -> None:
    from apps.viewer.preparing.scene import prepare

    warm()
    prepare(run, scene_id=scene_id)


# Importing `apps.patients.preload` warms the gamma search and the DVHs.
@job("viewer.compare", preload=("apps.patients.preload", "apps.viewer.comparing.run"))
def compare_doses(run: Run, **arguments: Any) -> None:
    from apps.viewer.comparing.run import compare_and_report

    warm()
    compare_and_report(run, **arguments)
