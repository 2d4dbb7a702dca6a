"""The HTML report, used in a real browser."""

import dataclasses
import runpy
from types import SimpleNamespace

import numpy as np
import pytest

import ascendkit
from ascendkit.asc.front_end import Python
from ascendkit.report.html import write_html
from ascendkit.report.recording import Recording
from ascendkit.timing.result import Timeline
from tests.report import kernels
from tests.report.kernels import profile, profiled_add, profiled_race

MARKUP = "</template></script><img src=x onerror=alert(1)>{{7*7}}"
FRAME = "() => new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"
SPAN = "() => timeline.to - timeline.from"


@pytest.fixture
def show(page, tmp_path):
    def open_page(*reports):
        with (tmp_path / "report.html").open("w", encoding="utf-8") as file:
            write_html(list(reports), file)
        page.goto((tmp_path / "report.html").as_uri())
        page.wait_for_selector(".timeline.ready")
        page.evaluate(FRAME)
        return page

    return open_page


def point_at(page, pipe, role):
    """Move the mouse to the longest event of one role on the first core's pipe."""
    page.locator("canvas").scroll_into_view_if_needed()
    x, y = page.evaluate(
        """([pipe, role]) => {
          const { events } = timeline, lane = events.lanes.find((lane) => lane.pipe === pipe);
          const { start, end } = events;
          const length = (i) => (events.stepOf(i).role === role) * (end[i] - start[i]);
          let best = lane.first;
          for (let i = lane.first; i < lane.stop; i++) if (length(i) > length(best)) best = i;
          const box = timeline.canvas.getBoundingClientRect();
          const middle = (start[best] + end[best]) / 2;
          return [box.x + timeline.x(middle), box.y + timeline.y(lane) + ROW / 2];
        }""",
        [pipe, role],
    )
    page.mouse.move(x, y)
    return x, y


def colour_at(page, x, y):
    return page.evaluate(
        """([x, y]) => {
          const box = timeline.canvas.getBoundingClientRect();
          return [...timeline.painter.pen.getImageData(x - box.x, y - box.y, 1, 1).data];
        }""",
        [x, y],
    )


def test_a_wait_names_what_it_waited_for(show):
    page = show(profiled_add(buffers=1, tile_length=4096))
    page.mouse.click(*point_at(page, "V", "wait"))
    cause = page.locator(".details p", has_text="Waited for").inner_text()
    assert "on AIV0 MTE2, 16 KiB GM->UB" in cause
    assert "asc.data_copy_pad(tile, source" in cause
    page.keyboard.press("Enter")
    assert "on AIV0 MTE2" in page.locator(".details p").first.inner_text()
    page.locator(".details a").first.click()
    assert "asc.data_copy_pad(tile, source" in page.locator(".source tr:target").inner_text()


def test_zooming_and_picking_a_line(show):
    page = show(profiled_add())
    whole = page.evaluate(SPAN)
    x, y = point_at(page, "MTE2", "work")
    assert colour_at(page, x, y + 6) == [0x5A, 0xA9, 0xF0, 255]
    page.locator(".source tr", has_text="asc.add(z_tile").locator("button").click()
    x, y = point_at(page, "MTE2", "work")
    page.evaluate(FRAME)
    assert colour_at(page, x, y + 4)[3] < 128
    page.get_by_label("Zoom in").click()
    assert page.evaluate(SPAN) == pytest.approx(whole / 2)
    page.get_by_text("Fit", exact=True).click()
    assert page.evaluate(SPAN) == pytest.approx(whole)


def test_every_panel_of_every_launch(show):
    conflicted = profile(kernels.strided[1], 16, 50)
    page = show(profiled_add(), conflicted, profiled_race(), profile(kernels.empty[1]))
    assert "error[race]" in page.inner_text("#findings")
    assert "asc.data_copy(gm(y), tile, 64)" in page.inner_text("#findings")
    page.get_by_role("button", name="add_kernel").click()
    assert page.locator("#roofline circle").count() >= 1
    assert page.locator("#buffers .memory div:not(.reserved)").count() == 6
    page.get_by_role("button", name="strided").click()
    assert page.locator("#banks .crowded").all_inner_texts() == ["8"]
    assert "UB is divided into banks" in page.inner_text("#advice")
    assert page.locator("a[href]:not([href^='#'])").count() == 0
    page.get_by_role("button", name="empty").click()
    page.wait_for_selector(".timeline.ready")
    assert "no on-core memory" in page.inner_text("#buffers")


def test_the_theme_follows_the_system_and_the_button(show):
    page = show(profiled_race())
    background = "() => getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(background)
    page.emulate_media(color_scheme="dark")
    page.evaluate(FRAME)
    assert page.evaluate(background) != light
    page.get_by_text("Light / dark").click()
    assert page.evaluate(background) == light


def test_script_text_stays_text(show, tmp_path):
    script = tmp_path / "<img src=y>.py"
    script.write_text(
        "from ascendkit import asc\n"
        "@asc.jit\n"
        "def kernel():\n"
        "    tile = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, 4096)\n"
        f"    asc.adds(tile, tile, 1.0, 4096)  # {MARKUP}\n"
        f"kernel.fn.__name__ = {MARKUP!r}\n"
        "kernel[1]()\n"
    )
    with ascendkit.Device(check="warn", profile=True) as device:
        runpy.run_path(str(script))
    page = show(*device.launches * 2)
    point_at(page, "V", "work")
    for part in ("h2", "#launches", "#source", ".details"):
        assert MARKUP in page.inner_text(part)
    assert page.locator("img").count() == 0


def test_a_kernel_built_from_blocks_shows_its_own_file(show):
    page = show(report := kernels.profiled_gemm())
    assert page.locator("#source h4").first.inner_text().endswith("gemm/gemm.py")
    assert "from gemm.py:" in page.inner_text("#costly")
    line = next(cost.site for cost in report.calls if cost.site.file.endswith("/gemm.py"))
    page.locator(f"#site-{report._recording.lines.index(line)}.call button").click()
    assert "Only gemm.py:" in page.inner_text(".toolbar")
    assert page.evaluate("() => timeline.marked.at(-1)") > 0


def test_every_lane_can_be_reached_by_keyboard(show):
    page = show(profiled_add(1 << 16, cores=4))
    lanes = page.evaluate("() => timeline.events.lanes.length")
    reached = []
    for _ in range(lanes):
        page.locator("canvas").press("ArrowDown")
        reached.append(page.evaluate("() => timeline.events.laneOf(timeline.selected).first"))
    assert len(set(reached)) == lanes
    page.keyboard.press("ArrowUp")
    assert page.evaluate("() => timeline.events.laneOf(timeline.selected).first") == reached[-2]


@pytest.mark.parametrize("width", [768, 1280])
def test_a_selection_is_told_in_full_on_screen(show, width):
    page = show(profiled_add(buffers=1, tile_length=4096))
    page.set_viewport_size({"width": width, "height": 800})
    page.evaluate(FRAME)
    page.mouse.click(*point_at(page, "V", "wait"))
    assert page.locator(".details p", has_text="Waited for").count() == 1
    for code in page.locator(".details code").all():
        box = code.bounding_box()
        assert box["x"] + box["width"] <= width
        assert 0 <= box["y"] <= 800 - box["height"]


def test_the_choice_of_launches_survives_back_and_reload(show):
    page = show(profiled_add(), profiled_add(part="950PR"), profiled_add(1 << 16))
    assert "float32[65536]" in page.inner_text("#launches")
    page.locator("[data-launch='1']").click()
    page.get_by_label("Compare with launch 2").click()
    page.locator("#costly a").first.click()
    page.reload()
    page.wait_for_selector(".source tr:target")
    assert "950PR" in page.inner_text("h2")
    moved = page.locator("#comparison tr", has_text="GM->UB").inner_text()
    assert moved.split("\t")[1:] == ["16 MiB", "512 KiB", "-96.9%"]
    for _ in range(3):
        page.go_back()
    assert "910B3" in page.inner_text("h2")
    assert page.locator("#comparison").is_hidden()


def repeated(report, times):
    """The same launch with each core's instructions run `times` times over."""
    recording = report._recording
    old, timing = recording.timeline, recording.timing
    rows = np.tile(np.arange(len(old.core)), times)
    rounds = np.repeat(np.arange(times), len(old.core))
    order = np.argsort(old.core[rows], kind="stable")
    columns = {
        name: value[rows] for name, value in vars(old).items() if isinstance(value, np.ndarray)
    }
    for name in ("start", "end"):
        columns[name] += rounds * timing.cycles
    moved = np.argsort(order)[columns["cause"] + rounds * len(old.core)]
    columns["cause"] = np.where(columns["cause"] < 0, -1, moved)
    new = Timeline(
        old.steps, old.sites, old.chains, old.flags, **{k: v[order] for k, v in columns.items()}
    )
    longer = dataclasses.replace(timing, cycles=timing.cycles * times, timeline=new)
    spec = SimpleNamespace(part=recording.part, site=recording.site, front_end=Python())
    return dataclasses.replace(report, _recording=Recording(spec, longer, recording.footprints))


def test_a_million_instructions_cost_a_frame_no_more_than_its_pixels(show, tmp_path):
    report = profiled_add(buffers=1, tile_length=4096)
    page = show(repeated(report, 1_000_000 // report.instructions + 1))
    assert (tmp_path / "report.html").stat().st_size < 5_000_000
    assert page.evaluate("() => timeline.events.count") > 400_000
    boxes = page.evaluate(
        """() => {
          let boxes = 0;
          timeline.painter.pen.fillRect = () => boxes++;
          timeline.painter.paint();
          delete timeline.painter.pen.fillRect;
          return boxes;
        }"""
    )
    assert 0 < boxes < 100_000
    for _ in range(7):
        page.get_by_label("Zoom in").click()
    page.locator("canvas").press("ArrowRight")
    assert "on AIV0" in page.inner_text(".details")
