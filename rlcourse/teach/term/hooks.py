"""Makes `nbgrader generate_feedback` and the formgrader show what is safe to show."""

from traitlets.config import Config

PLUGINS = "rlcourse.teach.term.plugins"


def configure_pages(c: Config) -> None:
    """Call this in nbgrader_config.py. The classes are named, so that it imports nothing."""
    c.GenerateFeedback.exporter_class = f"{PLUGINS}.FeedbackExporter"
    c.GenerateFeedback.preprocessors = []
    c.HTMLExporter.preprocessors = [f"{PLUGINS}.ShowAsText"]
