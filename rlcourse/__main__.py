"""`python -m rlcourse` is the `rlcourse` command."""

from rlcourse.cli import main

if __name__ == "__main__":
    main()
