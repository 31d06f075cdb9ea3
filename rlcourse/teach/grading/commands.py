"""The command line of this package. Imports wait until a command runs, to keep --help quick."""

import click


@click.command()
@click.argument("assignment", required=False)
def release(assignment: str | None) -> None:
    """Write the students' version of one assignment, or of all.

    Each is first graded with your own answers, which must get every automatic mark.
    """
    from rlcourse.teach.course import Course
    from rlcourse.teach.grading.release import release

    for line in release(Course.find(), assignment):
        click.echo(line)


@click.command()
@click.argument("assignment")
@click.option("--jobs", type=click.IntRange(1), help="Students at once; by default, one a core.")
@click.option("--student", metavar="ID", help="Grade this student only.")
@click.option("--force", is_flag=True, help="Also regrade work that has not changed.")
@click.option("--trusted", is_flag=True, help="Go on where students' code cannot be isolated.")
def grade(
    assignment: str, jobs: int | None, student: str | None, force: bool, trusted: bool
) -> None:
    """Grade what is new or changed in submitted/."""
    from rlcourse.teach.course import Course
    from rlcourse.teach.gradebook.results import Status
    from rlcourse.teach.grading.grade import grade

    summary = grade(Course.find(), assignment, jobs, student, force, trusted)
    click.echo(summary)
    if summary.statuses[Status.ERROR]:
        raise SystemExit(1)


COMMANDS: list[click.Command] = [release, grade]
