"""A folder as a web site in Chromium, with the runtime in it."""

import re
import shutil

from meshbake.web.export import write_runtime

from . import tools

# Said of the test machine, and not of the page.
NOISE = re.compile("GPU stall due to ReadPixels|WebGPU is not available|No available adapters")


class Site:
    """The page has the made-up clock and GPU name of browser/fakes.js."""

    def __init__(self, folder, gpu="", size=(240, 180), pixel_ratio=1, script=""):
        tools.require(browser=True)
        self.folder = folder
        write_runtime(folder / "meshbake")
        for name in ("harness.html", "harness.js"):
            shutil.copy(tools.FOLDER / name, folder)
        script = f"window.gpuName = {gpu!r};\n{(tools.FOLDER / 'fakes.js').read_text()}\n{script}"
        self._ask("start", folder=str(folder), script=script, width=size[0], height=size[1], pixelRatio=pixel_ratio)

    def _ask(self, action, **details):
        answer = tools.ask(tools.started("drive.mjs", tools.chromium()), {"action": action, **details})
        self.requests = answer.get("requests")  # since the page was opened
        self.complaints = [text for text in answer["complaints"] if not NOISE.search(text)]
        return answer["value"]

    def open(self, address="harness.html"):
        self._ask("open", address=address)
        return self

    def run(self, body, **given):
        """The body of an async function, in which `given` holds the keywords."""
        return self._ask("run", body=body, given=given)

    def fetched(self, suffix):
        return [name.rpartition("/")[2] for name in self.requests if name.endswith(suffix)]
