from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone


class State(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELLED = "cancelled"


ACTIVE = (State.QUEUED, State.RUNNING)
RETRYABLE = (State.FAILED, State.CANCELLED)


class Job(models.Model):
    kind = models.CharField(max_length=100)
    title = models.TextField()
    arguments = models.JSONField(default=dict)
    machine = models.ForeignKey("machines.Machine", models.SET_NULL, null=True, related_name="jobs")
    requested_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    state = models.CharField(max_length=20, choices=State, default=State.QUEUED, db_index=True)
    progress_pct = models.PositiveSmallIntegerField(default=0)
    step = models.TextField(blank=True)
    error = models.TextField(blank=True)
    result = models.JSONField(default=dict)
    result_url = models.TextField(blank=True)
    created_at = models.DateTimeField("requested", auto_now_add=True)
    started_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    attempt = models.PositiveIntegerField(default=0)  # only the newest may write to the row
    interruptions = models.PositiveSmallIntegerField(default=0)
    worker = models.CharField(max_length=300, blank=True)
    heartbeat_at = models.DateTimeField(default=timezone.now)  # while queued: when last sent

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("jobs:detail", args=[self.pk])

    @property
    def follow_url(self) -> str:
        """Where to send the person who started it: the progress page, then the result."""
        return f"{self.get_absolute_url()}?follow"

    @property
    def is_active(self) -> bool:
        return self.state in ACTIVE

    @property
    def is_retryable(self) -> bool:
        return self.state in RETRYABLE

    @property
    def seconds(self) -> float | None:
        if self.started_at is None:
            return None
        return ((self.finished_at or timezone.now()) - self.started_at).total_seconds()


class LogLine(models.Model):
    job = models.ForeignKey(Job, models.CASCADE, related_name="log")
    time = models.DateTimeField(auto_now_add=True)
    text = models.TextField()

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.text
