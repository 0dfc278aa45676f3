SETTINGS = {"DJANGO_SETTINGS_MODULE": "tests.site.slow_job.settings"}


def start_job(site, kind="quick", scans=3):
    return site.python(
        "from apps.jobs.services import job_start\n"
        "from tests.site.slow_job import tasks\n"
        "user = User.objects.get()\n"
        f"job = job_start(kind=tasks.{kind}, user=user, title='Check', scans={scans})\n"
        "print(job.pk)"
    )


def let_jobs_finish(site):
    (site.home / "go").touch()
