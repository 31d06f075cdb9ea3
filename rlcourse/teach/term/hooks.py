"""Makes nbgrader's own feedback, formgrader and export agree with ours."""

from traitlets.config import Config

from rlcourse.teach.grading import patches


def configure_term(c: Config) -> None:
    """Call this in nbgrader_config.py. The classes are named, so that it imports little."""
    patches.apply()
    here = __package__
    c.Replacements.for_GenerateFeedback = f"{here}.plugins.SafeFeedback"
    c.Replacements.for_NbGraderAPI = f"{here}.formgrader.Formgrader"
    c.ExchangeFactory.release_feedback = f"{here}.plugins.ReturnFeedback"
    c.ExportApp.plugin_class = f"{here}.plugins.JudgedGrades"
    c.HTMLExporter.preprocessors = [f"{here}.formgrader.ShowAsText"]
