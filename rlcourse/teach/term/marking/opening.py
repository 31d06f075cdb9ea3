"""`rlcourse mark`: opening the page in a server that is running, or else in a new one."""

import os
import webbrowser
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import ProxyHandler, Request, build_opener

import click
from jupyter_server.serverapp import list_running_servers

from rlcourse.errors import CourseError
from rlcourse.lab import launch
from rlcourse.teach.course import Course
from rlcourse.teach.term.marking import server
from rlcourse.teach.term.marking.desk import open_desk
from rlcourse.teach.term.marking.places import PREFIX, remember


def open_page(course: Course, assignment: str, options: Sequence[str]) -> None:
    """`options` are JupyterLab's. Any but --no-browser ask for a server of its own."""
    with open_desk(course, assignment) as desk:
        assignment = desk.assignment
        if not desk.rubrics:
            raise CourseError(f"{assignment} has nothing that is marked by hand.")
        if not any(map(desk.scripts, desk.rubrics)):
            raise CourseError(f"Nothing has been graded: run `rlcourse grade {assignment}`.")
    page = f"{PREFIX}/{quote(assignment)}?course={remember(course.root)}"
    if hub := os.environ.get("JUPYTERHUB_SERVICE_PREFIX"):
        host = os.environ.get("JUPYTERHUB_HOST") or "<your hub's address>"
        click.echo(f"Open {host}{hub}{page}")
        return
    running = [] if set(options) - {"--no-browser"} else list_running_servers()
    for found in running:
        if _is_near(Path(found["root_dir"]), course.root) and _has_page(found):
            token = f"&token={found['token']}" if found["token"] else ""
            click.echo(f"The marking page is at {found['url']}{page}{token}")
            if not options:  # Without the token, which other users could read in `ps`.
                webbrowser.open(found["url"] + page)
            return
    # A new server's own course is this one, and Jupyter can add its token to a plain address.
    click.echo(f"Starting JupyterLab. The marking page is at /{PREFIX}/{assignment}")
    ours = [f"--ServerApp.jpserver_extensions={server.__name__}=True"]
    launch(course.root, f"/{PREFIX}/{quote(assignment)}", [*ours, *options])


def _is_near(served: Path, root: Path) -> bool:
    return root.is_relative_to(served.resolve()) or served.resolve().is_relative_to(root)


def _has_page(found: dict[str, Any]) -> bool:
    """A server from another environment, or from before rlcourse was installed, has none."""
    request = Request(found["url"] + PREFIX, method="HEAD")
    request.add_header("Authorization", f"token {found['token']}")
    try:
        build_opener(ProxyHandler({})).open(request, timeout=10).close()
    except HTTPError as error:
        return error.code == 405  # The address is known, though it takes no HEAD.
    except OSError:
        return False
    return True
