"""The demo's last instruction, typed as printed, and the demo's formgrader."""

import os
import subprocess

from playwright.sync_api import expect

from tests.grading.classroom import command


def test_each_control_of_the_formgrader_works_or_says_why_not(lab, page, tmp_path):
    inactive = os.environ | {"PATH": os.defpath}  # as under `make demo`
    said = command(tmp_path, "rlcourse", "demo", "--students", "4", env=inactive)
    typed = f"{said.splitlines()[-1]} --help"
    subprocess.run(typed, shell=True, cwd=tmp_path, env=inactive, check=True, capture_output=True)

    server = lab(tmp_path / "demo")
    page.request.get(server.url("lab"))  # logs in

    def press(row, control):
        page.locator("#main-table tr", has_text=row).locator(f".{control} a").click()
        message = page.locator(".modal.in").inner_text()
        page.locator(".modal.in .modal-footer button").click()
        expect(page.locator(".modal-backdrop")).to_have_count(0)
        assert "Traceback" not in message
        return message

    page.goto(f"{server.base}formgrader/manage_assignments")
    for control in "release", "collect", "generate-feedback":
        assert "Successfully" in press("hw2_td", control)
    assert "feedback --zip" in press("hw2_td", "release-feedback")
    expect(page.locator(".alert-warning")).to_have_count(0)

    page.goto(f"{server.base}formgrader/manage_submissions/hw2_td")
    assert "cut short" in press("unreadable", "autograde")
    assert "Successfully" in press("unreadable", "generate-feedback")
