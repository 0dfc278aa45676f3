import hashlib
import io
from collections.abc import Iterable
from typing import Any

from django.conf import settings
from django.core.files.storage import default_storage
from django.db import models
from django.urls import reverse
from django.utils.functional import cached_property

from apps.common.files import read_stored
from apps.common.immutable import Immutable
from apps.reports import archive
from apps.reports.verdicts import VERDICT_CHOICES
from rtqa.errors import InputError


class Report(Immutable):
    kind = models.CharField(max_length=100, db_index=True)
    topic = models.CharField(max_length=200, blank=True)
    title = models.TextField()
    verdict = models.CharField(max_length=20, choices=VERDICT_CHOICES, blank=True)
    summary = models.TextField(blank=True)
    machine = models.ForeignKey(
        "machines.Machine", models.PROTECT, null=True, related_name="reports"
    )
    model_version = models.ForeignKey(
        "registry.ModelVersion", models.PROTECT, null=True, related_name="reports"
    )
    demo = models.BooleanField(default=False)
    software_version = models.CharField(max_length=50)
    file = models.CharField(max_length=200)  # in storage: see archive.py
    checksum = models.CharField(max_length=64)
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    created_at = models.DateTimeField("created", auto_now_add=True, db_index=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("reports:detail", args=[self.pk])

    @cached_property
    def document(self) -> dict[str, Any]:
        """Notices, facts, the summary table and sections. Charts are named by number."""
        return self._read([archive.DOCUMENT])[0]

    @cached_property
    def results(self) -> dict[str, Any]:
        return self._read([archive.RESULTS])[0]

    @property
    def pdf_file(self) -> str:
        return self.file.removesuffix(".zip") + ".pdf"

    @property
    def chart_numbers(self) -> list[int]:
        sections = self.document["sections"]
        return [chart["number"] for section in sections for chart in section["charts"]]

    def charts(self, numbers: Iterable[int]) -> list[dict[str, Any]]:
        return self._read(map(archive.chart_name, numbers))

    def _read(self, names: Iterable[str]) -> list[Any]:
        content = read_stored(self.file) if default_storage.exists(self.file) else b""
        if hashlib.sha256(content).hexdigest() != self.checksum:
            raise InputError(
                f"The file of report {self.pk} is missing or altered. Restore it from a backup."
            )
        return archive.unpack(io.BytesIO(content), names)
