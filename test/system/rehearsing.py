"""A person at the first day's page, who clicks each mark to within about a pixel."""

import re

from playwright.sync_api import expect

from beluga_mab.common.files import read_yaml
from beluga_mab.perception.camera_files import read_camera
from beluga_mab.sim.marks import pixel_of

CLICK_SD = 1.0  # pixels
VEHICLE = "state.now.vehicles[0].pose"


class Person:
    def __init__(self, page, folder, rng):
        self.page, self._folder, self._rng = page, folder, rng

    def press(self, label):
        self.page.get_by_role("button", name=label, exact=True).locator("visible=true").click()

    def has_done(self, step):
        box = self.page.locator(f"#step-{step}")
        expect(box.locator(".failure, .badge.good, .badge.usable").first).to_be_visible()
        assert not box.locator(".failure").count(), box.inner_text()
        expect(box.get_by_text("Working…")).to_be_hidden()

    def goes_on_from(self, step):
        self.has_done(step)
        self.press("Next step")

    def sets_up_the_board(self):
        self.press("Save")
        self.goes_on_from("tank")
        self.press("Check the board")
        self.goes_on_from("board")
        self.press("Check the motors")
        for sign in ("forwards|backwards", "up|down", "anticlockwise|clockwise"):
            expect(self.page.get_by_text("Pulse it")).to_be_visible()
            self.page.wait_for_timeout(500)
            self.press("Pulse it")
            seen = self.page.get_by_text("You saw it go").inner_text()
            amount, way = re.search(rf"(\d+)(?: cm|°) ({sign})", seen).groups()
            assert int(amount) >= 2, seen
            self.page.get_by_role("button", name=re.compile(f"^{way.title()},")).click()
        self.goes_on_from("motors")
        self.press("Calibrate the pressure")
        for place in ("It is in the air", "It is on the floor"):
            expect(self.page.get_by_text(place)).to_be_visible()
            self.page.wait_for_timeout(600)
            self.press(place)
        self.goes_on_from("pressure")

    def calibrates_the_cameras(self):
        self.page.wait_for_timeout(600)
        self.press("Grab frames")
        self.goes_on_from("frames")
        marks = read_yaml(self._folder / "lab.yaml")["rendering"]["marks"]
        survey = self.page.locator("#step-survey")
        for name in (f"camera{number}" for number in range(1, 5)):
            camera = read_camera(self._folder / "world" / f"{name}.yaml")
            survey.get_by_label("Camera", exact=True).select_option(name)
            for number, mark in enumerate(marks):
                if pixel := pixel_of(camera, mark, margin=5):
                    survey.locator(f"[type=radio][value='{number}']").check()
                    self._click(survey, camera, pixel)
            self.press("Fit this camera")
            expect(survey.locator("p", has_text=re.compile(f"^{name}: "))).to_be_visible()
            expect(survey.get_by_text("Working…")).to_be_hidden()
        self.goes_on_from("survey")
        camera = read_camera(self._folder / "world" / "camera1.yaml")
        grabbed = self.page.evaluate("state.guide.grabbed")
        hull = camera.project(*self.page.evaluate(VEHICLE)[1:4])
        self.press("Grab new frames")
        while self.page.evaluate(f"state.guide.step || state.guide.grabbed === {grabbed}"):
            self.page.wait_for_timeout(100)
        self._click(self.page.locator("#step-colour"), camera, hull)
        self.goes_on_from("colour")
        self.press("Draw the coverage")
        self.goes_on_from("coverage")

    def flies(self, stage):
        self.press(f"Go to the {stage}")
        expect(self.page.locator("#advice")).to_contain_text("All is ready")
        self.press("Start")
        expect(self.page.locator("#guide")).to_be_visible(timeout=900_000)
        self.page.locator(f"#step-{stage}").evaluate("(step) => (step.open = true)")
        self.has_done(stage)

    def rehearses(self):
        self.sets_up_the_board()
        self.calibrates_the_cameras()
        self.flies("drive")
        self.press("Next step")
        self.press("Fit and refine")
        self.goes_on_from("fit")
        self.flies("search")

    def _click(self, step, camera, pixel):
        canvas = step.locator("canvas")
        scale = canvas.bounding_box()["width"] / camera.width
        u, v = (pixel + self._rng.normal(0.5, CLICK_SD, 2)) * scale
        canvas.click(position={"x": u, "y": v})
