"""The manual's links lead somewhere, and its table of warnings is that of the program."""
import re

from support import paths

PAGES = sorted((paths.SOURCE / "docs").glob("*.md"))
README = paths.SOURCE / "README.md"


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_to_a_file_and_a_heading():
    broken = []
    for page in [README, paths.SOURCE / "CHANGELOG.md", *PAGES]:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or anchor and anchor not in anchors_of(target):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES if f"(docs/{page.name})" not in README.read_text()] == []


def test_every_warning_of_the_daemon_is_in_the_table():
    table = (paths.SOURCE / "docs" / "warnings.md").read_text()
    listed = set(re.findall(r"`([a-z-]+)`", "".join(re.findall(r"^\|[^|]*", table, re.M))))
    sources = "".join(file.read_text() for file in (paths.SOURCE / "daemon").rglob("*.c"))
    given = set(re.findall(r'\bwarnings_add\w*\([^,"]*,\s*"([a-z-]+)"', sources))
    assert "truncated" in given and given - listed == set()
    assert {code for code in listed if f'"{code}"' not in sources} == {"old-daemon"}
