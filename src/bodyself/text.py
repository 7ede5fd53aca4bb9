"""Text to show: a user's own made safe, and counts in words."""

import re

# What a terminal would obey, and the marks that reorder the text after them.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def visible(text: str) -> str:
    r"""With control characters spelt out, as in `\x1b`. Tabs and new lines stay."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)


def counted(count: int, noun: str) -> str:
    """`1 trial`, `4,608 trials`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
