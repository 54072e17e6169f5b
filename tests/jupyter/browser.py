"""Drives `course lab` in Chromium."""

import contextlib
import os
import re
import shutil
import subprocess
import sys

from playwright.sync_api import expect, sync_playwright

from course.system import material

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
PATIENCE = 120_000  # ms; a first run builds the simulator


def install_extension(folder):
    """That of this checkout, ahead of any copy that pip has installed. It gives Jupyter's variables."""
    ours = material.PACKAGE / "jupyter"
    extension = folder / "labextensions" / material.DISTRIBUTION
    shutil.copytree(ours / "extension", extension, dirs_exist_ok=True)
    (settings := folder / "jupyter_server_config.d").mkdir(exist_ok=True)
    shutil.copy(ours / "server.json", settings)
    return {"JUPYTER_PATH": str(folder), "JUPYTER_CONFIG_PATH": str(folder)}


@contextlib.contextmanager
def lab(folder):
    """The address, with its token, of a JupyterLab that has its own settings."""
    private = {
        f"JUPYTER_{name}_DIR": str(folder / ".jupyter" / name)
        for name in ("CONFIG", "DATA", "RUNTIME")
    }
    private |= install_extension(folder / ".jupyter" / "extension")
    command = [
        sys.executable,
        "-m",
        "course",
        "lab",
        folder,
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
    ]
    command += [
        "--LabApp.expose_app_in_browser=True",
        "--JupyterNotebookApp.expose_app_in_browser=True",
        "--LabApp.news_url=",
        "--LabApp.extension_manager=readonly",
    ]
    command += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    log = folder / "lab.txt"
    with (
        log.open("w") as out,
        subprocess.Popen(command, stderr=out, env=os.environ | private) as server,
    ):
        try:
            while not (address := re.search(r"http://127\S+token=\w{20,}", log.read_text())):
                with contextlib.suppress(subprocess.TimeoutExpired):
                    assert server.wait(0.2) is None, log.read_text()
            yield address[0]
        finally:
            server.terminate()


class Notebook:
    def __init__(self, page):
        self.page = page
        expect(page.locator(".jp-Notebook .jp-Cell").first).to_be_visible()
        page.evaluate("() => jupyterapp.shell.currentWidget.sessionContext.ready")
        page.evaluate("() => jupyterapp.shell.currentWidget.sessionContext.session.kernel.info")

    def command(self, name, **arguments):
        self.page.evaluate(
            "async ([n, a]) => { await jupyterapp.commands.execute(n, a) }", [name, arguments]
        )

    def select(self, words):
        """Make the first code cell that holds `words` the active one."""
        self.page.evaluate(
            """async words => {
                const book = jupyterapp.shell.currentWidget.content;
                const at = book.widgets.findIndex(c => c.model.type == 'code' && c.model.sharedModel.source.includes(words));
                book.activeCellIndex = at;
                await book.scrollToItem(at, 'start');
            }""",
            words,
        )
        return self.page.locator(".jp-Cell.jp-mod-active")

    def run(self, words, text=None):
        cell = self.select(words)
        if text:
            cell.locator(".cm-content").click()
            self.page.keyboard.press("ControlOrMeta+a")
            self.page.keyboard.insert_text(text)
        self.command("notebook:run-cell")
        return cell.locator(".jp-OutputArea")


@contextlib.contextmanager
def open_notebook(address, name, height=1100, in_notebook_7=False):
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)
        page = chromium.new_page(viewport={"width": 1300, "height": height})
        app = "notebooks" if in_notebook_7 else f"lab/workspaces/{name.replace('/', '-')}/tree"
        page.goto(re.sub("/lab[^?]*", f"/{app}/{name}.ipynb", address))
        yield Notebook(page)


def nudge(control):
    """Move a slider or a drop-down list by one place."""
    if control.get_attribute("aria-valuemax") is None:
        control.select_option(index=control.evaluate("c => (c.selectedIndex + 1) % c.length"))
    else:
        at_end = control.get_attribute("aria-valuenow") == control.get_attribute("aria-valuemax")
        control.press("ArrowLeft" if at_end else "ArrowRight")
