"""A `Model` as SQL, Python, text or Markdown."""

from collections.abc import Callable

from roughkit.export.python import to_python
from roughkit.export.sql import to_sql
from roughkit.export.text import to_markdown, to_text

EXPORTS: dict[str, Callable[..., str]] = {
    "sql": to_sql,
    "python": to_python,
    "text": to_text,
    "markdown": to_markdown,
}
