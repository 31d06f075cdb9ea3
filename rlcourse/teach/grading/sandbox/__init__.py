"""Running a student's code in a process of its own.

`launcher` and `session` run in the grader. The other modules run on the student's side, and must
never import nbgrader or the hidden checks.
"""
