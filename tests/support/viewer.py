"""`meshbake view` in Chromium, as a user sees it."""

import io

import numpy as np
from PIL import Image

SIDES = ("source", "baked")
WITHOUT_CARDS = "header, dl { visibility: hidden }"


class Viewer:
    def __init__(self, page, address):
        self.page = page
        self.errors = []
        page.set_default_timeout(120_000)
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("console", lambda message: message.type == "error" and self.errors.append(message.text))
        page.route(lambda url: not url.startswith(address), self._refuse)
        page.goto(address)

    def _refuse(self, route):
        self.errors.append(f"asked for {route.request.url}")
        route.abort()

    def rest(self):
        self.page.wait_for_function("document.querySelector('#message').textContent !== 'Loading…'")
        assert self.page.text_content("#message") == ""
        self.frames(2)
        self.page.wait_for_selector("body[aria-busy=false]")
        return self

    def frames(self, count):
        for _ in range(count):
            self.page.evaluate("new Promise(requestAnimationFrame)")

    def counts(self):
        """Draws, shadow draws and triangles of each side."""
        self.rest()
        texts = (
            self.page.inner_text(f"#{side} .draws") + " " + self.page.inner_text(f"#{side} .more") for side in SIDES
        )
        return [[int(word) for word in text.replace(",", "").split() if word.isdigit()] for text in texts]

    def pictures(self):
        self.rest()
        shots = (self.page.locator(f"#{side} canvas").screenshot(style=WITHOUT_CARDS) for side in SIDES)
        return [np.asarray(Image.open(io.BytesIO(shot)).convert("RGB"), int) for shot in shots]

    def point(self, side, x=0.5, y=0.5):
        frame = self.rest().page.locator(f"#{side} canvas").bounding_box()
        return frame["x"] + x * frame["width"], frame["y"] + y * frame["height"]

    def click(self, side, *share):
        """What each side then tells."""
        self.page.mouse.click(*self.point(side, *share))
        self.page.wait_for_function("!document.querySelector('main').textContent.includes('…')")
        texts = (self.page.locator(f"#{each} dl > *").all_text_contents() for each in SIDES)
        return [dict(zip(each[::2], each[1::2], strict=True)) for each in texts]


def changed(first, second):
    """The share of the pixels."""
    return (np.abs(first - second).max(axis=2) > 12).mean()
