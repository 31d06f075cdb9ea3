"""The course's clock and grading policy, which `nbgrader_config.py` sets as `c.Term.<name>`."""

from datetime import UTC, datetime, tzinfo

from dateutil import tz
from traitlets import Bool, CUnicode, Dict, Float, Integer, List, TraitError, Unicode
from traitlets.config import Config, Configurable

from rlcourse.errors import CourseError


class Term(Configurable):
    """The settings under `c.Term` in nbgrader_config.py."""

    timezone = Unicode(help="The zone of the LMS's clock; this computer's if empty.", config=True)
    late_penalty = Float(
        0, min=0, max=100, help="Per cent of the full marks lost for each day late.", config=True
    )
    weights = Dict(Float(), Unicode(), help="Each assignment's; equal if empty.").tag(config=True)
    slip_days = Integer(0, min=0, max=365, help="Free late days in the term.").tag(config=True)
    drop_lowest = Integer(0, min=0, help="Grades left out of the term's total.").tag(config=True)
    excused = Dict(List(Unicode()), help="Assignments to leave out, by student.").tag(config=True)
    show_rubric = Bool(False, help="List the rubric items given, in feedback.").tag(config=True)
    seed = CUnicode(help="Any text or number. Another gives a contest new tasks.").tag(config=True)

    @classmethod
    def of(cls, config: Config) -> "Term":
        known = cls.class_trait_names(config=True)
        for name in config.get("Term", {}):
            if name not in known:
                raise CourseError(
                    f"nbgrader_config.py sets c.Term.{name}. The settings are {', '.join(known)}."
                )
        try:
            return cls(config=config)
        except TraitError as error:
            raise CourseError(f"In nbgrader_config.py: {error}") from error

    @property
    def zone(self) -> tzinfo:
        zone = tz.gettz(self.timezone) if self.timezone else tz.tzlocal()
        if zone is None:
            raise CourseError(
                f"c.Term.timezone in nbgrader_config.py is {self.timezone!r}, which is not a "
                'time zone. Write it like "Europe/Berlin".'
            )
        return zone

    def to_utc(self, when: datetime) -> datetime:
        """Naive UTC, as the gradebook keeps it. A naive `when` is on the course's clock."""
        return when.replace(tzinfo=when.tzinfo or self.zone).astimezone(UTC).replace(tzinfo=None)

    def show(self, utc: datetime) -> str:
        return utc.replace(tzinfo=UTC).astimezone(self.zone).isoformat(" ", "seconds")
