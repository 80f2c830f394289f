"""The Explore page under the mouse, in a wide window and a narrow one."""

import re

import pytest
from playwright.sync_api import expect

import zslcore

pytestmark = pytest.mark.browser

NARROW = {"width": 1024, "height": 768}
# Lists the controls, legend keys and card texts that lie outside the window or their frame, or are cut short.
HIDDEN = """() => [...document.querySelectorAll(
    '[data-testid=stMain] :is(button, .legendtext, .updatemenu-button), .zsl-card:first-child :is(b, small, span)'
)].filter(element => {
    const box = element.getBoundingClientRect(), legend = element.closest('.legend')?.querySelector('.bg');
    const frame = (legend ?? element.closest('.zsl-figure, .stButtonGroup') ?? document.body).getBoundingClientRect();
    const outside = box.right > Math.min(frame.right, innerWidth) + 1 || box.bottom > innerHeight
        || (frame.height && box.bottom > frame.bottom + 1);
    const cut = element.matches('button, .zsl-card *') && element.scrollWidth > element.clientWidth + 1;
    return box.width && (outside || cut);
}).map(element => element.textContent)"""


@pytest.fixture(scope="module")
def opening():
    return zslcore.run("alphabets", "wdvsc")


def drawn(visitor, name):
    return next(trace for trace in visitor.traces("map") if trace["name"] == name)


def pointed_at(visitor, x, y):
    visitor.page.mouse.move(x, y, steps=3)
    return visitor.widget("map").locator(".hovertext")


def drag(visitor, *places):
    mouse = visitor.page.mouse
    mouse.move(*places[0])
    mouse.down()
    for place in places[1:]:
        mouse.move(*place, steps=4)
    mouse.up()
    return visitor.idle()


def test_every_star_and_square_takes_a_click_and_a_focus_replaces_a_selection(visit, opening):
    v, names = visit(viewport=NARROW), opening.classes[opening.n_seen :]
    stars = v.marks("map", "Real centre")
    for name, star in zip(names, stars, strict=True):  # a click goes to the mark that the pointer names
        expect(pointed_at(v, *star)).to_contain_text(f"{name}real centre")
    assert v.press(*stars[3]).choices == {"focus": names[3]}
    assert v.press(*v.marks("map", "VCL")[0]).choices == {"focus": names[0]}

    (x, y) = stars[1]
    v.page.get_by_role("button", name="Lasso Select").click()
    drag(v, (x - 25, y - 25), (x + 25, y - 25), (x + 25, y + 25), (x - 25, y + 25), (x - 25, y - 20))
    expect(v.main).to_contain_text(re.compile(r"\d\d+ selected"))
    expect(v.main.locator(".zsl-card").last).to_contain_text(f"✓ {names[1]}")
    assert v.main.locator(".zsl-card img").first.evaluate("image => image.naturalWidth") == 32

    outermost = max(range(len(opening.pool)), key=v.marks("map", "Samples").__getitem__)
    v.press(*v.marks("map", "Samples")[outermost])  # the lasso is still the active tool
    expect(v.main).to_contain_text("1 selected")
    assert v.main.locator(".zsl-card small").inner_text() in opening.sample_names
    assert not v.page.evaluate(HIDDEN)
    expect(v.select("focus", "Ξ Xi").main.locator(".zsl-card").first).to_contain_text("✗ Ξ Xi")

    expect(v.click("Exact", "radio").main).to_contain_text("“Ξ Xi” and its worst rival")
    assert drawn(v, "Boundary") and drawn(v, "Training")
    expect(v.click("2D", "radio").click("UMAP", "radio").main).to_contain_text("UMAP of 2,224")


def test_a_zoom_outlasts_beta_a_replay_tells_of_its_step_and_back_goes_back(visit):
    v = visit("?dataset=playground")
    whole, final = v.marks("map", "Real centre"), drawn(v, "Synthetic centre")["x"]
    rail = v.widget("map").locator(".slider-rail-touch-rect").bounding_box()
    v.press(rail["x"] + 5, rail["y"] + rail["height"] / 2)
    assert drawn(v, "Synthetic centre")["x"] != pytest.approx(final, abs=0.01)
    expect(pointed_at(v, *v.marks("map", "Synthetic centre")[0])).to_contain_text("at step 0")
    v.widget("map").locator(".updatemenu-button").click()
    expect(v.main).to_contain_text(f"Step 200 · {v.metric('Unseen accuracy')}")
    assert drawn(v.idle(), "Synthetic centre")["x"] == pytest.approx(final, abs=1e-4)

    v.page.get_by_role("button", name="Zoom", exact=True).click()
    zoomed = drag(v, (450, 300), (700, 520)).marks("map", "Real centre")
    assert zoomed != whole
    assert v.slide("beta", "Home").marks("map", "Real centre") == zoomed
    assert drawn(v, "Synthetic centre")["x"] != final

    v.page.go_back()
    assert v.idle().choices == {"dataset": "playground"} and drawn(v, "Synthetic centre")["x"] == final
    v.click("Learn", "link").page.go_back()
    expect(v.idle().main).to_contain_text("PCA of 480")

    v.click("3D", "radio")
    assert v.press(*v.marks("map", "Real centre")[2]).choices["focus"] == "unseen 3"


def test_the_longest_legend_and_every_control_are_in_view_at_both_sizes(visit):
    v = visit("?method=bmvsc&n_clusters=32&colour=error&panel=Matching&projection=kernel&generalized=false")
    expect(v.widget("map").locator(".legend")).to_contain_text("Without the pool (VCL)")
    assert not v.page.evaluate(HIDDEN)
    v.page.set_viewport_size(NARROW)
    assert not v.idle().page.evaluate(HIDDEN)
    expect(v.page.get_by_role("link", name="Data")).to_be_in_viewport()


def test_after_a_cancel_the_old_result_says_that_it_is_old_and_cannot_be_saved(visit):
    v = visit("?dataset=playground&method=vcl&epochs=10&hidden=4096", viewport=NARROW)
    before = v.metric("Unseen accuracy")
    v.page.get_by_text("More settings").click()
    v.slide("epochs", "End").click("Train", wait=False).click("Cancel")
    expect(v.main).to_contain_text(re.compile("This is the previous result: VCL with .*epochs=10"))
    expect(v.page.get_by_role("button", name="Save run").first).to_be_disabled()
    assert not v.page.evaluate(HIDDEN)
    assert v.click("Go back to its settings").choices["epochs"] == "10" and v.metric("Unseen accuracy") == before
    expect(v.page.get_by_role("button", name="Save run").first).to_be_enabled()
