"""What `check` tries: a few practice tasks of each family."""

from dataclasses import replace
from pathlib import Path

from rlcourse.checks.arena import Tryout, arena_in

arena = arena_in(Path(__file__).with_name("project_tasks.py"))

EXAMPLES = {"Agent": [Tryout(replace(arena, tasks_each=10), least=0.1)]}
