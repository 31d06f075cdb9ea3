"""nbgrader's settings for this course. docs/grading.md lists the grader's own."""

from rlcourse.teach.grading.plugin import configure_grading
from rlcourse.teach.term.hooks import configure_term

c = get_config()  # noqa: F821
c.CourseDirectory.source_directory = "solutions"
configure_grading(c)
configure_term(c)

# c.Grader.seconds = 60  # of CPU time for each exercise
# c.Grader.trusted = True  # grade even where students' code cannot be isolated
# c.Term.timezone = "Europe/Berlin"  # the LMS's clock; default: this computer's
# c.Term.late_penalty = 10  # per cent of the full marks for each day late, begun; default 0
