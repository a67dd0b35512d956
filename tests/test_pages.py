"""The pages, driven in headless Chromium with no network."""

import shutil

import pytest
from builders import FILES, scenario_of, write_folder
from city import generate
from playwright.sync_api import sync_playwright

import netdesign

BROWSER = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]
pytestmark = pytest.mark.skipif(BROWSER is None, reason="there is no Chromium")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER, args=QUIET)


@pytest.fixture
def show(browser):
    context, faults = browser.new_context(offline=True), []

    def open_page(folder, width=1100):
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 1100})
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", faults.append)
        page.on("request", lambda request: request.url.startswith("http") and faults.append(request.url))
        page.goto((folder / "report.html").as_uri())
        return page

    yield open_page
    context.close()
    assert faults == []


def column(page, title):
    position = page.locator("#links th").all_inner_texts().index(title) + 1
    return page.locator(f"#links td:nth-child({position})").all_inner_texts()


def hover_on_last_link(page):
    middle = "p => p.getPointAtLength(p.getTotalLength() / 2).matrixTransform(p.getScreenCTM())"
    page.locator("#map").scroll_into_view_if_needed()
    page.mouse.move(*page.locator("path.link").last.evaluate(f"p => {{ const m = ({middle})(p); return [m.x, m.y]; }}"))
    return page.locator(".leaflet-tooltip:not(.place)").inner_text()


def test_the_report_draws_hovers_and_sorts(show, seville, tmp_path):
    seville.save(tmp_path)
    page, plan = show(tmp_path), seville.plan
    assert f"{seville.cost:,.0f} EUR per peak hour" in page.locator(".answer").inner_text()
    shapes = page.locator("path.link").evaluate_all("paths => paths.map(path => path.getAttribute('d'))")
    assert len(set(shapes)) == 88
    assert f"Capacity: {plan['capacity'].max():,.0f}" in hover_on_last_link(page)

    page.get_by_role("columnheader", name="Cost", exact=True).click()
    assert column(page, "Link")[:3] == plan.nlargest(3, "cost")["link_id"].tolist()
    page.get_by_role("columnheader", name="Cost").click()
    assert column(page, "Cost")[0] == "0"
    page.fill("#filter", "triana")
    assert all("Triana" in ends for ends in column(page, "From → to"))
    page.locator("#links tbody tr").first.click()
    assert column(page, "From → to")[0] in page.locator(".leaflet-tooltip:not(.place)").last.inner_text()
    page.get_by_label("load").check()
    assert "Load 0%" in page.locator("#legend").inner_text()


def test_it_fits_a_phone_and_prints(show, seville, tmp_path):
    seville.save(tmp_path)
    page = show(tmp_path, width=360)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.emulate_media(media="print")
    assert page.locator("#map").is_visible() and not page.locator("#filter").is_visible()


def test_a_name_shows_as_its_text(show, tmp_path, cli):
    name = "</script><img src=x onerror=alert(1)><!--"
    folder = write_folder(
        tmp_path / "in",
        node=FILES["node.csv"].replace("Alcázar", name),
        scenario=f'name = "{name}"\n' + FILES["scenario.toml"],
    )
    result = netdesign.evaluate(netdesign.load(folder), [900, 50, 0])
    result.save(tmp_path / "a")
    netdesign.evaluate(result.scenario, [500, 50, 10]).save(tmp_path / "b")
    cli("compare", tmp_path / "a", tmp_path / "b", "--out", tmp_path / "both")
    for page in (show(tmp_path / "a"), show(tmp_path / "both")):
        page.bring_to_front()
        assert page.locator("path.link").count() == 3
        assert f"{name} → Betis" in hover_on_last_link(page) and f"{name} → Betis" in column(page, "From → to")
        assert page.locator("img").count() == 0
    assert "<img" not in result._repr_html_()


def test_a_network_without_coordinates_is_laid_out_and_existing_capacity_is_told_apart(show, tmp_path):
    links = [
        ("A", "B", 1, 1, {"existing_capacity": 5}),
        ("B", "C", 1, 1),
        ("C", "A", 1, 1, {"existing_capacity": float("inf")}),
    ]
    netdesign.evaluate(scenario_of(links, [("A", "C", 50, 3, 4)]), {1: 20, 2: 20}).save(tmp_path)
    page = show(tmp_path)
    assert page.get_by_role("heading", name="Diagram").is_visible()
    assert (page.locator("path.link").count(), page.locator("path.existing").count()) == (3, 1)
    assert min(page.locator("path.link").evaluate_all("paths => paths.map(path => path.getTotalLength())")) > 100
    assert all(word in page.locator("#legend").inner_text() for word in ("existing", "added", "unlimited"))


def test_a_large_network_is_drawn_on_a_canvas(show, tmp_path):
    scenario = generate(36, 5)
    netdesign.evaluate(scenario, [9999] * len(scenario.links)).save(tmp_path)
    inked = "c => c.getContext('2d').getImageData(0, 0, c.width, c.height).data.filter(Boolean).length"
    assert show(tmp_path).locator("#map canvas").evaluate(inked) > 100_000


def test_the_sweep_page_has_both_curves(show, tmp_path, cli):
    cli("sweep", "paper-3node", "--vary", "factors.demand=1,2,3", "--out", tmp_path, "--workers", "1")
    page = show(tmp_path)
    assert page.locator("figcaption").all_inner_texts() == ["Utility", "Riders"]
    assert page.locator("svg circle title").all_text_contents()[:3] == ["1: 1.762", "2: 3.523", "3: 5.285"]
    page.get_by_role("link", name="report").first.click()
    assert "Add capacity on 2 of 6 links" in page.locator(".answer").inner_text()
