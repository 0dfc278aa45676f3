from apps.accounts.models import Role
from apps.audit.filtersets import EventFilter
from apps.audit.models import Event
from apps.audit.tables import EventTable
from apps.common.views import TableView


class EventListView(TableView):
    role = Role.PHYSICIST
    title = "Audit trail"
    lead = "Who did what, and when. Entries cannot be changed or removed."
    queryset = Event.objects.select_related("user")
    table_class = EventTable
    filterset_class = EventFilter
