"""The look of every form, and the drag-and-drop file input."""

from typing import Any

from django import forms
from django.forms.renderers import TemplatesSetting


class StyledField(forms.BoundField):
    def build_widget_attrs(self, attrs: Any, widget: Any = None) -> Any:
        attrs = super().build_widget_attrs(attrs, widget)
        widget = widget or self.field.widget
        if isinstance(widget, forms.RadioSelect | forms.HiddenInput | DropZone):
            return attrs
        if isinstance(widget, forms.CheckboxInput):
            style = "form-check-input"
        else:
            style = "form-select" if isinstance(widget, forms.Select) else "form-control"
        classes = [widget.attrs.get("class"), style, "is-invalid" if self.errors else None]
        return {**attrs, "class": " ".join(filter(None, classes))}


class Renderer(TemplatesSetting):
    form_template_name = "common/forms/form.html"
    field_template_name = "common/forms/field.html"
    bound_field_class = StyledField


class DateInput(forms.DateInput):
    """The browser's date picker."""

    input_type = "date"


class DropZone(forms.FileInput):
    allow_multiple_selected = True
    template_name = "common/forms/drop_zone.html"


class MultipleFileField(forms.FileField):
    """Cleans to a list of files. Empty ones are kept, so that one bad file loses no others."""

    widget = DropZone

    def __init__(self, **options: Any) -> None:
        super().__init__(allow_empty_file=True, **options)

    def clean(self, data: Any, initial: Any = None) -> list[Any]:
        clean_one = super().clean
        if not data:
            clean_one(None, initial)
        return [clean_one(file, initial) for file in data or []]
