"""Clinical goals: how they are written, and whether a dose meets them."""

from rtqa.analysis.goals.evaluation import GoalResult, evaluate_goal
from rtqa.analysis.goals.notation import Goal, Metric

__all__ = ["Goal", "GoalResult", "Metric", "evaluate_goal"]
