"""An open-ended exercise, whose marks rise with an agent's score in an arena."""

from dataclasses import dataclass
from pathlib import Path

from rlcourse.checks.arena import Arena, arena_in
from rlcourse.checks.reply import Ask
from rlcourse.teach.gradebook.parts import Part

PART = "score"


@dataclass(frozen=True)
class Contest:
    """The hidden check of the class `name`. It hides nothing but the term's seed.

    rules:    the file that defines `ARENA`, from `solutions/`. Students are given it.
    section:  the lecture section for an agent that falls short, as for an `Exercise`.
    """

    name: str
    points: float
    rules: str
    section: str | None = None

    def arena(self, root: Path) -> Arena:
        return arena_in(root / "solutions" / self.rules)

    def mark(self, root: Path, ask: Ask, seed: int, call_seconds: float) -> Part:
        """Play the tasks of this seed. Raises `Wrong` if the agent's replies are unreadable."""
        arena = self.arena(root)
        card = arena.play(ask, self.name, seed, call_seconds)
        if len(card.faults) == card.tasks:
            return self.no_marks(str(card.faults[0]))
        points = round(self.points * arena.share(card.score), 1)
        known = ", ".join(f"{name} {score:.2f}" for name, score in arena.landmarks.items())
        return Part(
            PART,
            points,
            self.points,
            f"{arena.describe(card)}\nTo compare: {known}.",
            section=self.section if points < self.points else None,
            score=card.score,
            error=card.error,
        )

    def no_marks(self, why: str) -> Part:
        """For an agent that got no score."""
        return Part(PART, 0.0, self.points, why)
