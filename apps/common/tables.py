from django.template.loader import render_to_string
from django_tables2 import Column

ONE_LINE = {"td": {"class": "text-nowrap"}}  # for the `attrs` of a column


class NameColumn(Column):
    """A link to the row's page, marked if the row is demo data."""

    def __init__(self, verbose_name: str | None = None, **options: object) -> None:
        super().__init__(verbose_name, linkify=True, **options)

    def render(self, value: object, record: object) -> str:
        return render_to_string("common/name.html", {"name": value, "record": record})
