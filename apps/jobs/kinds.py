"""The kinds of job that apps register in their `tasks.py`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from apps.accounts.models import Role

Queue = Literal["quick", "long", "gpu"]


@dataclass(frozen=True, kw_only=True)
class JobKind:
    name: str
    function: Callable[..., None]
    queue: Queue
    role: Role
    preload: tuple[str, ...]


KINDS: dict[str, JobKind] = {}


def job(
    name: str,
    *,
    queue: Queue = "quick",
    role: Role = Role.PLANNER,
    preload: tuple[str, ...] = (),
) -> Callable[[Callable[..., None]], JobKind]:
    """Register `function(run, **arguments)`.

    `role` is the lowest that may start it. A worker of `queue` imports the modules in `preload`
    as it starts, so that its first job is as quick as the rest.
    """

    def register(function: Callable[..., None]) -> JobKind:
        KINDS[name] = JobKind(name=name, function=function, queue=queue, role=role, preload=preload)
        return KINDS[name]

    return register
