"""Users' text in Markdown."""

import re

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
# Streamlit finds icons, emoji, arrows and addresses after escapes are gone; an invisible word joiner breaks them up.
_PATTERNS = re.compile(r":(?=\S)|@(?=\S)|www(?=\.)|[-<>](?=[->=])", re.IGNORECASE)


def escape(text: object) -> str:
    """Return Markdown that shows ``text`` as it is. Labels, captions, help and messages are all Markdown."""
    joined = _PATTERNS.sub("\\g<0>\u2060", " ".join(str(text).split()))
    return _PUNCTUATION.sub(r"\\\g<0>", joined)
