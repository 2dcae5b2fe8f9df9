"""The page as one file within its size limit: its contents, script and style, and the policy that lets those run."""

import base64
import hashlib
import posixpath
import re
from importlib import resources
from typing import Any

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from vaersmine.columns import ALL
from vaersmine.outputs import wording
from vaersmine.outputs.page.contents import page_contents
from vaersmine.outputs.page.packed_tables import ByteBudget, shortened
from vaersmine.outputs.page.texts import page_texts
from vaersmine.outputs.signal_lists import SignalLists
from vaersmine.phrases import visible
from vaersmine.rundir.reader import StoredRun

MOST_BYTES = 10_000_000
# For the script, the style and the texts, unless they turn out to need more.
_BYTES_BESIDE_TABLES = 300_000
_LONGEST_TEXT = 1500
_FINDINGS_IN_PREVIEW = 25


def make_page(lists: SignalLists, run: StoredRun) -> str:
    texts = page_texts(run, lists)
    room = MOST_BYTES - _BYTES_BESIDE_TABLES
    while True:
        budget = ByteBudget(max(room, 0))
        page = _render(run, lists, texts | page_contents(run, lists, budget))
        excess = len(page.encode()) - MOST_BYTES
        if excess < 0 or room <= 0:
            return page
        room -= budget.left + excess + _BYTES_BESIDE_TABLES


def _render(run: StoredRun, lists: SignalLists, data: dict[str, Any]) -> str:
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False, "allow_nan": False}
    script, style = bundled_script(), own_file("report.css")
    leads = run.findings_in_focus(lists.findings).filter("LEAD", SUBSET=ALL, STANDING="review")
    return environment.from_string(own_file("report.html")).render(
        policy=Markup(content_policy(script, style)),
        script=Markup(script),
        style=Markup(style),
        data=_printable(data),
        data_sentence=wording.data_sentence(lists.manifest),
        first_findings=_printable(leads.select("FINDING", "TITLE", "WHY").head(_FINDINGS_IN_PREVIEW).to_dicts()),
        program=f"{lists.manifest.program} {lists.manifest.program_version}",
    )


def _printable(value: Any) -> Any:
    """Every text short and free of control characters. Packed tables are bytes, which have seen to that."""
    if isinstance(value, dict):
        return {key: _printable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_printable(item) for item in value]
    if isinstance(value, bytes):
        return value.decode()
    return shortened(visible(value), _LONGEST_TEXT) if isinstance(value, str) else value


_IMPORT = re.compile(r'^import (\{[^}]*\}) from "([^"]+)";\n', re.MULTILINE)
_EXPORT = re.compile(r"^export ((?:async function|function|const|class) (\w+))", re.MULTILINE)


def own_file(path: str) -> str:
    return resources.files(__package__).joinpath(*path.split("/")).read_text(encoding="utf-8")


def bundled_script(entry: str = "main.js") -> str:
    """The modules as one, each after those it imports and in a scope of its own. A lone file cannot import."""
    modules: dict[str, str] = {}

    def add(path: str) -> None:
        def imported(statement: re.Match[str]) -> str:
            other = posixpath.normpath(posixpath.join(posixpath.dirname(path), statement[2]))
            if other not in modules:
                add(other)
            return f'const {statement[1]} = modules["{other}"];\n'

        source = _IMPORT.sub(imported, own_file(f"scripts/{path}"))
        exports = ", ".join(name for _, name in _EXPORT.findall(source))
        body = _EXPORT.sub(r"\1", source)
        modules[path] = f'modules["{path}"] = await (async () => {{\n{body}return {{ {exports} }};\n}})();\n'

    add(entry)
    return "const modules = {};\n" + "".join(modules.values())


def content_policy(script: str, style: str) -> str:
    """No network, and no script or style but these."""

    def digest(text: str) -> str:
        return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"

    return (
        f"default-src 'none'; script-src {digest(script)}; style-src {digest(style)}; img-src data:; "
        "base-uri 'none'; form-action 'none'"
    )
