import hashlib
import uuid
from functools import partial

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Max, QuerySet

from apps.accounts.models import User
from apps.audit.services import record
from apps.common.extensions import settled_reports
from apps.common.immutable import ImmutableQuerySet
from apps.common.text import storable
from apps.machines.models import Machine
from apps.registry.models import ModelVersion
from apps.reports import archive
from apps.reports.document import Document
from apps.reports.models import Report
from rtqa import __version__

DEMO_NOTICE = "Demo: this report was made from synthetic data and describes no real machine."


@transaction.atomic
def report_create(
    *,
    user: User,
    kind: str,
    document: Document,
    machine: Machine | None = None,
    topic: str = "",
    model_version: ModelVersion | None = None,
    demo: bool = False,
) -> Report:
    """Store a report for good.

    `kind` is a short phrase such as "Scan check". On the home page, a report gives way to a newer
    one of the same machine, kind and `topic` (such as the beam).
    """
    demo = demo or bool(machine and machine.demo)
    facts = dict(document.facts)
    if machine:
        described = [machine.name, machine.linac_model, machine.institution]
        facts = {"Machine": ", ".join(filter(None, described)), **facts}
    if model_version:
        facts["Model"] = f"{model_version}: {model_version.method}"
        facts["Model trained on"] = model_version.trained_on
    facts["Software"] = f"rtqa {__version__}"
    notices = [DEMO_NOTICE, *document.notices] if demo else document.notices
    packed = archive.pack(document, facts=facts, notices=notices)
    report = Report.objects.create(
        kind=kind,
        topic=topic,
        title=storable(document.title),
        verdict=document.verdict or "",
        summary=storable(document.summary),
        machine=machine,
        model_version=model_version,
        demo=demo,
        software_version=__version__,
        file=default_storage.save(f"reports/{uuid.uuid4().hex}.zip", ContentFile(packed)),
        checksum=hashlib.sha256(packed).hexdigest(),
        created_by=user,
    )
    record(user=user, action="report.created", subject=report, verdict=report.verdict or "none")
    return report


def latest_verdicts() -> QuerySet[Report]:
    """For each machine in use, its newest report with a verdict of each kind and topic."""
    judged = Report.objects.filter(machine__retired=False).exclude(verdict="").order_by()
    newest = judged.values("machine", "kind", "topic").annotate(newest=Max("id")).values("newest")
    settled = [pk for source in settled_reports for pk in source()]
    return Report.objects.filter(pk__in=newest).exclude(pk__in=settled).select_related("machine")


def demo_reports_delete() -> None:
    reports_delete(Report.objects.filter(demo=True))


def reports_delete(reports: ImmutableQuerySet[Report]) -> None:
    """With their files. Only the demo's reports and a deleted patient's ever go."""
    for report in reports:
        for name in (report.file, report.pdf_file):
            transaction.on_commit(partial(default_storage.delete, name))
    reports.purge()
