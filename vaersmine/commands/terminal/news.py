"""What a cron job mails: warnings, the new findings in review with their reasons, and the rest in a few lines."""

from pathlib import Path

import polars as pl

from vaersmine.columns import ALL, KEYS, NOT_PROOF
from vaersmine.commands.terminal.changes import LISTS, PARTS_OF_N, say_counts, show_changes
from vaersmine.commands.terminal.console import out, plain, say
from vaersmine.commands.terminal.findings import show_findings
from vaersmine.commands.terminal.summary import show_summary
from vaersmine.errors import command
from vaersmine.outputs.pair_names import Row, pair_title
from vaersmine.phrases import counted
from vaersmine.pipeline.brief import News
from vaersmine.pipeline.running import Run

_FINDINGS_IN_FULL, _PAIRS_IN_A_LINE = 20, 3
_STANDINGS = {"review": "in review", "doubted": "doubted", "non-clinical": "non-clinical", "decided": "decided"}


def show_news(run: Run, news: News | None, previous_stays: bool) -> None:
    if news is None:
        say("This is the first run of the history. Later runs report what changes.")
        show_summary(run)
        return
    for note in news.notes:
        say(note, "bold")
        say()
    _show_new_findings(news)
    say()
    say_counts(news.pairs)
    _say_other_changes(news.pairs)
    for (name, change), rows in news.watch.partition_by("WATCH", "WATCH_CHANGE", as_dict=True).items():
        show_changes(f'Watch list "{name}", {change}', rows, "CHANGE", None)
    if not news.watch.is_empty():
        say(PARTS_OF_N)
    say()
    _say_where(run.path, news.previous_run, previous_stays)
    say(NOT_PROOF)


def _show_new_findings(news: News) -> None:
    """The first new findings in full, and all others by name, since a mail cannot be asked for more."""
    leads = int(news.findings["LEAD"].sum())
    say(f"{counted(leads, 'new finding')} to review." if leads else "No new finding to review.", "bold")
    rows = news.findings.join(
        news.pairs.select(*KEYS, "^N_(OLD|ADDED|DELETED|RECODED)$"), on=KEYS, maintain_order="left"
    )
    rows = rows.with_columns(pl.Series("WHY", [row["WHY"] + _growth(row) for row in rows.to_dicts()], pl.String))
    for (subset,), findings in rows.partition_by("SUBSET", as_dict=True).items():
        say()
        if subset != ALL:
            say(f'In the subset "{subset}":', "bold")
        show_findings(findings, _FINDINGS_IN_FULL)
        for row in findings.filter("LEAD")[_FINDINGS_IN_FULL:].to_dicts():
            say(f"{row['FINDING']}. {pair_title(row)}, {counted(row['N'], 'report')}")


def _growth(row: Row) -> str:
    if row["N_ADDED"] is None:
        return ""
    parts = {"added": row["N_ADDED"], "deleted": -row["N_DELETED"]}
    moves = [f"{n:,} {how}" for how, n in parts.items() if n]
    if recoded := row["N_RECODED"]:
        moves.append(f"{abs(recoded):,} {'gained' if recoded > 0 else 'lost'} by recoding")
    if not moves:
        return " Its reports are those of the last run; the comparison or the settings changed."
    return f" Reports since the last run: {row['N_OLD']:,} then, {', '.join(moves)}."


def _say_other_changes(pairs: pl.DataFrame) -> None:
    ranked = pairs.sort(pl.col("SUBSET") != ALL, "FINDING", nulls_last=True, maintain_order=True)
    _say_pairs("Decided pairs that are back with more reports", ranked.filter("BACK"), most=None)
    for standing, words in _STANDINGS.items():
        _say_pairs(f"New signals, {words}", ranked.filter(CHANGE="new", STANDING=standing))
    _say_pairs("Gone signals", ranked.filter(CHANGE="gone"))
    for change in ("new", "gone"):
        _say_pairs(f"{change.capitalize()} {LISTS['RGPS_ONLY_CHANGE']}", ranked.filter(RGPS_ONLY_CHANGE=change))


def _say_pairs(title: str, pairs: pl.DataFrame, most: int | None = _PAIRS_IN_A_LINE) -> None:
    if named := [pair_title(row) for row in pairs[:most].to_dicts()]:
        more = f"; and {pairs.height - len(named):,} more" if pairs.height > len(named) else ""
        say(f"{title}: {'; '.join(named)}{more}.")


def _say_where(path: Path, previous_run: str | None, previous_stays: bool) -> None:
    say(f"Added {path}" + (f", and compared it with {previous_run}." if previous_run else "."))
    commands = {"All findings": command("findings", "-d", path)}
    if previous_run and previous_stays:
        commands["All changes"] = command("diff", path.with_name(previous_run), path)
    for title, typed in commands.items():
        out.print(plain(f"{title}: {typed}"), soft_wrap=True)  # On one line, so that it can be pasted.
