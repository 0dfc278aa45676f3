from django_tables2 import Column, Table, TemplateColumn

from apps.jobs.models import Job


class JobTable(Table):
    title = Column("Job", linkify=True)
    state = TemplateColumn(template_name="jobs/state.html", context_object_name="job")
    machine = Column(linkify=True)

    class Meta:
        model = Job
        fields = ["title", "state", "machine", "requested_by", "created_at"]
