"""The one way to refuse input."""


class InputError(ValueError):
    """Input that cannot be used. The message is for the user: what is wrong and what to do."""
