"""Making the students' notebooks: the converter behind `rlcourse release`,
`nbgrader generate_assignment` and the formgrader's Generate."""

import glob
import logging
import shutil
from pathlib import Path

import nbformat
from nbgrader.converters import GenerateAssignment
from nbgrader.utils import find_all_files, rmtree

from rlcourse.errors import CourseError
from rlcourse.teach.course import Course, exclusive
from rlcourse.teach.files import write_whole
from rlcourse.teach.gradebook.cells import register
from rlcourse.teach.gradebook.migration import open_store
from rlcourse.teach.grading import leaks, proof
from rlcourse.teach.grading.handout import with_colab_cell
from rlcourse.teach.grading.patches import as_nbgrader_error, assignments_meant
from rlcourse.teach.grading.template import Template, load_templates


def release(course: Course, assignment: str | None = None, prove: bool = True) -> list[str]:
    """Write one assignment, or all, to `release/`. Return what there is to tell the instructor."""
    chosen = [course.assignment(assignment)] if assignment else course.assignments
    if not chosen:
        raise CourseError(f"There is no assignment in {course.solutions}.")
    quiet = logging.Logger("release", logging.ERROR)
    converter = ProvenRelease(coursedir=course.coursedir, config=course.config, log=quiet)
    return [line for name in chosen for line in converter.release(name, prove)]


class ProvenRelease(GenerateAssignment):
    """nbgrader's GenerateAssignment, but the last release stays until the new one is sound."""

    def start(self) -> None:
        with as_nbgrader_error(self):
            for assignment in assignments_meant(self):
                if self.force or not Course.of(self).released(assignment).parent.exists():
                    for line in self.release(assignment, prove=True):
                        self.log.info("%s", line)
                else:
                    self.log.info("Skipping %s, which is there already. Use --force.", assignment)

    def release(self, assignment: str, prove: bool) -> list[str]:
        course = Course.of(self)
        if glob.escape(str(course.root)) != str(course.root):
            raise CourseError(
                f"nbgrader cannot release from {course.root}: take [ * ? out of the path."
            )
        with exclusive(course):
            self.run_pre_convert_hook()
            templates = load_templates(course, assignment)
            leaks.refuse_private_files(course, templates)
            notes = proof.prove(course, templates) if prove else []
            if not self.no_database:
                with open_store(course) as book:
                    register(book, assignment, {each.name: each.full for each in templates})
            self._write(course, templates)
            self.set_permissions(assignment, ".")
            self.run_post_convert_hook()
        return [*(f"Wrote {course.released(assignment, t.name)}" for t in templates), *notes]

    def _write(self, course: Course, templates: list[Template]) -> None:
        source = course.solutions / templates[0].assignment
        folder = course.released(source.name).parent
        partial = folder.with_name(f".{folder.name}.partial")
        if partial.exists():
            rmtree(partial)
        for template in templates:
            notebook = with_colab_cell(template.released, self.config, f"assignments/{source.name}")
            write_whole(partial / f"{template.name}.ipynb", nbformat.writes(notebook) + "\n")
        private = leaks.answer_pictures(course, templates)
        for path in map(Path, find_all_files(str(source), [*self.coursedir.ignore, "*.ipynb"])):
            if (name := path.relative_to(source)).as_posix() not in private:
                (partial / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, partial / name)
        if folder.exists():
            rmtree(folder)
        partial.rename(folder)
