"""Values of the kinds that only plans have."""

from collections.abc import Iterator

import numpy as np
from pydicom import Dataset
from pydicom.tag import Tag

from rtqa.arrays import Floats
from rtqa.dicom.values import integer, items, missing, numbers


def numbered(plan: Dataset, what: str) -> Iterator[tuple[int, Dataset]]:
    """Each item of a sequence with its number, or with its place if it states none."""
    for place, item in enumerate(items(plan, f"{what}Sequence"), start=1):
        stated = integer(item, f"{what}Number")
        yield place if stated is None else stated, item


def point(item: Dataset, keyword: str) -> tuple[float, float, float] | None:
    if not numbers(item, keyword).size:
        return None
    x, y, z = numbers(item, keyword, 3).tolist()
    return x, y, z


def held(points: list[Dataset], keyword: str, count: int = 1) -> Floats:
    """A value at every control point, as (points, count): the last stated, and NaN before any."""
    tag = Tag(keyword)
    rows = np.full((len(points), count), np.nan)
    latest = np.zeros(len(points), dtype=int)
    for index, each in enumerate(points):
        if tag in each and (values := numbers(each, keyword)).size:
            if values.size != count:
                raise missing(keyword)
            rows[index], latest[index] = values, index
    return rows[np.maximum.accumulate(latest)]
