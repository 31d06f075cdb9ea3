"""The figures of the slides and the site, drawn at build time.

`lectures` runs a lecture in a kernel and caches its outputs. In that kernel, `studio` draws every
setting of every slider, and `hall` redraws each figure with text that a hall can read.
"""

# The type of the output that `studio` adds to a figure: see `studio.Drawn`.
DRAWN = "application/vnd.rlcourse.figure+json"
