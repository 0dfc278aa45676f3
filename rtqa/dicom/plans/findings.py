"""What reading one beam turns up."""

from dataclasses import dataclass, field


@dataclass
class Findings:
    problems: list[str] = field(default_factory=list)  # each stops the beam being calculated
    notes: list[str] = field(default_factory=list)
