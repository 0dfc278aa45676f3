"""Where other apps learn of results, from their `hooks.py`."""

from collections.abc import Callable

from apps.accounts.models import User
from apps.common.extensions import Hooks
from apps.optimisation.models import Optimisation

# Each runs in the transaction that stores a result, with the cases locked.
optimised: Hooks[Callable[[User, Optimisation], None]] = Hooks()
