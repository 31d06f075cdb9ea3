"""`rlcourse update`: take newer course material into a folder, and keep the work done there.

It is a three-way merge. `record` remembers what the folder last received, so that an edit can be
told from an old version. `cells` merges a notebook, `folder` a folder, and `edition` opens a zip.
None of it needs nbgrader.
"""
