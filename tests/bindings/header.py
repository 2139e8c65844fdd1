"""What the library's public headers declare."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TEXT = re.sub(r"/\*.*?\*/", "", "".join((ROOT / "src/include" / name).read_text()
                                        for name in ("weft.h", "weft_plan.h")), flags=re.S)


def split_declaration(text):
    """A type without const or spaces, and a name."""
    kind, name = re.fullmatch(r"\s*(.*?)(\w+)\s*", text, re.S).groups()
    return re.sub(r"const |\s", "", kind), name


def evaluate(text):
    return ord(text[1]) if text[0] == "'" else eval(re.sub(r"\(int64_t\)|U$", "", text))


def split_fields(body):
    for line in body.split(";")[:-1]:
        first, *others = line.split(",")
        kind, name = split_declaration(re.sub(r"\[\d+\]", "", first))
        yield from ((kind, field.strip()) for field in (name, *others))


# Each name has the result's type, and the parameters' types and names.
FUNCTIONS = {split_declaration(head)[1]:
             (split_declaration(head)[0],
              [split_declaration(item) for item in tail.split(",") if item != "void"])
             for head, tail in re.findall(r"^WEFT_API ([^(]*)\((.*?)\);", TEXT, re.M | re.S)}
ENUMERATIONS = {name: {key: evaluate(value) for key, value in re.findall(r"(\w+) = ([\w']+)", body)}
                for body, name in re.findall(r"typedef enum \{(.*?)\} (\w+);", TEXT, re.S)}
MACROS = {name: evaluate(value) for name, value in re.findall(r"^#define (\w+) (.+)", TEXT, re.M)
          if name != "WEFT_API"}
STRUCTURES = {name: list(split_fields(body))
              for body, name in re.findall(r"typedef struct \{(.*?)\} (\w+);", TEXT, re.S)}
CONSTANTS = {**MACROS, **{key: value for members in ENUMERATIONS.values()
                          for key, value in members.items()}}
