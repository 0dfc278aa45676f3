from collections.abc import Iterator
from datetime import timedelta

from django.db.models import Q
from django.utils import timezone

from apps.accounts.models import User
from apps.common.extensions import Attention, Link, attention, navigation
from apps.jobs.models import ACTIVE, Job, State

navigation.add(Link(label="Jobs", url_name="jobs:list", order=80))


@attention
def unfinished_jobs(user: User) -> Iterator[Attention]:
    failed_lately = Q(state=State.FAILED, finished_at__gte=timezone.now() - timedelta(days=3))
    for job in Job.objects.filter(failed_lately | Q(state__in=ACTIVE))[:10]:
        yield Attention(
            title=job.title,
            url=job.get_absolute_url(),
            detail=job.error or job.step,
            label=f"Job {job.state}",
            since=job.finished_at or job.created_at,
        )
