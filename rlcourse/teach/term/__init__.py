"""From an LMS download to feedback and a grade sheet."""
