"""The built book in Chromium, opened from its files with the network blocked.

FUZZYREPRO_TEST_BROWSER names its executable, if it is not on the PATH.
"""

import html
import json
import re
import socket
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit
from urllib.request import url2pathname

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from fuzzyrepro import RuleBase, TakagiSugeno, datasets
from fuzzyrepro.models.partition import Partition
from fuzzyrepro.study import claims
from fuzzyrepro.tuning.published import TABLE_1, table_1_model
from fuzzyrepro_book.live.weight import weight_sweep

AUDIT = Path(__file__).with_name("audit.js").read_text(encoding="utf-8")
DESKTOP = {"viewport": {"width": 1280, "height": 900}}
PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}
LIVE = {
    "triangles": "takagi-sugeno",
    "ants": "cacs",
    "spread": "population-models",
    "weight": "landsat",
}
expect.set_options(timeout=30_000)


# Every page


@cache
def anchors(path):
    return set(map(html.unescape, re.findall(r'\sid="([^"]*)"', path.read_text(encoding="utf-8"))))


@cache
def is_broken(link, site):
    """Whether a link leads to no file of the site or no place in it. Other sites are not tried."""
    url = urlsplit(link)
    if url.scheme != "file":
        return False
    target = Path(url2pathname(url.path))
    if not (target.is_file() and target.is_relative_to(site)):
        return True
    return bool(url.fragment) and unquote(url.fragment) not in anchors(target)


def faults_of(page, path, site):
    page.faults.clear()
    page.goto(path.as_uri())
    for figure in page.locator(".live").all():
        bring_up(figure)
    found = page.evaluate(AUDIT, page.viewport_size["width"])
    broken = [f"broken link: {link}" for link in set(found["links"]) if is_broken(link, site)]
    return page.faults + found["faults"] + broken


@pytest.mark.parametrize("screen", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_no_page_has_a_fault(tab, site, screen):
    pages = sorted(set(site.rglob("*.html")) - set(site.glob("_static/**/*.html")))
    assert len(pages) > len(list(site.parent.glob("notebooks/*.ipynb"))) > 0
    page = tab(screen)
    faults = [
        f"{path.relative_to(site)}: {fault}"
        for path in pages
        for fault in faults_of(page, path, site)
    ]
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize("screen", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_a_search_from_the_front_page_leads_to_the_chapter(tab, site, screen):
    page = tab(screen)
    page.goto((site / "index.html").as_uri())
    page.locator(".search-button__button:visible").first.click()
    page.locator("input[type=search]:visible").fill("pheromone")
    page.keyboard.press("Enter")
    page.wait_for_url("**/search.html?q=pheromone")
    expect(page.locator(".search-summary")).to_contain_text("found")
    page.locator("ul.search a[href^='notebooks/cacs.html']").first.click()
    expect(page.locator("article")).to_contain_text("pheromone")
    assert page.faults == []


def test_on_a_phone_our_numbers_are_in_view_under_their_names(tab, site):
    page = tab(PHONE)
    for path, table, label in [
        ("book/verdicts.html", "#the-claims-by-chapter", '"Ours"'),
        ("book/reference/benchmarks.html", "article", '"Measured"'),
        ("notebooks/cacs.html", "#cacs-table2", "none"),  # it fits, and keeps its columns
        ("notebooks/cacs-against-sga.html", "#cacs-table3", "none"),
    ]:
        page.goto((site / path).as_uri())
        cells = page.locator(f"{table} td:not(:empty)").evaluate_all(
            """(cells) => cells.map((cell) =>
                [cell.getBoundingClientRect().right, getComputedStyle(cell, "::before").content])"""
        )
        assert max(right for right, _ in cells) <= PHONE["viewport"]["width"], path
        assert label in {name for _, name in cells}, path


def test_a_tap_enlarges_a_figure_and_another_shrinks_it(tab, site):
    page = tab(PHONE)
    page.goto((site / "notebooks/cacs.html").as_uri())
    image = page.locator("#cacs-fig4 img")
    expect(image).to_have_class(re.compile("small"))
    small = image.bounding_box()["width"]
    image.tap()
    assert image.bounding_box()["width"] > 2 * small
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["viewport"]["width"]
    image.tap()
    assert image.bounding_box()["width"] == small


def numbers(text):
    """As the verdicts page would print them, since the evidence may have more digits."""
    found = re.findall(r"-?\d(?:[\d,.]*\d)?(?:e-\d+)?", text)
    return {claims.number(float(number.replace(",", ""))) for number in found}


def test_each_verdict_leads_to_its_number_and_interval(tab, site):
    page, evidence, faults = tab(), {}, []
    page.goto((site / "book/verdicts.html").as_uri())
    rows = page.locator("#the-claims-by-chapter tbody tr").evaluate_all(
        """(rows) => rows.map(({ cells: [claim, verdict, , ours] }) =>
            [verdict.querySelector("a").href, claim.innerText, ours.innerText])"""
    )
    assert len(rows) == len(pd.read_csv(site.parent / "results/claims.csv"))
    for link, claim, ours in rows:
        if link not in evidence:
            page.goto(link)
            evidence[link] = page.locator(f"#{urlsplit(link).fragment}").inner_text()
        if not numbers(ours) <= numbers(evidence[link]):
            faults.append(f"{claim!r}: {ours!r} is not at {link}")
    assert not faults, "\n".join(faults)


PICTURE = "<svg xmlns='http://www.w3.org/2000/svg' width='9' height='9'/>"
SOUND = """<!doctype html><meta name="viewport" content="width=device-width">
<script src="{mathjax}"></script><p id="top">From $5 to $6, \\(x^2\\).</p>
<img src="dot.svg" alt="A dot"><a href="#top">Up</a><a href="dot.svg">File</a>
<pre style="overflow: auto">{{{{ name }}}} \\frac {long}</pre>"""
FAULTY = [
    ("console error", "<script>console.error('Oh')</script>"),
    ("console error", "<script>missing()</script>"),
    ("console error", "<script src='missing.js'></script>"),
    ("broken image", "<img src='page.html' alt='Not a picture'>"),
    ("broken link", "<a href='missing.html'>Go</a>"),
    ("broken link", "<a href='page.html#bottom'>Go</a>"),
    ("broken link", "<a href='../outside.txt'>Go</a>"),
    ("raw TeX", "<p>The width $b$</p>"),
    ("raw TeX", "<p>The width \\sigma</p>"),
    ("raw TeX", "<p>\\(\\sigmaa\\)</p>"),
    ("raw TeX", "<p>\\(x^1^2\\)</p>"),
    ("unfilled value", "<article><details>E is {{ error }}</details></article>"),
    ("no alt text", "<img src='dot.svg'>"),
    ("no alt text", "<img src='dot.svg' alt='dot.svg'>"),
    ("no alt text", "<div role='img'></div>"),
    ("hidden scroll", "<article><div style='overflow: auto'><p style='width: 400px'>Wide</div>"),
    (
        "verdict out of view",
        "<div style='overflow: auto'><p class='verdict' style='width: 400px'>missed</div>",
    ),
    ("small figure", "<article><figure><img src='dot.svg' alt='A dot'></figure></article>"),
    ("sideways scroll", "<p style='width: 400px'>Wide</p>"),
    ("sideways scroll", "<main style='overflow: auto'><p style='width: 400px'>Wide</p></main>"),
]


def test_each_check_finds_its_fault_and_no_other(tab, site, tmp_path):
    small = tmp_path / "site"
    small.mkdir()
    (small / "dot.svg").write_text(PICTURE, encoding="utf-8")
    (tmp_path / "outside.txt").touch()
    mathjax = (site / "_static" / "mathjax" / "tex-chtml-full.js").as_uri()
    page = tab(PHONE)

    def kinds(extra):
        sound = SOUND.format(mathjax=mathjax, long="wide " * 50)
        (small / "page.html").write_text(sound + extra, encoding="utf-8")
        return {fault.split(":")[0] for fault in faults_of(page, small / "page.html", small)}

    assert kinds("") == set()
    assert [(kinds(extra), extra) for _, extra in FAULTY] == [({k}, extra) for k, extra in FAULTY]
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        assert "network" in kinds(f"<script src='http://127.0.0.1:{port}/a.js'></script>")
        server.setblocking(False)
        with pytest.raises(BlockingIOError):  # the request never left the browser
            server.accept()


# The live figures


def picture(figure):
    """The traces of each of a figure's plots, once plotly has drawn all that was asked of it."""
    read = """async (figure) => {
        const plots = [...figure.querySelectorAll(".live-plot > [role=img]")];
        await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
        return JSON.stringify(plots.map((plot) => plot.data));
    }"""
    return json.loads(figure.evaluate(read))


def bring_up(figure):
    figure.scroll_into_view_if_needed()
    figure.locator(".live-plot").last.locator(".main-svg").first.wait_for()


def open_live(page, site, kind):
    page.goto((site / "notebooks" / f"{LIVE[kind]}.html").as_uri())
    page.evaluate("window.MathJax?.startup?.promise")
    figure = page.locator(f".live-{kind}")
    bring_up(figure)
    return figure


def centre(element):
    element.evaluate("(element) => element.scrollIntoView({block: 'center', behavior: 'instant'})")
    box = element.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def drag(page, start, dx, dy, touch):
    path = [(start[0] + share * dx, start[1] + share * dy) for share in np.linspace(0, 1, 6)]
    if touch:
        send = page.context.new_cdp_session(page).send
        for kind, (x, y) in zip(["touchStart"] + 5 * ["touchMove"], path, strict=True):
            send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
        send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    else:
        page.mouse.move(*start)
        page.mouse.down()
        page.mouse.move(*path[-1], steps=5)
        page.mouse.up()


def shown_error(figure):
    return float(re.match(r"E = ([\d.e-]*\d)", figure.get_by_role("status").inner_text())[1])


@pytest.mark.parametrize("kind", LIVE)
@pytest.mark.parametrize("hand", ["mouse", "keyboard", "touch"])
def test_every_control_changes_the_picture(tab, site, kind, hand):
    page = tab(PHONE if hand == "touch" else DESKTOP)
    figure = open_live(page, site, kind)
    controls = figure.locator("input, select, button").filter(has_not_text="Play").all()
    assert controls
    for control in reversed(controls):  # so that Reset and Back have something to undo
        before, tag = picture(figure), control.evaluate("(control) => control.type")
        if hand == "keyboard":
            control.focus()
            page.keyboard.press("Shift+Tab")
            page.keyboard.press("Tab")
            expect(control).to_be_focused()
            page.keyboard.press({"range": "ArrowUp", "select-one": "ArrowDown"}.get(tag, "Space"))
        elif tag == "select-one":  # its list is the system's own
            control.select_option(index=1)
        else:
            box = control.bounding_box()
            low = tag == "range" and control.evaluate("(slider) => slider.value / slider.max") < 0.5
            spot = {"x": box["width"] * (0.8 if low else 0.25), "y": box["height"] / 2}
            (control.tap if hand == "touch" else control.click)(position=spot)
        assert picture(figure) != before, control.evaluate("(control) => control.outerHTML")
    assert page.faults == []


@pytest.mark.parametrize("kind", LIVE)
def test_the_controls_and_the_picture_agree_after_leaving_and_going_back(tab, site, kind):
    def state(figure):
        read = "(controls) => controls.map((control) => [control.value, control.checked])"
        return figure.locator("input, select").evaluate_all(read), picture(figure)

    page = tab()
    figure = open_live(page, site, kind)
    fresh = state(figure)
    for menu in figure.locator("select").all():
        menu.select_option(index=1)
    figure.get_by_role("slider").first.fill("1")
    changed = state(figure)
    page.goto((site / "book/glossary.html").as_uri())
    page.go_back()
    bring_up(figure)
    assert fresh != changed and state(figure) in (fresh, changed)


@pytest.mark.parametrize("hand", ["mouse", "touch"])
def test_dragging_a_triangle_gives_pythons_error(tab, site, hand):
    touch = hand == "touch"
    page = tab(PHONE if touch else DESKTOP)
    figure = open_live(page, site, "triangles")
    x, y = datasets.benchmark_function()
    rules = np.array(TABLE_1)
    assert shown_error(figure) == pytest.approx(table_1_model().error(x, y), rel=1e-3)

    curve, sets = figure.locator(".live-area").all()
    across, up = sets.bounding_box()["width"], curve.bounding_box()["height"] / 1.1
    for name, dx, dy in [("a", -30, 0), ("b", -20, 0), ("w", 0, 40)]:
        drag(page, centre(figure.locator(f"[data-name={name}]")), dx, dy, touch)
    rules[0] += -30 / across, 2 * 20 / across, -40 / up
    assert shown_error(figure) == pytest.approx(TakagiSugeno(*rules.T).error(x, y), rel=1e-3)

    # Rule 4 has no handle yet, and is taken by its peak.
    middle = centre(sets)
    peak = middle[0] + (rules[3, 0] - 0.5) * across, sets.bounding_box()["y"] + 10
    drag(page, peak, 40, 0, touch)
    rules[3, 0] += 40 / across
    model = TakagiSugeno(*rules.T)
    assert shown_error(figure) == pytest.approx(model.error(x, y), rel=1e-3)
    output = picture(figure)[0][-1]
    np.testing.assert_allclose(output["y"], model.predict(output["x"]), atol=1e-3)

    if touch:  # a slanted swipe over the triangles scrolls the page, and moves none of them
        start, scrolled = centre(sets), page.evaluate("scrollY")
        drag(page, start, 20, -150, touch)
        page.wait_for_function(f"scrollY > {scrolled}")
        assert shown_error(figure) == pytest.approx(model.error(x, y), rel=1e-3)
    assert page.faults == []


def test_the_browsers_equations_equal_pythons(tab, site):
    page = tab()
    page.add_script_tag(path=site / "_static" / "live" / "inference.js")
    x, y = datasets.benchmark_function()
    rng = np.random.default_rng(0)
    on_edges = [[x[10], 2 * (x[20] - x[10]), 0.7]]
    cases = [TABLE_1, on_edges, *(rng.uniform(0.001, 1, (n, 3)) for n in range(1, 31))]
    evaluate = """([x, y, rules]) =>
        [x.map((x) => Inference.output(x, rules)), Inference.error(x, y, rules)]"""
    for rules in cases:
        table = pd.DataFrame(rules, columns=["a", "b", "w"])
        outputs, error = page.evaluate(evaluate, [x.tolist(), y.tolist(), table.to_dict("records")])
        model = TakagiSugeno(table["a"], table["b"], table["w"])
        np.testing.assert_allclose(outputs, model.predict(x), rtol=0, atol=1e-12)
        assert error == pytest.approx(model.error(x, y), rel=1e-12)


def offered(site, kind):
    return pd.read_csv(site.parent / "results" / f"live-{kind}.csv")


def test_the_ants_stand_where_they_were_recorded_and_play_stops_at_the_end(tab, site):
    page = tab()
    figure = open_live(page, site, "ants")
    data = offered(site, "ants")
    frames = [
        frame for _, frame in data[data["variable"] == data["variable"][0]].groupby("iteration")
    ]
    slider = figure.get_by_role("slider")
    for index in (0, 7, len(frames) - 3):
        slider.fill(str(index))
        np.testing.assert_allclose(picture(figure)[0][-1]["x"], frames[index]["value"], atol=1e-3)
    figure.get_by_role("button", name="Play").click()
    expect(slider).to_have_attribute("aria-valuetext", f"{data['iteration'].max():,}")
    expect(figure.get_by_role("button", name="Play")).to_be_visible()


@pytest.mark.parametrize("zoom", [False, True])
def test_every_ant_is_drawn_to_the_end_of_the_run(tab, site, zoom):
    figure = open_live(tab(), site, "ants")
    figure.get_by_role("checkbox").set_checked(zoom)
    slider = figure.get_by_role("slider")
    slider.fill(slider.get_attribute("max"))
    last = offered(site, "ants").query("iteration == iteration.max()")
    for index, (_, ants) in enumerate(last.groupby("variable", sort=False)):
        figure.locator("select").select_option(index=index)
        picture(figure)
        expect(figure.locator(".live-plot").first.locator(".point")).to_have_count(len(ants))


def test_the_groups_are_sorted_from_the_first_generation_on(tab, site):
    whole, islands, _ = (
        np.array(p[0]["z"], float) for p in picture(open_live(tab(), site, "spread"))[:3]
    )
    for group in whole, islands[:4, :4], islands[-4:, -4:]:
        assert (np.diff(group.ravel()) <= 0).all() and np.ptp(group) > 0


def test_the_weights_stand_on_a_true_scale(tab, site):
    for traces in picture(open_live(tab(), site, "weight")):
        assert traces[0]["x"] == offered(site, "weight")["w"].tolist()


def test_better_individuals_are_never_darker(tab, site):
    figure = open_live(tab(), site, "spread")
    figure.get_by_role("slider").fill("3")
    data = offered(site, "spread")
    now = data[(data["operators"] == data["operators"][0]) & (data["generation"] == 3)]
    for index, (_, model) in enumerate(now.groupby("model", sort=False)):
        cells = np.array(picture(figure)[index][0]["z"], float)
        assert np.isfinite(cells).sum() == len(model)
        holders = (model["fitness"] == model["fitness"].min()).sum()
        expect(figure.locator(".live-note").nth(index)).to_contain_text(f"held by {holders}")
    shades = cells.ravel()[np.argsort(model["fitness"].to_numpy())]  # the grid, row by row
    assert (np.diff(shades) <= 0).all() and shades[0] > shades[-1]


def test_each_weight_lists_as_many_rules_as_it_kept(tab, site):
    figure = open_live(tab(), site, "weight")
    for index, (_, kept, error) in enumerate(offered(site, "weight").to_numpy()):
        figure.get_by_role("slider").fill(str(index))
        expect(figure.locator("li")).to_have_count(int(kept))
        expect(figure.get_by_role("status")).to_contain_text(
            re.compile(f"^{kept:,.0f} of .* {error:.1f}%")
        )


def test_a_users_words_stay_text(tab, site, tmp_path):
    words = "</script><b>x</b> &amp; \\(a\\) $b$ <!--"
    rules = RuleBase([Partition([0, 1], words)], [words, "b"], [[(0, 0, 0)], [(0, 1, 1)]], [0, 1])
    live = weight_sweep(
        rules, {0.1: np.array([True, True])}, np.array([[0.0], [1.0]]), [words, "b"]
    )
    path = tmp_path / "page.html"
    base = f'<!doctype html><base href="{(site / "notebooks").as_uri()}/">'
    path.write_text(base + live["html"], encoding="utf-8")
    page = tab()
    page.goto(path.as_uri())
    assert page.locator("li").all_text_contents() == [rules.sentence(0), rules.sentence(1)]
    assert page.faults == []


def test_a_figure_follows_the_theme_and_falls_back_on_its_still(tab, site):
    page = tab(color_scheme="light")  # a tab of its own, since this test changes it
    figure = open_live(page, site, "triangles")
    light = picture(figure)[0][-1]["line"]["color"]
    page.emulate_media(color_scheme="dark")
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")
    assert picture(figure)[0][-1]["line"]["color"] != light

    still = ".live-figure img"
    expect(page.locator(still)).to_be_hidden()
    page.emulate_media(media="print")
    expect(page.locator(still)).to_be_visible()
    expect(figure).to_be_hidden()
    page.emulate_media(media="screen")
    expect(page.locator(still)).to_be_hidden()
    page.route("**/plotly.min.js", lambda route: route.abort())
    page.reload()
    expect(page.locator(still)).to_be_visible()
    without_scripts = tab(java_script_enabled=False)
    without_scripts.goto(page.url)
    expect(without_scripts.locator(still)).to_be_visible()
