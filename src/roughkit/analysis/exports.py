"""A model file as SQL, text or Markdown."""

from roughkit.errors import InputError, check_choice
from roughkit.export.sql import to_sql
from roughkit.export.text import to_markdown, to_text
from roughkit.io.output import PathLike, replacing
from roughkit.model.file import load

_WRITERS = {"sql": to_sql, "text": to_text, "markdown": to_markdown}


def export_model(model: PathLike, form: str, table: str | None, out: PathLike | None) -> None:
    """Write the model to the file `out`, or to standard output."""
    check_choice("--format", form, list(_WRITERS))
    if table is not None and form != "sql":
        raise InputError("--table goes with --format sql.")
    content = to_sql(load(model), table=table) if table else _WRITERS[form](load(model))
    content = content.rstrip("\n") + "\n"
    if out is None:
        print(content, end="")
        return
    with replacing(out) as temporary:
        temporary.write_text(content, encoding="utf-8")
