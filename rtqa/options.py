"""Options written as NAME=VALUE."""

from collections.abc import Iterable, Sequence

from rtqa.errors import InputError


def named_values(text: str, names: Sequence[str], form: str = "NAME=VALUE") -> dict[str, str]:
    """Read `ptv=PTV_7000,rectum=Rectum`. A name's case does not matter, and a space is a `_`."""
    known = {_key(name): name for name in names}
    advice = f"{form} with commas between, and a point in decimals. The names: {', '.join(names)}"
    split = ((each, *each.partition("=")) for each in text.split(",") if each.strip())
    return _once(
        ((each, known.get(_key(name), ""), value) for each, name, _, value in split), advice
    )


def named_numbers(text: str, names: Sequence[str]) -> dict[str, float]:
    """Read `ptv=1,rectum=0.5`."""
    return _numbers(named_values(text, names, "NAME=NUMBER"))


def numbers_by_name(given: Iterable[str]) -> dict[str, float]:
    """Read a repeated option, such as `Bolus, 5 mm=1,03`, whose names may be any text."""
    split = ((each, *each.rpartition("=")) for each in given)
    pairs = ((each, name.strip(), value.replace(",", ".")) for each, name, _, value in split)
    return _numbers(_once(pairs, "NAME=VALUE, such as Bolus=1.03"))


def _once(pairs: Iterable[tuple[str, str, str]], advice: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for written, name, value in pairs:
        if not (name and value.strip()):
            raise InputError(f"“{written.strip()}”: write it as {advice}.")
        if found.setdefault(name, value.strip()) != value.strip():
            raise InputError(f"{name} is given two values. Give each at most once.")
    return found


def _numbers(values: dict[str, str]) -> dict[str, float]:
    found = {}
    for name, value in values.items():
        try:
            found[name] = float(value)
        except ValueError:
            raise InputError(f"“{name}={value}”: write it as a number, such as 1.5.") from None
    return found


def _key(name: str) -> str:
    return "_".join(name.replace("_", " ").casefold().split())
