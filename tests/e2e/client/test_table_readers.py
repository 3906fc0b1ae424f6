"""CSV as a spreadsheet takes it, and Markdown as GitHub's own parser does."""
import gzip
from xml.etree import ElementTree

import pytest

from support import need
from support.scripted import Scripted, row, table
from support.workshop import run

NAMES = [
    "=1+1", "+1+1", "-1+1", "@SUM(1)", 'say "a, b"', "operator|", "operator||(a const&, b*)",
    "vector<int>::at", "__libc_start_main__", "*a* **b**", "`code`", "[a](b)", "~Foo ~~a~~",
    "<img src=x>", "a\\|b", "&amp;", "größe", "lambda#1", "$a$b$",
    "www.example.org", "http://example.org", "memcpy@plt.sec",
]


@pytest.fixture
def output(cold_perfq):
    with Scripted(cold_perfq) as daemon:
        daemon.script = table([row(name, 300, 100) for name in NAMES])
        yield lambda kind: cold_perfq.run("diff", "a", "b", "--all", "--format", kind).stdout


def test_a_spreadsheet_has_names_as_text_and_figures_as_numbers(output, tmp_path):
    (tmp_path / "diff.csv").write_text(output("csv"))
    run(need("ssconvert"), "diff.csv", "diff.gnumeric", cwd=tmp_path,
        env={"LC_ALL": "C.UTF-8", "HOME": str(tmp_path)})
    columns = {}
    for cell in ElementTree.parse(gzip.open(tmp_path / "diff.gnumeric")).iterfind(".//{*}Cell"):
        columns.setdefault(cell.get("Col"), []).append((cell.get("ValueType"), cell.text))
    columns = {cells[0][1]: cells[1:] for cells in columns.values()}
    text, number = "60", "40"
    assert [(kind, name.lstrip("'")) for kind, name in columns["symbol"]] == [
        (text, name) for name in NAMES]
    assert set(columns["change"]) == {(number, "-200000000")}


def test_a_pull_request_shows_a_table_with_the_very_names(output):
    html = run(need("cmark-gfm"), "--unsafe", "-e", "table", "-e", "strikethrough", "-e",
               "autolink", input=output("markdown"))
    _, shown = ElementTree.fromstring(f"<page>{html}</page>").iter("table")
    column = [title.text for title in shown.iter("th")].index("Symbol")
    cells = [line[column] for line in shown.find("tbody")]
    assert ["".join(cell.itertext()) for cell in cells] == NAMES
    assert {child.tag for cell in cells for child in cell} <= {"code"}
