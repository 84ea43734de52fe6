"""Results as a PDF, as one HTML page that needs no other file, as JSON, or as a CSV file a table."""

import json
import os
import re
from collections.abc import Callable, Iterator, Sequence
from html import escape
from itertools import chain, count
from pathlib import Path
from typing import Any

from engine.errors import EarmarkError
from engine.evaluation.results import Result, Table
from engine.office.export.exporting import write_export
from engine.office.export.tables import csv_bytes

_LONGEST_NAME = 70
_NOTHING_RUNS = "default-src 'none'; style-src 'unsafe-inline'"
_STYLE = """
:root { color-scheme: light dark; font: 15px/1.45 system-ui, sans-serif }
body { max-width: 78rem; margin: 2rem auto; padding: 0 1rem }
h1 { font-size: 1.5rem; margin: 2.5rem 0 .3rem } h2 { font-size: 1.05rem; margin: 1.6rem 0 .4rem }
.finding { font-size: 1.1rem; white-space: pre-line }
.made { opacity: .7; margin: 0 } .wide { overflow-x: auto }
table { border-collapse: collapse; font-size: .87rem; font-variant-numeric: tabular-nums }
th, td { padding: .2rem .5rem; border-bottom: 1px solid #8884; text-align: left }
td { white-space: nowrap } th { vertical-align: bottom } .figure { text-align: right }
svg { max-width: 900px }
"""


def export_results(results: Sequence[Result], file: Path, replace_tables: bool = False) -> list[Path]:
    """Replaces `file`, which the user named, and gives what it wrote.

    A CSV file holds the first table. Where there are more, a folder beside it gets a file for each. A folder
    that is there already is left alone for a numbered one, unless `replace_tables`.
    """
    write_export(file, writer_for(file)(results))
    tables = _tables(results)
    if not (folder := tables_folder(file)) or len(tables) < 2:
        return [file]
    if not replace_tables:
        numbered = (folder.with_name(f"{folder.name}-{number}") for number in count(2))
        folder = next(each for each in chain([folder], numbered) if not os.path.lexists(each))
    try:
        folder.mkdir(mode=0o700, exist_ok=True)
    except OSError as error:
        raise EarmarkError(f"Cannot make the folder {folder}: {error.strerror}.") from None
    for name, table in tables.items():
        write_export(folder / f"{name}.csv", _sheet(table))
    return [file, folder]


def tables_folder(file: Path) -> Path | None:
    return file.with_name(f"{file.stem}-tables") if file.suffix.lower() == ".csv" else None


def writer_for(file: Path) -> Callable[[Sequence[Result]], bytes]:
    writers = {".csv": _csv, ".json": _json, ".html": _html, ".htm": _html, ".pdf": _pdf}
    if file.suffix.lower() not in writers:
        raise EarmarkError(f"{file.name}: end the name in .pdf, .html, .csv or .json.")
    return writers[file.suffix.lower()]


def _pdf(results: Sequence[Result]) -> bytes:
    from engine.evaluation.results_pdf import results_pdf

    return results_pdf(results)


def _json(results: Sequence[Result]) -> bytes:
    return json.dumps({"results": [result.as_dict() for result in results]}, ensure_ascii=False).encode()


def _csv(results: Sequence[Result]) -> bytes:
    return next(map(_sheet, _tables(results).values()), b"")


def _tables(results: Sequence[Result]) -> dict[str, dict[str, Any]]:
    """By a file name that every system takes."""
    tables = {}
    for result in results:
        for table in result.as_dict()["tables"]:
            name = "-".join(re.findall(r"\w+", f"{result.title} {table['title']}".lower()))[:_LONGEST_NAME]
            names = chain([name or "table"], (f"{name}-{number}" for number in count(2)))
            tables[next(each for each in names if each not in tables)] = table
    return tables


def _sheet(table: dict[str, Any]) -> bytes:
    """The columns' names, and then the rows. Rates are fractions."""
    return csv_bytes([[column["name"] for column in table["columns"]], *table["rows"]])


def _html(results: Sequence[Result]) -> bytes:
    from engine.evaluation.plots import svg_of

    parts = [
        '<!doctype html><html lang="en"><meta charset="utf-8"><title>Earmark report</title>',
        f'<meta http-equiv="Content-Security-Policy" content="{_NOTHING_RUNS}">',
        f"<style>{_STYLE}</style>",
    ]
    for result in results:
        parts += [f'<h1>{escape(result.title)}</h1><p class="made">{escape(result.made)}</p>']
        parts += [f'<p class="finding">{escape(result.finding)}</p><ul>']
        parts += [*(f"<li>{escape(note)}</li>" for note in result.notes), "</ul>"]
        parts += [f"<h2>{escape(plot.title)}</h2>{svg_of(plot)}" for plot in result.plots]
        for table in result.tables:
            parts += _table(table)
    return "\n".join([*parts, "</html>\n"]).encode()


def _table(table: Table) -> Iterator[str]:
    aligned = [' class="figure"' * bool(column.format) for column in table.columns]
    yield f'<h2>{escape(table.title)}</h2><div class="wide"><table><tr>'
    yield from (
        f"<th{side}>{escape(column.name)}</th>" for side, column in zip(aligned, table.columns, strict=True)
    )
    for row in table.rows:
        yield "</tr><tr>"
        for side, column, value in zip(aligned, table.columns, row, strict=True):
            metered = column.meter and isinstance(value, int | float)
            meter = f'<meter max="{column.meter}" value="{value}"></meter> ' if metered else ""
            yield f"<td{side}>{meter}{escape(column.show(value))}</td>"
    yield "</tr></table></div>"
