"""Every change that we make to nbgrader where it has no setting, and what its apps need of us."""

import fnmatch
import functools
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from alembic.script import ScriptDirectory
from nbgrader import api
from nbgrader.apps.api import NbGraderAPI
from nbgrader.converters import BaseConverter, NbGraderException
from nbgrader.dbutil import ALEMBIC_DIR
from traitlets import HasTraits, import_item

from rlcourse.errors import CourseError
from rlcourse.teach.course import Course

_FORMGRADER = "nbgrader.server_extensions.formgrader.base"
_PAGES_WITH_STATUSES = "manage_submissions.tpl", "manage_students_assignments.tpl"


@functools.cache
def apply() -> None:
    """Courses that are configured otherwise keep nbgrader's behaviour."""
    BaseConverter.__new__ = NbGraderAPI.__new__ = staticmethod(_new_or_replacement)
    # To make a gradebook, nbgrader asks the `alembic` program for this. That takes seconds, and
    # fails when the virtual environment is not active.
    api.get_alembic_version = functools.cache(ScriptDirectory(ALEMBIC_DIR).get_current_head)
    if formgrader := sys.modules.get(_FORMGRADER):
        formgrader.BaseHandler.render = _showing_statuses(formgrader.BaseHandler.render)


def _new_or_replacement(cls: type, *args: Any, **kwargs: Any) -> Any:
    """Adds the setting `c.Replacements.for_<class>`: the name of a subclass to use instead."""
    config = kwargs.get("config") or getattr(kwargs.get("parent"), "config", {})
    name = config.get("Replacements", {}).get(f"for_{cls.__name__}")
    return HasTraits.__new__(import_item(name) if name else cls, *args, **kwargs)


def _showing_statuses(render: Any) -> Any:
    """The formgrader's lists know three statuses, and show no penalty. A script adds ours."""
    script = Path(__file__).with_name("statuses.js").read_text(encoding="utf-8")

    def with_script(handler: Any, name: str, **values: Any) -> str:
        page = str(render(handler, name, **values))
        if name in _PAGES_WITH_STATUSES:
            return page.replace("</head>", f"<script>{script}</script></head>", 1)
        return page

    return with_script


def assignments_meant(app: Any) -> list[str]:
    """The assignments that the argument of an nbgrader command stands for; it may be a pattern."""
    course, wanted = Course.of(app), app.coursedir.assignment_id
    return fnmatch.filter(course.assignments, wanted) or [course.assignment(wanted)]


def assignments_handed_in(app: Any) -> list[str]:
    """Those of them that have submissions. If none has, all, so that each can say so."""
    meant = assignments_meant(app)
    return [*filter(Course.of(app).submitters, meant)] or meant


@contextmanager
def as_nbgrader_error(app: Any) -> Iterator[None]:
    """Report a failure as nbgrader's commands expect: one line in the log, then its exception."""
    try:
        yield
    except (CourseError, OSError) as error:
        app.log.error("%s", error)
        raise NbGraderException(str(error)) from error
