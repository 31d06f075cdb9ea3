"""The Jupyter server extension that serves the marking page.

Every Jupyter server in the environment loads it, so the gradebook is imported only on a request.
"""

import asyncio
import json
import secrets
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jupyter_server.auth.decorator import authorized
from jupyter_server.base.handlers import APIHandler, JupyterHandler
from jupyter_server.serverapp import ServerApp
from jupyter_server.utils import url_path_join
from tornado import web

from rlcourse.errors import CourseError
from rlcourse.teach.term.marking.places import PREFIX, recall

if TYPE_CHECKING:
    from rlcourse.teach.course import Course

# Requests are taken in order, and a locked gradebook holds up no notebook.
_CLERK = ThreadPoolExecutor(1, "marking")


def _course(handler: JupyterHandler) -> "Course":
    """The course in the address; else the formgrader's, or the one that the server runs in."""
    from rlcourse.teach.course import CONFIG_FILE, Course

    if key := handler.get_query_argument("course", ""):
        return Course.find(recall(key))
    formgrader = handler.settings.get("nbgrader_formgrader")
    if formgrader and Path(formgrader.coursedir.root, CONFIG_FILE).is_file():
        return Course.find(formgrader.coursedir.root)
    return Course.find(Path(handler.settings["server_root_dir"]).expanduser())


class MarkingPage(JupyterHandler):
    auth_resource = "contents"
    nonce = ""

    @property
    def content_security_policy(self) -> str:
        return (
            "default-src 'none'; style-src 'unsafe-inline'; img-src data:; connect-src 'self'; "
            f"script-src 'nonce-{self.nonce}'; base-uri 'none'; form-action 'none'; "
            "frame-ancestors 'self'"
        )

    @web.authenticated
    @authorized
    async def get(self, assignment: str | None) -> None:
        from rlcourse.teach.term.output import PAGES

        self.nonce, problem, assignments = secrets.token_hex(16), "", []
        try:
            course = await asyncio.wrap_future(_CLERK.submit(_course, self))
            assignments = [name for name in course.assignments if course.submitters(name)]
            assignment = assignment and course.assignment(assignment)
        except CourseError as error:
            self.set_status(404)
            problem = str(error)
        self.set_header("Content-Security-Policy", self.content_security_policy)
        self.set_header("Cache-Control", "no-store")
        page = PAGES.get_template("mark.html" if assignment and not problem else "mark_index.html")
        self.finish(
            page.render(
                assignment=assignment,
                assignments=assignments,
                problem=problem,
                base=url_path_join(self.base_url, PREFIX),
                course=self.get_query_argument("course", ""),
                xsrf=self.xsrf_token.decode(),
                nonce=self.nonce,
            )
        )


class MarkingRequests(APIHandler):
    auth_resource = "contents"

    @web.authenticated
    @authorized
    async def post(self, assignment: str, action: str) -> None:
        request = self.get_json_body() or {}

        def work() -> dict[str, Any]:
            from rlcourse.teach.term.marking.sitting import answer_request

            return answer_request(_course(self), assignment, action, request)

        try:
            reply = await asyncio.wrap_future(_CLERK.submit(work))
        except (CourseError, OSError) as error:
            self.set_status(409)
            reply = {"message": str(error)}
        self.finish(json.dumps(reply))


def _jupyter_server_extension_points() -> list[dict[str, str]]:
    return [{"module": __name__}]


def _load_jupyter_server_extension(server: ServerApp) -> None:
    base = url_path_join(server.base_url, PREFIX)
    routes = [
        (rf"{base}(?:/([^/]+))?/?", MarkingPage),
        (rf"{base}/([^/]+)/(start|next|open|rest|stay|save|rubric)", MarkingRequests),
    ]
    server.web_app.add_handlers(".*$", routes)
