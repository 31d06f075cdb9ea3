"""Model-written right and wrong answers that test the checks, a module for each assignment."""
