"""Tells a user which of their lines Numba could not compile, and how to write it instead."""

import linecache
import re
from pathlib import PurePath
from typing import Any

# Each: a pattern for Numba's message and the line, what is wrong, and what to write instead.
ADVICE = [
    (
        r"calls itself",
        "it calls itself",
        "use a loop",
    ),
    (
        r"global array (\S+) is also",
        r"the global array \1 is also an argument",
        "hand it to each helper that reads it, as in choose(q, s)",
    ),
    (
        r"'(\w+)' is not defined",
        r"\1 is used before it has a value",
        r"give \1 a first value before the loop or the `if`",
    ),
    (
        r"Cannot use a float as",
        "it uses a float as an index or a count",
        "divide with //, keep states and actions in an array with dtype=int, or use int(...)",
    ),
    (
        r"Cannot pass on an error",
        "it has `finally`, or raises an error again",
        "put the `try` outside the function",
    ),
    (
        r"Cannot catch",
        "it catches a particular error, or one from a division",
        "test beforehand with `if`, as in `total / n if n else 0.0`",
    ),
    (
        r"Cannot keep an iterator",
        "it keeps a generator or an iterator in an object, or shares one between loops",
        "use it in one `for` loop, or make a list of it",
    ),
    (
        r"Cannot keep an object inside",
        "an object holds itself, or one that holds it",
        "hand the other object to the methods that need it",
    ),
    (
        r"MATCH_",
        "it takes a value apart with `match`",
        "unpack it, as in `s, r = pair`, and use `if`",
    ),
    (
        r"fraction among whole",
        "it puts a new kind of item, such as a fraction, in a list that it was given",
        "give it a list of that kind, or an array",
    ),
    (
        r"DICT_MERGE|CALL_FUNCTION_EX",
        "it passes on a dictionary with **",
        "write the arguments out",
    ),
    (
        r"global name '(\w+)'.*class '(type|abc.ABCMeta)'",
        r"it makes an object of the class \1",
        "use arrays and lists, or a plain class or dataclass of your own",
    ),
    (
        r"STORE_GLOBAL",
        "it assigns to a global variable",
        "return the new value, or keep it in an array that you pass in",
    ),
    (
        r"^choose\(\w+\(.*readonly",
        "it uses a global feature map, or changes a global object",
        "pass that in as an argument",
    ),
    (
        r"^(?!getitem).*(readonly|read-only|Cannot modify)",
        "it changes a global array",
        "pass that array in as an argument",
    ),
    (
        r"constant.*Generator|attribute '\w+' of type Generator",
        "it uses a global random generator, or a method of one that Numba lacks",
        "pass rng in as an argument, and draw with rng.random, rng.integers or rng.choice",
    ),
    (
        r"'append' of type (Uni)?Tuple",
        "it adds to a global list",
        "make the list inside the function, and return it",
    ),
    (
        r"Cannot resolve setattr",
        "it assigns to an attribute of an object that is frozen, or was made outside it",
        "keep changing numbers in an array, as in self.count[0] += 1",
    ),
    (
        r"Either\(",
        "it uses a value that is sometimes of one kind, such as a number, and sometimes of another",
        "give it one kind throughout, such as np.zeros(len(w)) in place of 0",
    ),
    (
        r"^tuple\(",
        "it spreads a list among other arguments with *",
        "write the items out, as in f(tables[0], tables[1], s)",
    ),
    (
        r"Cannot unify (.+?) and (.+?) for '([A-Za-z_]\w*)",
        r"\3 holds values of two types, \1 and \2",
        r"give \3 one type throughout, such as 0.0 for None, or use a second name",
    ),
    (
        r"Can't unify return type",
        "it returns values of different types",
        "make every `return` give the same kind of value",
    ),
    (
        r"nothing yet",
        "nothing shows what one of its empty lists will hold",
        "append to each list by its own name, or use a NumPy array",
    ),
    (
        r"global name '(\w+)'.*(Env|TimeLimit|Order)",
        r"the environment \1 is a global variable",
        r"pass \1 in as an argument, made by rl.Env(task, rng)",
    ),
    (
        r"global name '(\w+)'.*(dict|Counter)",
        r"the dictionary \1 is a global variable",
        r"make \1 inside the function, or use a NumPy array",
    ),
    (
        r"Keys#\d+\(names: list\(\w+#",
        "a dictionary has keys that are not numbers, strings or short written tuples",
        "write the key out, as in (s[0], s[1])",
    ),
    (
        r"a lambda uses|a class uses",
        "an inner function or class uses a variable that it cannot be handed",
        "define it outside, with its variables as parameters",
    ),
    (
        r"(?:Untyped global name '|Unknown attribute '|NumPy function '|available for )([\w.]+)",
        r"Numba does not know \1",
        r"write that step with a loop over an array, or do it outside the function",
    ),
]
OTHERWISE = "write that step with plain loops over NumPy arrays, or do it outside the function"


def explain(function: Any, error: Exception, files: set[str]) -> str:
    """The whole message. `files` are those that hold the user's code."""
    text = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
    number, line = _place(text, error, files)
    causes = [
        cause
        for cause in map(str.strip, text.splitlines())
        if re.search(
            r"Error: .|^(Un|Can|Use|No (?!match)|Invalid|a func|the glo|\w+ may be)", cause
        )
    ]
    lines = [line.strip() for line in text.splitlines() if line.strip() and "Failed in" not in line]
    cause = re.sub(r"^\w+Error: ", "", _most_telling(causes) or "".join(lines[:1]))
    why, rewrite = cause[:200].rstrip(":") or "Numba gave no reason", OTHERWISE
    if why.startswith("No implementation"):
        why = "Numba lacks that operation for values of those types"
    signatures = " ".join(re.findall(r">>> (.*)", text)[:1])
    for pattern, reason, remedy in ADVICE:
        if found := re.search(pattern, f"{signatures} {cause}"):
            why, rewrite = found.expand(reason), found.expand(remedy)
            break
    return (
        f"Numba cannot compile {function.__name__}, so it runs as plain Python, with fewer runs. "
        "Your marks do not depend on this.\n"
        + (f"  line {number}: {line}\n" if line else "")
        + f"  why: {why}\n  try: {rewrite}"
    )


def _most_telling(causes: list[str]) -> str:
    """Numba wraps the cause in reports that something around it failed."""
    specific = [c for c in causes if not re.search("Failed in|No implementation|Invalid use", c)]
    return next(iter(specific or [c for c in causes if "Failed in" not in c]), "")


def _place(text: str, error: Exception, files: set[str]) -> tuple[int, str]:
    """The innermost line of the user's that the error names."""
    by_name = {PurePath(file).name: file for file in files}
    places = re.findall(r'File "(.+?)", line (\d+)|(?: at | from |^)(\S+) \((\d+)[:)]', text, re.M)
    named = [(a or c, int(b or d)) for a, b, c, d in places]
    if isinstance(error, SyntaxError):
        named.append((error.filename or "", error.lineno or 0))
    named += [(file, int(n)) for n in re.findall(r"[Ll]ine (\d+)", text) for file in files]
    for path, number in named:
        if file := by_name.get(PurePath(path).name):
            return number, linecache.getline(file, number).strip()
    return 0, ""
