"""Named lists of clinical goals."""

from rtqa.analysis.protocols.protocol import Protocol, evaluate_protocol, example_protocols

__all__ = ["Protocol", "evaluate_protocol", "example_protocols"]
