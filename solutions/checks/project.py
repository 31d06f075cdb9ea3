"""The project. Its tasks and its scale of marks are public; the grader's draws are not."""

from rlcourse.teach.judging import Contest

agent = Contest(
    "Agent",
    points=40,
    rules="project/project_tasks.py",
    section="11_exploration.ipynb#Deep-Exploration",
)
