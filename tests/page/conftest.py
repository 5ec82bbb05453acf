import os
import shutil

import pytest


@pytest.fixture(autouse=True)
def default_settings(monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.startswith("HONE_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HONE_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    program = shutil.which("chromium-headless-shell") or shutil.which("chromium")
    if not program:
        pytest.skip("Chromium is not installed; ./dev test --frameworks installs it")
    with api.sync_playwright() as playwright:
        # No name resolves, so neither a page nor the browser itself can reach a host.
        yield playwright.chromium.launch(executable_path=program, args=["--host-resolver-rules=MAP * ~NOTFOUND"])


@pytest.fixture
def visit(browser):
    """Opens a file offline. The test fails if the page asks for anything else, or has anything to say."""
    incidents, contexts = [], []

    def open_page(path, width=1200, **options):
        contexts.append(browser.new_context(offline=True, viewport={"width": width, "height": 800}, **options))
        page = contexts[-1].new_page()
        address = path.resolve().as_uri()
        page.on("request", lambda request: request.url == address or incidents.append(request.url))
        for event in ["console", "pageerror"]:
            page.on(event, lambda message: incidents.append(str(message)))
        page.on("dialog", lambda dialog: (incidents.append(dialog.message), dialog.dismiss()))
        page.goto(address)
        assert not incidents
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not incidents
