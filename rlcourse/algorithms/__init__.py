"""Learning algorithms, one function each, written to be read.

They update the table or weights that they are given in place, and return them. A terminal state
counts as 0 whatever its entry holds. A step that is only truncated still bootstraps.
"""
