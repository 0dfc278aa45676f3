"""Which structure plays which part in a protocol."""

from rtqa.analysis.roles.matching import RoleMatch, Suggestion, alias_key, match_roles, suggest_role
from rtqa.analysis.roles.names import ROLES

__all__ = ["ROLES", "RoleMatch", "Suggestion", "alias_key", "match_roles", "suggest_role"]
