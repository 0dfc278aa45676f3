from apps.common.validation import valid

__all__ = ["valid"]
