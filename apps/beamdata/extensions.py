"""Where other apps add to this one's pages."""

from apps.common.extensions import Links

# Shown on a confirmed set's page and on its reports. Each is followed with ?scan_set=<id>.
scan_set_actions = Links()
