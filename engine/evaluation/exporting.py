"""Results as CSV, as JSON, or as one HTML page that needs no other file."""

import json
from collections.abc import Callable, Iterator, Sequence
from html import escape
from pathlib import Path

from engine.errors import EarmarkError
from engine.evaluation.results import Result, Table
from engine.office.export.exporting import write_export
from engine.office.export.tables import csv_bytes

_NOTHING_RUNS = "default-src 'none'; style-src 'unsafe-inline'"
_STYLE = """
:root { color-scheme: light dark; font: 15px/1.45 system-ui, sans-serif }
body { max-width: 78rem; margin: 2rem auto; padding: 0 1rem }
h1 { font-size: 1.5rem; margin: 2.5rem 0 .3rem } h2 { font-size: 1.05rem; margin: 1.6rem 0 .4rem }
.finding { font-size: 1.1rem } .made { opacity: .7; margin: 0 } .wide { overflow-x: auto }
table { border-collapse: collapse; font-size: .87rem; font-variant-numeric: tabular-nums }
th, td { padding: .2rem .5rem; border-bottom: 1px solid #8884; text-align: left }
td { white-space: nowrap } th { vertical-align: bottom } .figure { text-align: right }
svg { max-width: 900px }
"""


def export_results(results: Sequence[Result], file: Path) -> None:
    write_export(file, writer_for(file)(results))


def writer_for(file: Path) -> Callable[[Sequence[Result]], bytes]:
    writers = {".csv": _csv, ".json": _json, ".html": _html, ".htm": _html}
    if file.suffix.lower() not in writers:
        raise EarmarkError(f"{file.name}: end the name in .html, .csv or .json.")
    return writers[file.suffix.lower()]


def _json(results: Sequence[Result]) -> bytes:
    return json.dumps({"results": [result.as_dict() for result in results]}, ensure_ascii=False).encode()


def _csv(results: Sequence[Result]) -> bytes:
    """One table under another, each below its title. Rates are fractions."""
    rows: list[Sequence[object]] = []
    for result in results:
        rows += [[result.title, result.made], [result.finding], *([note] for note in result.notes), []]
        for table in result.as_dict()["tables"]:
            rows += [[table["title"]], [column["name"] for column in table["columns"]], *table["rows"], []]
    return csv_bytes(rows)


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
