import pytest
from analysis.browsing import PATIENCE_MS

from beluga_mab.analysis.outputs import write_outputs


@pytest.fixture
def visit(browser):
    """Opens a file, and fails if the page complains or asks for any other file."""
    page, problems, allowed = browser.new_page(offline=True), [], set()
    page.set_default_timeout(PATIENCE_MS)
    page.on("pageerror", problems.append)
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("request", lambda request: request.url not in allowed and problems.append(request.url))

    def open_file(path):
        allowed.add(path.as_uri())
        page.goto(path.as_uri())
        return page

    yield open_file
    page.close()
    assert not problems


@pytest.fixture
def show(visit, tmp_path):
    """Opens a log's report, and gives its summary too."""

    def open_report(log):
        summary = write_outputs(log, tmp_path)
        return visit(tmp_path / "report.html"), summary

    return open_report
