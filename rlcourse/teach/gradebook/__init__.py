"""The one store: nbgrader's gradebook, with what grading found beside the marks."""
