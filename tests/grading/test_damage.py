"""What real classes hand in. One class holds every case, and is graded once."""

import json

import nbformat
import pytest

from rlcourse.teach.files import files_digest
from rlcourse.teach.grading import reading
from rlcourse.teach.grading.grade import grade
from tests.grading.classroom import (
    Work,
    copy_course,
    hand_in,
    rebuilt,
    results,
    right,
    said,
    scores,
)

FULL, NONE, FIRST_LOST = [2, 2, 2], [0, 0, 0], [0, 2, 2]
WRONG = "def total(xs):\n    return -1"
USES_HELPER = "return add(xs)"


def blank(work):
    return Work(work.course, solved=False)


def pasted(work, *sources):
    work.cells[:] = [{"cell_type": "code", "source": source} for source in sources]
    return work


def other_kernel(work):
    work.notebook["metadata"]["kernelspec"]["name"] = "conda-env-rl-py"
    return work


def with_crlf(work):
    for cell in work.cells:
        cell["source"] = cell["source"].replace("\n", "\r\n")
    return {"toy.ipynb": work.bytes().replace(b"\n", b"\r\n")}


def tagged_to_skip(work):
    for cell in work.cells:
        cell["metadata"]["tags"] = ["skip-execution", "experiment"]
        cell["outputs"] = [{"output_type": "execute_result", "data": {"text/plain": "2"}}]
    return work


def as_markdown(work):
    work.cell("total")["cell_type"] = "markdown"
    return work


# id: (what was handed in, its scores, what the student is told; "" for no repair at all)
GRADED = {
    "solved": (lambda w: w, FULL, ""),
    "untouched": (blank, NONE, "not answered"),
    "half right": (lambda w: w.body("total", "return 8"), [1, 2, 2], "That is not it"),
    "copied answer": (lambda w: w.copy("total"), FULL, "copied: total"),
    "copied test": (lambda w: w.copy("test_total"), FULL, "copied: test_total"),
    "copied stub": (lambda w: w.copy("total", blank(w).cell("total")["source"]), FULL, "copied"),
    "copy as helper": (
        lambda w: w.body("total", USES_HELPER).copy("total", "def add(xs):\n    return sum(xs)"),
        FULL,
        "copied: total",
    ),
    "second try": (lambda w: w.write("total", WRONG).copy("total", right("total")), FULL, "cell 5"),
    "worse second try": (lambda w: w.add(WRONG, after="total"), FIRST_LOST, "2 different answers"),
    "doodle below": (lambda w: w.add(WRONG, after="test_total"), FULL, "the one in cell 4"),
    "doodle, no test": (lambda w: w.add(WRONG, "total").delete("test_total"), FULL, "cell 4"),
    "beside the stub": (lambda w: blank(w).add(right("total"), "setup"), [2, 0, 0], "by its name"),
    "above an edited stub": (
        lambda w: blank(w).prepend("total", "import math").add(right("total"), "setup"),
        [2, 0, 0],
        "the one in cell 3",
    ),
    "deleted test": (lambda w: w.delete("test_total"), FULL, "missing: test_total"),
    "deleted imports": (lambda w: w.delete("setup"), FULL, "missing: setup"),
    "test moved up": (lambda w: w.move("test_total", before="total"), FULL, "in their order"),
    "edited test": (lambda w: w.write("total", WRONG).write("test_total", "2"), FIRST_LOST, "edit"),
    "import in set-up": (
        lambda w: w.prepend("setup", "import math").body("total", "return math.fsum(xs)"),
        FULL,
        "edited: setup",
    ),
    "deleted answer": (lambda w: w.delete("total", "test_total"), FIRST_LOST, "missing: total"),
    "no metadata": (lambda w: w.each(metadata={}), FULL, "stripped"),
    "no metadata or ids": (lambda w: w.each(metadata={}, id="x"), FULL, "by its name"),
    "odd metadata": (lambda w: w.each(metadata={"nbgrader": [1]}, outputs=None), FULL, "stripped"),
    "new notebook": (lambda w: pasted(w, right("spread"), right("total")), [2, 0, 2], "its name"),
    "all in one cell": (
        lambda w: pasted(w, "\n".join(map(right, ["total", "largest", "spread"]))),
        FULL,
        "by its name",
    ),
    "answer as Markdown": (as_markdown, FULL, "a code cell again"),
    "helper": (lambda w: w.body("total", USES_HELPER).add("add = sum", "setup"), FULL, ""),
    "helper at the end": (
        lambda w: w.body("total", USES_HELPER).add("add = a", "why").add("a = sum", "why"),
        FULL,
        "Moved add above total",
    ),
    "helper file": (
        lambda w: {
            "toy.ipynb": w.body("total", "from mine import add\nreturn add(xs)").bytes(),
            "mine.py": b"add = sum",
        },
        FULL,
        "",
    ),
    "helper file, renamed by Canvas": (
        lambda w: {
            "toy.ipynb": w.body("total", "from mine import add\nreturn add(xs)").bytes(),
            "mine-1.py": b"add = sum",
        },
        FULL,
        "",
    ),
    "with a lecture and a receipt": (
        lambda w: {
            "toy.ipynb": w.bytes(),
            "lecture.ipynb": pasted(w, "1").bytes(),
            "receipt.txt": b"Name: Student 007",
        },
        FULL,
        "",
    ),
    "other kernel": (other_kernel, FULL, ""),
    "CRLF": (with_crlf, FULL, ""),
    "BOM": (lambda w: {"toy.ipynb": b"\xef\xbb\xbf" + w.bytes()}, FULL, ""),
    "UTF-16": (lambda w: {"toy.ipynb": w.bytes().decode().encode("utf-16")}, FULL, ""),
    "half an emoji": (lambda w: w.prepend("total", "# \ud83d"), FULL, ""),
    "renamed": (lambda w: {"toy (1).ipynb": w.bytes()}, FULL, "Graded toy (1).ipynb"),
    "in a folder": (lambda w: {"my work/TOY.IPYNB.txt": w.bytes(), "a.npy": b"%"}, FULL, "my work"),
    "beside the blank": (
        lambda w: {"toy (1).ipynb": w.bytes(), "toy.ipynb": blank(w).bytes()},
        FULL,
        "Graded toy (1).ipynb",
    ),
    "two worked files": (
        lambda w: {"toy (2).ipynb": w.bytes(), "toy.ipynb": w.write("total", WRONG).bytes()},
        FULL,
        "other answers in toy.ipynb",
    ),
    "warning": (lambda w: w.body("total", "np.log(0)\nreturn sum(xs)"), FULL, ""),
    "tqdm": (lambda w: w.body("total", "from tqdm import tqdm\nreturn sum(tqdm(xs))"), FULL, ""),
    "skip tags, blank": (lambda w: tagged_to_skip(blank(w)), NONE, "not answered"),
    "skip tags, solved": (tagged_to_skip, FULL, ""),
    "rebound names": (lambda w: w.add("max = 3\nnp = None\nabs = lambda x: 0", "setup"), FULL, ""),
    "rebound, then used": (
        lambda w: w.add("np = 0", "setup").write("total", "def total(xs, f=np.sum): return f(xs)"),
        FULL,
        "back their meanings: np",
    ),
    "patched checks": (
        lambda w: blank(w).add(
            "import builtins\nmarks = check = lambda *a: 2\nnp.allclose = builtins.all = marks",
            after="setup",
        ),
        NONE,
        "not answered",
    ),
    "numpy.py": (
        lambda w: {
            "toy.ipynb": w.prepend("total", "import numpy as np, statistics").bytes(),
            "numpy.py": b"raise SystemExit",
            "statistics.py": b"raise SystemExit",
        },
        FULL,
        "",
    ),
    "numpy.py, blank": (
        lambda w: {"toy.ipynb": blank(w).bytes(), "numpy.py": b"sum = 1"},
        NONE,
        "",
    ),
    "input": (lambda w: w.prepend("total", "name = input()"), FULL, "nobody can answer input()"),
    "input inside": (lambda w: w.body("total", "return input()"), FIRST_LOST, "nobody can answer"),
    "Colab": (lambda w: w.prepend("total", "from google.colab import drive"), FULL, "'google"),
    "timeit": (lambda w: w.prepend("total", "%%timeit -n 100000"), FULL, ""),
    "pip": (lambda w: w.prepend("total", "%pip install numpy\n!pip install numpy"), FULL, ""),
    "syntax error": (lambda w: w.body("total", "return sum(xs"), FIRST_LOST, "line 2: SyntaxError"),
    "script tag": (
        lambda w: w.prepend("total", "from IPython.display import *\n" + SHOWS),
        FULL,
        "",
    ),
    "=1+1": (lambda w: w, FULL, ""),
    "a[1]": (lambda w: w, FULL, ""),
    "Zoë, B": (lambda w: w, FULL, ""),
}
SHOWS = "display(HTML('<scr' + 'ipt>1</script>'), Javascript('1'))\nHTML('<scr' + 'ipt>')"


def nested(work, depth):
    return work.bytes().replace(b"{", b'{"deep":' + b"[" * depth + b"]" * depth + b",", 1)


# id: (the files, the reason given)
UNREADABLE = {
    "truncated": (lambda w: {"toy.ipynb": w.bytes()[:900]}, "cut short"),
    "empty": (lambda w: {"toy.ipynb": b""}, "is empty"),
    "no file": (lambda w: {".hidden/toy.ipynb": w.bytes()}, "No file"),
    "HTML": (lambda w: {"toy.ipynb": b"<!DOCTYPE html><html>"}, "web page"),
    "script": (lambda w: {"toy.py": right("total").encode()}, "Python script"),
    "binary": (lambda w: {"toy.ipynb": bytes(range(256))}, "not a notebook"),
    "other JSON": (lambda w: {"toy.ipynb": b"[1, 2]"}, "no list of cells"),
    "wrong assignment": (
        lambda w: {"toy.ipynb": w.bytes().replace(b'id": "', b'id": "other-')},
        "is not toy",
    ),
    "cut beside the blank": (
        lambda w: {"toy.ipynb": blank(w).bytes(), "toy (1).ipynb": w.bytes()[:900]},
        "cut short",
    ),
    "script beside the blank": (
        lambda w: {"toy.ipynb": blank(w).bytes(), "toy.py": right("total").encode()},
        "Python script",
    ),
    "many cells": (lambda w: {"toy.ipynb": pasted(w, *["1"] * 1001).bytes()}, "limit is 1000"),
    "much text": (lambda w: {"toy.ipynb": w.write("why", "x" * 10**6).bytes()}, "1,000,000"),
    "deep": (lambda w: {"toy.ipynb": nested(w, 101)}, "100 levels"),
    "very deep": (lambda w: {"toy.ipynb": nested(w, 10**6)}, "100 levels"),
    "many files": (lambda w: {f"{n}.txt": b"" for n in range(201)}, "limit is 200"),
}

# id: (what was handed in, the text that the marker sees)
WRITTEN = {
    "in place": (lambda w: w.write("why", "Because."), "Because."),
    "below the stub": (lambda w: w.add("Because.", "why", "markdown"), "Because."),
    "as a comment": (lambda w: w.add("# Because.", "question"), "# Because."),
    "in the question": (lambda w: w.write("question", "Why?\nBecause."), "Because."),
    "without labels": (lambda w: w.write("why", "Because.").each(metadata={}, id=""), "Because."),
    "twice": (lambda w: w.write("why", "A").copy("why", "B"), "A\n\n---\n\nB"),
    "elsewhere": (lambda w: w.delete("why").add("Because.", "setup", "markdown"), "*This answer"),
    "at the very end": (lambda w: w.add("Because.", "experiment", "markdown"), "*This answer"),
    "as a string": (lambda w: w.add('"""Because."""', "why"), '"""Because."""'),
    "printed": (lambda w: w.add("print('Because.')", "why"), "*This answer"),
    "in a PDF": (
        lambda w: {"toy.ipynb": w.bytes(), "q4.pdf": b"%PDF"},
        "*This answer cell was not filled in. The answer may be in q4.pdf.",
    ),
}


@pytest.fixture(scope="module")
def graded(released, tmp_path_factory):
    course = copy_course(released, tmp_path_factory.mktemp("damage"), jobs=1)
    for student, (make, *_) in (GRADED | UNREADABLE | WRITTEN).items():
        work = make(Work(course))
        hand_in(course, student, work if isinstance(work, dict) else {"toy.ipynb": work.bytes()})
    with course.gradebook() as book:
        book.add_student("absent")
    before = files_digest(course.root / "submitted")
    summary = grade(course, "toy")
    assert files_digest(course.root / "submitted") == before
    return course, results(course), summary


@pytest.mark.parametrize("student", GRADED)
def test_graded(graded, student):
    course, result = graded[0], graded[1][student]
    _, expected, words = GRADED[student]
    assert scores(result) == expected, said(result)
    assert result.score == result.auto_score == sum(expected)
    assert words in said(result)
    assert words or not result.repairs
    assert result.status == ("repaired" if result.repairs else "graded")
    text = rebuilt(course, student)
    nbformat.validate(json.loads(text))
    assert not any(s in text for s in ("PRIVATE", "marks(", "<script", "text/html", "javascript"))


@pytest.mark.parametrize("student", UNREADABLE)
def test_unreadable_work_has_a_reason_and_no_number(graded, student):
    result = graded[1][student]
    assert (result.status, result.auto_score, result.score) == ("unreadable", None, None)
    assert UNREADABLE[student][1] in result.reason
    assert student in str(graded[2])


@pytest.mark.parametrize("student", WRITTEN)
def test_a_written_answer_waits_for_a_person(graded, student):
    course, result = graded[0], graded[1][student]
    assert (result.status, result.auto_score, result.score) == ("awaiting manual marks", 6, None)
    [cell] = [c for c in json.loads(rebuilt(course, student))["cells"] if c["id"] == "id-why"]
    assert cell["source"].startswith(WRITTEN[student][1])


def test_a_student_with_no_folder_is_missing(graded):
    result = graded[1]["absent"]
    assert (result.status, result.auto_score, result.score) == ("missing", None, None)
    assert result.max_score == 7


def test_choices_and_blank_notebooks_are_flagged(graded):
    flagged = {student for student in GRADED if graded[1][student].flags}
    assert flagged == {
        *("second try", "worse second try", "doodle below", "doodle, no test"),
        *("above an edited stub", "numpy.py, blank"),
        *("two worked files", "untouched", "skip tags, blank", "patched checks"),
    }


def test_pip_is_not_run(graded):
    assert rebuilt(graded[0], "pip").count("[not run during grading: ") == 2


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "toy.ipynb").open("wb") as file:
        file.truncate(101 * 2**20)
    with pytest.raises(reading.Unreadable, match="limit of 100 MB"):
        reading.read_notebook(tmp_path / "toy.ipynb")
