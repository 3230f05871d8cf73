"""Runs StyLua on Lua 5.4. usage: stylua54.py STYLUA (--check | --write) FILE...

conda-forge's StyLua parses only Lua 5.1. So the newer syntax is disguised as 5.1 syntax of the same
width, and put back afterwards: formatting keeps operators in their order.
"""

import difflib
import re
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

TOKEN = re.compile(
    r"""(?:--)?\[(=*)\[.*?\]\1\] | --[^\n]* | "(?:\\.|[^"\\])*" | '(?:\\.|[^'\\])*' | \.\.\. | ~=
    | (?P<operator> // | << | >> | \.\. | [-&|~] )
    | (?P<word> [ ]<(?:close|const)> | \bgoto[ ]\w+ | ::\w+:: | \b0x[\da-f.]+p-?\d+
              | \w*_lua54_\d*(?:\(\))? | \d[eE]-\d )""",
    re.VERBOSE | re.DOTALL,
)


def replace(source: str, change: Callable[[str, str], str]) -> str:
    return TOKEN.sub(lambda m: change(m.lastgroup, m[0]) if m.lastgroup else m[0], source)


def format_source(stylua: str, source: str) -> str:
    hidden: list[str] = []

    def disguise(kind: str, text: str) -> str:
        hidden.append(text)
        if kind == "operator":
            return ".." if len(text) == 2 else "-"
        if text.startswith(("goto", "::")):
            return "_lua54_()"
        return text if text[1] in "eE" else "_lua54_0"

    def restore(_: str, text: str) -> str:
        original = hidden.pop(0)
        return text.removesuffix("_lua54_0") + original if original[0] == " " else original

    formatted = subprocess.check_output([stylua, "-"], input=replace(source, disguise), text=True)
    return replace(formatted, restore)


def main() -> int:
    stylua, mode, *names = sys.argv[1:]
    differences: list[str] = []
    for name in names:
        source = Path(name).read_text()
        formatted = format_source(stylua, source)
        if mode == "--write" and formatted != source:
            Path(name).write_text(formatted)
        elif formatted != source:
            before, after = source.splitlines(True), formatted.splitlines(True)
            differences += difflib.unified_diff(before, after, name, name)
    sys.stdout.writelines(differences)
    return int(bool(differences))


if __name__ == "__main__":
    sys.exit(main())
