"""Makes nbgrader's own feedback, formgrader and export as safe as ours."""

from traitlets.config import Config

PLUGINS = "rlcourse.teach.term.plugins"


def configure_term(c: Config) -> None:
    """Call this in nbgrader_config.py. The classes are named, so that it imports nothing."""
    c.GenerateFeedback.exporter_class = f"{PLUGINS}.FeedbackExporter"
    c.GenerateFeedback.preprocessors = []
    c.HTMLExporter.preprocessors = [f"{PLUGINS}.ShowAsText"]
    c.ExportApp.plugin_class = f"{PLUGINS}.JudgedGrades"
