"""Figures. Each function draws on the `ax` that it is given, or on a new figure."""

from rlcourse.plot._control import *  # noqa: F403
from rlcourse.plot._deck1 import *  # noqa: F403
from rlcourse.plot._leaves import *  # noqa: F403
from rlcourse.plot._prediction import *  # noqa: F403
from rlcourse.plot.grids import *  # noqa: F403
from rlcourse.plot.learning import *  # noqa: F403
from rlcourse.plot.style import *  # noqa: F403
