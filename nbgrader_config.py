"""nbgrader's settings for this course. docs/grading.md lists the grader's own."""

c = get_config()  # noqa: F821
c.CourseDirectory.source_directory = "solutions"
