import re


def storable(text: str) -> str:
    """Text from a file may hold NUL or half a surrogate pair, which databases refuse."""
    return re.sub("[\0\ud800-\udfff]", "\ufffd", text)
