"""DVHs of the public analytical shapes, against their exact values."""

from pathlib import Path


def test_analytical_shapes(reference_data, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    from dvh_accuracy import errors_pct

    errors = errors_pct(reference_data / "dvh-benchmark").values()
    assert len(errors) == 270
    assert sum(abs(error) > 3 for error in errors) <= 8
