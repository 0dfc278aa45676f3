from django import forms
from django.core.files.uploadedfile import SimpleUploadedFile

from apps.common.forms import MultipleFileField


class UploadForm(forms.Form):
    files = MultipleFileField()


def test_a_thousand_files_arrive_and_an_empty_one_loses_none(rf):
    files = [SimpleUploadedFile(f"{size}.asc", b"x" * size) for size in range(1000)]
    request = rf.post("/", {"files": files})
    form = UploadForm(request.POST, request.FILES)
    assert form.is_valid()
    assert [file.size for file in form.cleaned_data["files"]] == list(range(1000))


def test_the_drop_zone_is_a_plain_file_input_that_needs_a_file():
    assert '<input type="file" name="files"' in str(UploadForm())
    assert " multiple" in str(UploadForm())
    assert UploadForm({}, {}).errors == {"files": ["This field is required."]}
