"""Starting a training job."""

import hashlib
from collections.abc import Sequence
from dataclasses import asdict

from apps.accounts.models import Role, User
from apps.accounts.permissions import require_role
from apps.beamdata.wording import counted
from apps.common.files import store_once
from apps.common.text import storable
from apps.jobs.models import Job
from apps.jobs.services import job_start
from apps.scanlibrary import selectors, tasks
from apps.scanlibrary.models import Method
from apps.scanlibrary.vendor import vendor_scans
from rtqa.errors import InputError
from rtqa.scans.metadata import Given
from rtqa.scans.prediction.ridge import ADVISED_SETS


def training_start(
    *,
    user: User,
    method: str = Method.DEFAULT,
    institutions: Sequence[str] = (),
    linac_models: Sequence[str] = (),
    vendor_files: Sequence[tuple[str, bytes]] = (),
    vendor_given: Given | None = None,
) -> Job:
    require_role(user, Role.PHYSICIST)
    members = selectors.counted_members(institutions=institutions, linac_models=linac_models)
    if not members:
        raise InputError(
            "No set in the library matches these filters."
            if institutions or linac_models
            else "The library has no set to train on. Confirm a scan set, or import a bundle."
        )
    machines = max(each.ridge_machines for each in selectors.coverage(members))
    if method == Method.RIDGE and machines < 2:
        raise InputError(
            "Ridge needs two machines that each have two fields at the same energy and SSD 100 cm, "
            f"and about {ADVISED_SETS} sets to be accurate. These sets have "
            f"{counted(machines, 'such machine')}. Import a bundle, or train the default model."
        )
    given = vendor_given or Given()
    vendor_scans(vendor_files, given)  # a refusal belongs on the form, not in the job
    stored = []
    for name, content in vendor_files:
        stored.append([storable(name), f"vendor-averages/{hashlib.sha256(content).hexdigest()}"])
        store_once(stored[-1][1], content)
    return job_start(
        kind=tasks.train,
        user=user,
        title=f"Train the {Method(method).label.lower()} on {counted(len(members), 'set')}",
        method=method,
        institutions=list(institutions),
        linac_models=list(linac_models),
        vendor_files=stored,
        vendor_given=asdict(given),
    )
