"""Page through decks in a browser: measure every slide, and take pictures for their author."""

import io
import os
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from PIL import Image

from rlcourse.errors import CourseError
from rlcourse.teach.publish.pages import TEMPLATE_FOLDER

SCREENS = [{"width": 1280, "height": 720}, {"width": 1024, "height": 768}]
COLUMNS, ROWS, THUMBNAIL = 4, 4, (512, 384)


def review_decks(decks: Sequence[Path], pictures: Path) -> Iterator[str]:
    """Write sheets of 16 slides to `pictures`, and yield what is wrong or had to be split."""
    try:
        from playwright.sync_api import Error, sync_playwright
    except ImportError as error:
        raise CourseError("--review needs a browser driver: pip install playwright") from error
    with sync_playwright() as playwright:
        program = os.environ.get("CHROMIUM") or shutil.which("chromium")
        try:
            page = playwright.chromium.launch(executable_path=program).new_page()
        except Error as error:
            raise CourseError("--review needs Chromium: playwright install chromium") from error
        pictures.mkdir(parents=True, exist_ok=True)
        for deck in decks:
            yield from (f"{deck.name}{fault}" for fault in faults(page, deck))
            yield from (f"{deck.name}{split}" for split in page.evaluate("splits()"))
            for number, sheet in enumerate(_sheets(page), 1):
                sheet.save(pictures / f"{deck.stem}_{number}.png")


def faults(page: Any, deck: Path) -> list[str]:
    """Open a deck on a Playwright page. List the slides that a hall could not read, and why."""
    page.goto(deck.absolute().as_uri())
    page.wait_for_selector("section.current")
    page.add_script_tag(path=TEMPLATE_FOLDER / "review.js")
    found = []
    for screen in SCREENS:
        page.set_viewport_size(screen)
        found += page.evaluate("review()")
    return list(dict.fromkeys(found))


def _sheets(page: Any) -> Iterator[Image.Image]:
    steps, (width, height) = page.evaluate("lastSteps()"), THUMBNAIL
    for start in range(0, len(steps), COLUMNS * ROWS):
        sheet = Image.new("RGB", (COLUMNS * (width + 4), ROWS * (height + 4)), "grey")
        for place, step in enumerate(steps[start : start + COLUMNS * ROWS]):
            page.evaluate("step => show(step)", step)
            slide = Image.open(io.BytesIO(page.screenshot(type="jpeg", quality=90))).reduce(2)
            sheet.paste(slide, (place % COLUMNS * (width + 4), place // COLUMNS * (height + 4)))
        yield sheet
