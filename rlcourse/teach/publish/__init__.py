"""Copies of the course: a new course folder, the student edition, slides and a site."""
