import csv
import io
import sys
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from django.core.files.storage import default_storage
from django.template import Context, Template
from django.urls import reverse
from pypdf import PdfReader

from apps.audit.models import Event
from apps.common.files import read_stored, store_once
from apps.common.immutable import ImmutableError
from apps.reports import exports, svg
from apps.reports.charts import Chart, Panel, Series
from apps.reports.document import Table
from apps.reports.services import report_create
from rtqa import __version__
from rtqa.analysis.verdicts import Verdict
from tests.site.samples import MARKUP, sample_document


@pytest.fixture
def create(physicist, machine):
    return lambda document, **options: report_create(
        user=physicist, kind="Scan check", document=document, machine=machine, **options
    )


def one_series(x, y, **options):
    series = Series(name=MARKUP, x=x, y=y, **options)
    return Chart(x_label="x", main=Panel(y_label="y", series=[series]))


def test_the_page_shows_verdicts_in_words_and_users_text_as_text(create, client_as):
    page = client_as("viewer").get(create(sample_document(name=MARKUP)).get_absolute_url()).text
    for text in (">Fail<", ">Not checked<", 'href="#section-2"', ">110.25<", f"rtqa {__version__}"):
        assert text in page
    assert "&lt;b&gt;Bold" in page
    assert "<b>Bold" not in page


def test_charts_are_fetched_one_by_one(create, client_as):
    report, client = create(sample_document()), client_as("viewer")
    assert "Predicted" not in client.get(report.get_absolute_url()).text
    trend = client.get(reverse("reports:chart", args=[report.pk, 3])).json()
    assert trend["panels"][0]["series"][0]["y"] == [66.5, None, 66.9]
    assert trend["x_is_date"]
    assert client.get(reverse("reports:chart", args=[report.pk, 4])).status_code == 404


def test_a_report_keeps_its_facts_when_the_machine_is_renamed(create, machine, api_as):
    report = create(sample_document())
    machine.name = "Renamed"
    machine.save()
    answer = api_as("viewer").get(f"/api/v1/reports/{report.pk}/").json()
    assert answer["document"]["facts"]["Machine"] == "Linac 1, Synergy, Clinic A"
    assert answer["results"] == {"pass_pct": 99.5, "gamma": [0.5, None]}
    with pytest.raises(ImmutableError):
        report.save()


def test_csv_keeps_numbers_and_disarms_formulas(create, api_as):
    document = replace(sample_document(name="=1+1"), title='@SUM(A1) "x"\r\n/../é')
    url = f"/api/v1/reports/{create(document).pk}/csv/"
    response = api_as("viewer").get(url, headers={"Accept": "text/csv"})
    rows = list(csv.reader(io.StringIO(response.getvalue().decode("utf-8-sig"))))
    assert rows[0][1].startswith("'@SUM")
    assert ["Files", "'=1+1"] in rows
    assert ["Centre (mm)", "-0.31", "1", "pass"] in rows
    assert not set('"/\r\n') & set(response["Content-Disposition"])
    assert Event.objects.get(action="report.exported").details == {"format": "csv"}


def test_pdf_has_the_verdict_charts_demo_mark_and_page_numbers(create, client_as):
    url = reverse("reports:pdf", args=[create(sample_document(name=MARKUP), demo=True).pk])
    response = client_as("viewer").get(url)
    if response.status_code == 400:
        pytest.skip("Pango is not installed")
    pdf = response.getvalue()
    pages = [page.extract_text() for page in PdfReader(io.BytesIO(pdf)).pages]
    for text in ("Fail", "1 of 2 scans passed", "Position (mm)", "<b>Bold</b>", "synthetic"):
        assert text in " ".join(pages)
    assert f"Page 1 of {len(pages)}" in pages[0]
    assert all("DEMO" in page for page in pages)
    assert client_as("viewer").get(url).getvalue() == pdf


def test_pdf_export_says_when_pango_is_missing(create, client_as, monkeypatch):
    failing = "raise OSError(\"cannot load library 'libpango-1.0-0'\")"
    monkeypatch.setattr(exports, "WEASYPRINT", [sys.executable, "-c", failing])
    response = client_as("viewer").get(reverse("reports:pdf", args=[create(sample_document()).pk]))
    assert response.status_code == 400
    assert "needs the Pango library" in response.text


def test_the_list_is_filtered_by_verdict(create, client_as, api_as):
    create(replace(sample_document(), title="Failing"))
    passing = create(replace(sample_document([Verdict.PASS]), title="Passing"))
    page = client_as("viewer").get("/reports/?verdict=fail").text
    assert ("Failing" in page, "Passing" in page) == (True, False)
    found = api_as("viewer").get("/api/v1/reports/?verdict=pass").json()["results"]
    assert [report["id"] for report in found] == [passing.pk]


@pytest.mark.parametrize(
    ("x", "y"),
    [([], []), ([1], [5]), ([1, 2], [0, 0]), ([1, 2], [np.nan, np.inf]), ([0, 1e-9], [1e9, 1e9])],
)
def test_degenerate_series_still_draw(x, y):
    drawing = svg.draw(one_series(x, y, style="line+markers", low=y, high=y).to_json())
    assert MARKUP in ElementTree.fromstring(drawing).itertext()
    assert "nan" not in drawing


def test_print_keeps_a_one_point_spike():
    y = np.zeros(5000)
    y[2500] = 1
    drawing = ElementTree.fromstring(svg.draw(one_series(np.arange(5000), y).to_json()))
    curve = max((path.get("d", "") for path in drawing), key=len)
    heights = [float(step.split()[1]) for step in curve[1:].split("L")]
    assert len(heights) < 500
    assert max(heights) - min(heights) > 100


def test_a_chart_and_table_can_be_put_on_any_page():
    page = Template("{% load reports %}{% chart chart %}{% data_table table %}").render(
        Context({"chart": one_series([1], [2]), "table": Table(columns=[MARKUP], rows=[[MARKUP]])})
    )
    assert page.count("&lt;b&gt;Bold") == 3
    assert "<b>" not in page


@pytest.mark.parametrize("replaced", [False, True])
def test_a_report_whose_file_is_lost_or_altered_is_refused(create, client_as, replaced):
    report, other = create(sample_document()), create(sample_document(name="Other"))
    default_storage.delete(report.file)
    if replaced:
        store_once(report.file, read_stored(other.file))
    page = client_as("viewer").get(f"/reports/{report.pk}/")
    assert (page.status_code, "Restore it from a backup" in page.text) == (400, True)
