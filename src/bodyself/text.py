"""A user's text, made safe to show."""

import re

# What a terminal would obey, and the marks that reorder the text after them.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def visible(text: str) -> str:
    r"""With control characters spelt out, as in `\x1b`. Tabs and new lines stay."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)
