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
# c.Term.weights = {"hw1": 1, "hw2": 2}  # in the term's total; default: equal
# c.Term.slip_days = 3  # late days that each student has free; default 0
# c.Term.drop_lowest = 1  # grades left out of the term's total; default 0
# c.Term.seed = "autumn 2027"  # change it each term, for new tasks in the project
