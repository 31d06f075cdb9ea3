"""What `nbgrader_config.py` calls, so that nbgrader's commands release and grade as ours do."""

from nbgrader.converters import GenerateAssignment
from nbgrader.preprocessors import ClearSolutions
from traitlets.config import Config

from rlcourse.teach.grading import patches


def configure_grading(c: Config) -> None:
    """The classes are named, so that each is imported only by a command that needs it."""
    patches.apply()
    here = __package__
    c.Replacements.for_GenerateAssignment = f"{here}.release.ProvenRelease"
    c.Replacements.for_Autograde = f"{here}.grade.SafeAutograde"
    ours = {ClearSolutions: "rlcourse.teach.judging.starter.ClearSolutionsKeepStarter"}
    c.GenerateAssignment.preprocessors = [
        f"{here}.handout.FollowCourse",
        *(ours.get(step, step) for step in GenerateAssignment.preprocessors.default()),
        f"{here}.leaks.StopLeaks",
        f"{here}.stamp.Stamp",
    ]
    c.ClearMarkScheme.enforce_metadata = False  # a written question may have a mark scheme too
    c.Autograde.sanitize_preprocessors = [f"{here}.rebuild.Rebuild"]
    c.Autograde.autograde_preprocessors = [f"{here}.examine.Examine"]
