"""Where other apps add to cases' pages and learn of changes, from their `hooks.py`."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

from django.http import HttpRequest
from django_tables2 import Column

from apps.accounts.models import User
from apps.common.extensions import Hooks, Link, Links
from apps.patients.models import Case

Panel = Callable[[HttpRequest, Case], str]
Slot = Literal["top", "beams", "bottom"]


class Panels:
    """Decorate with `@case_panel(slot="top")`. A panel is a full-width card, or "" for none.

    `top` comes first on the page, `beams` follows the table of beams, and `bottom` follows that.
    """

    def __init__(self) -> None:
        self._panels: list[tuple[Slot, int, Panel]] = []

    def __call__(self, *, slot: Slot = "bottom", order: int = 50) -> Callable[[Panel], Panel]:
        def register(panel: Panel) -> Panel:
            self._panels.append((slot, order, panel))
            return panel

        return register

    def render(self, request: HttpRequest, case: Case) -> dict[str, list[str]]:
        by_slot: dict[str, list[str]] = {}
        for slot, _, panel in sorted(self._panels, key=lambda entry: entry[1]):
            by_slot.setdefault(slot, []).append(panel(request, case))
        return by_slot


class Actions(Links):
    """Buttons, each followed with ?case=<id>. `shown_if` keeps one off the cases it cannot use."""

    def __init__(self) -> None:
        super().__init__()
        self._shown_if: dict[Link, Callable[[Case], object]] = {}

    def add(self, link: Link, shown_if: Callable[[Case], object] = lambda case: True) -> None:
        super().add(link)
        self._shown_if[link] = shown_if

    def offered(self, user: User, case: Case) -> list[Link]:
        return [link for link in self.visible_to(user) if self._shown_if[link](case)]


@dataclass(frozen=True, kw_only=True)
class CaseColumn:
    name: str
    column: Callable[[], Column]  # called for each table
    select_related: str


case_panel = Panels()
case_actions = Actions()
list_actions = Links()  # on the list of patients
case_columns: list[CaseColumn] = []
# Each runs in the transaction that stores a case's analysis, with the cases locked.
case_analysed: Hooks[Callable[[User, Case], None]] = Hooks()
# The same, for the one that chooses a case's protocol or its structures' roles.
case_goals_changed: Hooks[Callable[[User, Case], None]] = Hooks()
# The ids of the case's reports that no longer hold.
outdated_reports: Hooks[Callable[[Case], Iterable[int]]] = Hooks()
