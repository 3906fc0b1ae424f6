"""The flame graph page, used in a browser as a reader would use it."""
import itertools
import re

import pytest

from support.annotated import TEXT, Build
from support.browser import Browser
from support.named_stacks import write_stacks
from support.slowed import slowed_pair
from support.writer import Recording

ROW_HEIGHT = 19
# Left to right, of 2,000 samples: faster 0-25%, fresh -35%, same -55%, slower -90%, vanished.
OLD = {("main", "faster"): 400, ("main", "same"): 199, ("main", "slower", "leaf"): 200,
       ("main", "vanished"): 200}
NEW = {("main", "faster"): 100, ("main", "same"): 201, ("main", "slower", "leaf"): 500,
       ("main", "fresh"): 200}


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with Browser(tmp_path_factory.mktemp("browser")) as instance:
        yield instance


@pytest.fixture
def show(perfq, browser, tmp_path):
    page = tmp_path / "flame.html"

    def open_page(*args, **window):
        perfq.run("export", *args, "-o", page)
        browser.open(page, **window)
        return page

    yield open_page
    assert browser.problems == []
    assert browser.requests == [page.as_uri()]


@pytest.fixture
def diff(show, browser, workshop, tmp_path):
    show(write_stacks(workshop, tmp_path / "old.data", OLD),
         write_stacks(workshop, tmp_path / "new.data", NEW), "--match", "name")
    return browser


def place(browser, part, depth):
    box = browser.box("#graph")
    return box["x"] + part * box["width"], box["y"] + (depth + 0.5) * ROW_HEIGHT


def name_at(browser, part, depth):
    browser.hover(*place(browser, part, depth))
    return browser.text("#tip").split("\n")[0]


def colours_at(browser, part):
    """Of twelve pixels in a row, above the label of a frame that main calls."""
    return set(map(tuple, browser.evaluate(f"""Array.from({{length: 12}}, (_, i) => {{
        const canvas = document.querySelector("#graph");
        return [...canvas.getContext("2d").getImageData(
            canvas.width * {part} + i, {2 * ROW_HEIGHT + 1}, 1, 1).data.slice(0, 3)];
    }})""")))


def table(browser):
    return browser.evaluate("""[...document.querySelectorAll("#table tbody tr")].map(
        (row) => [...row.cells].map((cell) => cell.firstChild.textContent))""")


def test_hover_has_both_sides(diff):
    assert [name_at(diff, part, 2) for part in (0.24, 0.26, 0.5, 0.89, 0.91)] == [
        "faster", "fresh", "same", "slower", "vanished"]
    assert "−50.00 ms (gone), significant" in diff.text("#tip")
    assert name_at(diff, 0.1, 3) == ""
    name_at(diff, 0.7, 2)
    assert re.search(r"old\s+50.0 ms\s+20.02%\s+0.0 ms\s+200\s+new\s+125.0 ms\s+49.95%\s+0.0 ms\s+"
                     r"500\s+\+75.0 ms \(\+150.0%\), significant", diff.text("#tip"))


def test_change_is_blue_or_orange_and_one_side_is_striped(diff):
    (faster,), (same,), (slower,) = (colours_at(diff, part) for part in (0.1, 0.5, 0.7))
    assert faster[2] - faster[0] > 100 and slower[0] - slower[2] > 100
    assert max(same) - min(same) < 10
    assert len(colours_at(diff, 0.3)) > 1 and len(colours_at(diff, 0.95)) > 1
    assert {"within noise", "new", "gone"} <= set(diff.text("#legend").split("\n"))


def test_a_click_zooms(diff):
    diff.click(*place(diff, 0.7, 2))
    assert [name_at(diff, 0.01, depth) for depth in range(4)] == ["all", "main", "slower", "leaf"]
    diff.click_on("#reset")
    assert name_at(diff, 0.01, 2) == "faster"


def test_keys_alone_move_zoom_and_choose_widths(diff):
    diff.press("Tab", "Tab", "Tab", "ArrowDown", "ArrowDown", "ArrowLeft")
    assert diff.text("#tip strong") == "same"
    diff.press("Enter")
    assert name_at(diff, 0.99, 2) == "same"
    diff.press("Escape")
    assert name_at(diff, 0.99, 2) == "vanished"
    diff.press("/", "Tab", "ArrowDown", "ArrowDown")
    assert name_at(diff, 0.99, 2) == "slower"


def test_search_counts_nested_matches_once_and_goes_to_them(diff):
    diff.press("/", *"/slower|leaf/")
    assert diff.text("#found") == "2 frames: 20.02% → 49.95%"
    diff.press("Enter", "Enter")
    assert diff.text("#tip strong") == "leaf"
    assert diff.text("#found").startswith("2 of 2 frames")
    diff.press(*"(/")
    assert "Invalid regular expression" in diff.text("#found")


def test_the_table_ranks_by_change_and_leads_to_the_graph(diff):
    rows = table(diff)
    assert {row[0] for row in rows[:2]} == {"faster", "leaf"}
    assert ["faster", "100.0 ms", "40.04%", "25.0 ms", "9.99%", "−75.0 ms", "−75.0%",
            "significant"] in rows
    assert (rows[-1][0], rows[-1][-1]) == ("same", "within noise")
    diff.click_on("#table tbody tr:last-child button")
    assert diff.text("#tip strong") == "same"


def test_names_stay_text(show, browser, workshop, tmp_path):
    names = ["</script><script>alert(1)</script>", "<!--<script>", "@PROFILE@ &amp; \"\\",
             "vector<int>"]
    show(write_stacks(workshop, tmp_path / "<b>.data", {("main", name): 1 for name in names}))
    assert [name_at(browser, part, 2) for part in (0.1, 0.3, 0.6, 0.9)] == sorted(names)
    assert sorted(row[0] for row in table(browser)) == sorted(names)
    assert browser.text("h1") == "<b>.data"


def test_warnings_and_an_empty_selection_are_shown(show, browser, tmp_path):
    recording = Recording()
    app = recording.process(1, "app")
    app.sample(app.map_range("/opt/<i>.so", 0x7000_0000).start, callers=[])
    data = recording.write(tmp_path / "perf.data")
    show(data)
    assert "/opt/<i>.so" in browser.text("#warnings")
    show(data, "--comms", "other")
    assert browser.text("#left-out") == "No samples pass the filters."


def test_a_huge_profile_says_what_is_left_out(show, browser, workshop, tmp_path):
    rare = {("main", "a", *start, *"c" * 100): 1 for start in itertools.product("ab", repeat=10)}
    deep = ("main", *"b" * 200, "hot")
    page = show(write_stacks(workshop, tmp_path / "perf.data", {**rare, deep: 1024}))
    assert page.stat().st_size < 200_000
    assert "103,424 frames, each at most 0.049%" in browser.text("#left-out")
    assert name_at(browser, 0.25, 2) == "a" and "50.00%" in browser.text("#tip")
    browser.press("/", *"hot", "Enter")
    assert browser.text("#found") == "1 of 1 frame: at least 50.00%"
    assert browser.text("#tip strong") == "hot"
    assert browser.evaluate("document.querySelector('#viewport').scrollTop") > 150 * ROW_HEIGHT


def test_search_ignores_case_and_outer_spaces_and_its_match_outlasts_the_box(diff):
    for text in (" SLOWER ", " /^SLOWER/ "):
        diff.press("/", *text)
        assert diff.text("#found") == "1 frame: 20.02% → 49.95%"
        diff.press("Enter", "Tab")
    diff.press("Tab", "ArrowDown")
    assert diff.text("#tip strong") == diff.text("#chosen") == "leaf"


def test_escape_works_wherever_the_focus_is(diff):
    diff.click(*place(diff, 0.7, 2))
    diff.press("/", *"leaf")
    diff.click_on("h1")
    diff.press("Escape")
    assert name_at(diff, 0.01, 2) == "faster" and diff.text("#found")
    diff.press("Escape")
    assert not diff.text("#found")


def test_the_url_keeps_the_settings_and_back_undoes_a_zoom(diff, tmp_path):
    diff.press("/", *"leaf", "Tab", "ArrowDown", "ArrowDown")
    diff.click(*place(diff, 0.9, 2))
    fragment = diff.evaluate("location.hash")
    diff.go_back()
    assert name_at(diff, 0.01, 2) == "faster"
    diff.open(tmp_path / "flame.html", fragment=fragment)
    assert name_at(diff, 0.01, 2) == "slower" and diff.text("#found").startswith("1 frame")
    assert diff.evaluate("[byId('search').value, byId('width').value]") == ["leaf", "new"]
    diff.open(tmp_path / "flame.html", fragment="#zoom=3:other&width=9")
    assert name_at(diff, 0.99, 2) == "vanished"


def copied(browser):
    return browser.evaluate("""(() => {
        const clipboardData = new DataTransfer();
        document.dispatchEvent(new ClipboardEvent("copy", {clipboardData}));
        return clipboardData.getData("text/plain") || String(getSelection()); })()""")


def test_copying_takes_what_was_chosen_last(diff):
    name = diff.box("#table tr:last-child .name")
    diff.click(name["x"] + 5, name["y"] + 8, count=2)
    assert copied(diff) == "same"
    diff.click(*place(diff, 0.7, 2))
    assert name_at(diff, 0.5, 3) == "leaf" and copied(diff) == "slower"


def test_back_undoes_a_zoom_and_keeps_a_later_search(diff):
    diff.click(*place(diff, 0.7, 2))
    diff.press("/", *"leaf")
    diff.go_back()
    assert name_at(diff, 0.01, 2) == "faster" and diff.text("#found").startswith("1 frame")
    assert diff.evaluate("location.hash") == "#search=leaf"


def test_in_a_small_window_find_and_enter_show_each_match(show, browser, workshop, tmp_path):
    stacks = {("main", "hot"): 3, ("main", *"ab" * 20, "hot"): 2}
    show(write_stacks(workshop, tmp_path / "perf.data", stacks), width=400, height=300)
    browser.click_on("#table button")
    browser.press("Enter")
    assert browser.text("#found").startswith("2 of 2 frames")
    browser.evaluate("scrollTo(0, 0)")
    browser.press("Enter", "Enter")
    browser.settle()
    top = browser.box("#viewport")["y"] - browser.evaluate("graph.viewport.scrollTop")
    y = top + 42 * ROW_HEIGHT
    assert 0 <= y <= 300 - ROW_HEIGHT and browser.text("#chosen") == "hot"


@pytest.mark.parametrize("label, fitted", [
    ("org/example/shop/orders/Basket.total", "…Basket.total"),
    ("rustc_middle::ty::List<Clause>::fold [inlined in new]", "…List‹…›::fold"),
    ("shop::Basket::total(int, char const*) const", "…Basket::total"),
    ("a_very_long_name_of_a_function_v2", "a_very_…ction_v2")])
def test_a_label_that_is_too_long_keeps_its_end(diff, label, fitted):
    by_letters = "{measureText: (text) => ({width: text.length})}"
    assert diff.evaluate(f"Graph.fit({by_letters}, {label!r}, 16)") == fitted


def test_the_pages_of_one_recording_of_lines_and_of_several_runs(show, browser, tmp_path):
    for name, count in ("a1", 100), ("a2", 102), ("b1", 300), ("b2", 305):
        (tmp_path / name).write_text(f"main (app.py:9);load (app.py:3) {count}\n"
                                     "main (app.py:9);save (app.py:6) 100\n")
    show("a2")
    assert table(browser) == [["load", "102", "50.50%", "102"], ["save", "100", "49.50%", "100"]]
    assert not browser.text("#width-choice") and name_at(browser, 0.9, 2) == "save"
    show("a2", "-s", "srcline")
    assert [name_at(browser, 0.1, depth) for depth in (1, 2)] == ["app.py:9", "app.py:3"]
    show("a1", "a2", "--vs", "b1", "b2")
    assert table(browser)[0][0] == "load" and table(browser)[0][-1] == "significant"
    assert "spread between runs" in browser.text("#table-note")


def test_names_can_be_selected_and_copied(diff):
    diff.click(*place(diff, 0.7, 2))
    assert copied(diff) == "slower"
    for selector, name in (("#chosen", "slower"), ("#table tr:last-child .name", "same")):
        box = diff.box(selector)
        diff.drag(box["left"] + 1, box["y"] + box["height"] / 2, box["right"] - 1)
        assert diff.evaluate("String(getSelection())") == name


def test_a_narrow_dark_window(diff, tmp_path):
    diff.open(tmp_path / "flame.html", width=380, theme="dark")
    name = diff.box("#table .name")
    assert name["width"] > 20 and name["height"] < 30
    assert diff.evaluate("document.documentElement.scrollWidth") <= 380
    assert diff.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(20, 23, 26)"
    assert all(max(colour) < 100 for colour in colours_at(diff, 0.5))


def test_the_graph_stays_under_the_pointer_and_the_tip_follows_scrolling(
        show, browser, workshop, tmp_path):
    deep, low = ("main", *"ab" * 40), ("main", *"cd" * 13, "low")
    show(write_stacks(workshop, tmp_path / "perf.data", {deep: 1, low: 1}))
    assert name_at(browser, 0.7, 27) == "d"
    browser.settle(f"byId('viewport').scrollTop = {ROW_HEIGHT}")
    assert browser.text("#tip strong") == "low"
    browser.click(*place(browser, 0.7, 27))
    browser.settle()
    assert name_at(browser, 0.1, 27) == "low"


def test_the_heading_names_the_filters_and_is_about_what_they_pass(diff, show, tmp_path):
    assert not diff.text("#filters") and "within noise" in diff.text("#summary")
    show(tmp_path / "old.data", tmp_path / "new.data", "--focus", "slower", "--new-tid", "1,2")
    assert diff.text("#filters") == "Made with --focus slower --new-tid 1,2"
    show(tmp_path / "old.data", tmp_path / "new.data", "--focus", "slower")
    assert diff.text("#summary").endswith("+75.0 ms (+150.0%), significant")


def test_figures_are_rounded_as_on_the_command_line(perfq, show, browser, workshop, tmp_path):
    """With samples of 0.25 ms, 1 and 3 of them are exact ties, and so is 1 in 800."""
    files = [write_stacks(workshop, tmp_path / name, {("main", "tie"): few, ("main", "big"): many})
             for name, few, many in (("old.data", 1, 799), ("new.data", 15, 4500))]
    show(*files, "--match", "name")
    lines = perfq.run("diff", *files, "--match", "name", "-q").stdout.splitlines()
    for line, row in zip(lines, table(browser), strict=True):
        assert line.split()[:7] == " ".join([row[1], row[3], row[5], row[6]]).split()
    assert table(browser)[1][2] == "0.12%"


def test_the_page_leads_with_what_explain_says(perfq, show, browser, workshop, tmp_path):
    files = slowed_pair(workshop, tmp_path)
    show(*files)
    verdict, causes = perfq.run("explain", *files).stdout.strip().split("\n\n", 1)
    assert (browser.text("#verdict"), browser.text("#causes")) == (verdict, causes)
    assert verdict.startswith("Slower") and "+ sink = x * x;" in causes
    assert browser.box("#causes")["y"] < browser.box("#summary")["y"]


def test_a_function_that_one_side_inlines_keeps_its_mark(show, browser, workshop, tmp_path):
    outlined = TEXT.replace("static inline __attribute__((always_inline))", "KEEP static")
    show(*(Build(workshop, tmp_path / name, text).record([(["store", "middle-calls"], 3)])
           for name, text in (("old", outlined), ("new", TEXT))))
    assert [row[0] for row in table(browser)] == ["store [inlined in new]"]
    browser.press("/", *"store [inlined in new]")
    assert browser.text("#found").endswith("100.00% → 100.00%")
