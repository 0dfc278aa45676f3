"""Where an app adds to the shared pages. It calls these from its `hooks.py`."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING

from django.http import HttpRequest

from apps.accounts.models import Role, User
from rtqa.analysis.verdicts import Verdict

if TYPE_CHECKING:
    from apps.machines.models import Machine
    from apps.reports.models import Report


@dataclass(frozen=True, kw_only=True)
class Link:
    label: str
    url_name: str
    role: Role = Role.VIEWER  # the lowest that sees it
    order: int = 50


@dataclass(frozen=True, kw_only=True)
class Attention:
    """Something on the home page that a person should look at."""

    title: str
    url: str
    detail: str = ""
    verdict: Verdict | None = None
    label: str = "To do"  # the badge of an item without a verdict
    since: datetime | None = None


class Links:
    def __init__(self) -> None:
        self._links: list[Link] = []

    def add(self, link: Link) -> None:
        self._links.append(link)

    def visible_to(self, user: User) -> list[Link]:
        allowed = (link for link in self._links if user.has_role(link.role))
        return sorted(allowed, key=lambda link: link.order)


AttentionSource = Callable[[User], Iterable[Attention]]
MachinePanel = Callable[[HttpRequest, "Machine"], str]
ReportPanel = Callable[[HttpRequest, "Report"], str]
DemoBuilder = Callable[[User], str | None]
DemoRemover = Callable[[], None]

navigation = Links()
home_actions = Links()
machine_actions = Links()  # each is followed with ?machine=<id>
attention_sources: list[AttentionSource] = []
machine_panels: list[MachinePanel] = []
report_panels: list[ReportPanel] = []
demo_builders: list[DemoBuilder] = []
demo_removers: list[DemoRemover] = []


def attention(source: AttentionSource) -> AttentionSource:
    """Add items to the home page's list of what needs attention."""
    attention_sources.append(source)
    return source


def machine_panel(panel: MachinePanel) -> MachinePanel:
    """Add HTML, from `render_to_string`, to a machine's page."""
    machine_panels.append(panel)
    return panel


def report_panel(panel: ReportPanel) -> ReportPanel:
    """Add HTML under a report's verdict, such as what to do next. It is not in the exports."""
    report_panels.append(panel)
    return panel


def demo_builder(build: DemoBuilder) -> DemoBuilder:
    """Add to the demo. It runs in the request and may return the address to go on to."""
    demo_builders.append(build)
    return build


def demo_remover(remove: DemoRemover) -> DemoRemover:
    """Delete an app's demo rows. It runs before the demo's reports, jobs and machines go."""
    demo_removers.append(remove)
    return remove
