"""Writes the parts of the Python and Fortran bindings that follow from the public headers.

usage: generate_bindings.py python|fortran FOLDER

It runs on Python 3.6, which is all that some clusters' systems have."""

import os
import re
import sys
import textwrap
from pathlib import Path
from typing import Dict, Iterator, List, NamedTuple, Optional, Tuple

SOURCES = Path(__file__).resolve().parents[1] / "src"
NOTICE = "Generated from weft.h and weft_plan.h, which are the reference."


class Variable(NamedTuple):
    """A parameter, a field, or a function's name with its result."""

    name: str
    type: str  # without const and spaces, such as "weft_matrix*"
    is_const: bool
    length: int  # of a field that is an array, and else 0


class Function(NamedTuple):
    name: str
    result: str
    parameters: List[Variable]


def variable(text: str) -> Variable:
    match = re.fullmatch(r"\s*(const )?(\w+[\s*]+)(\w+)(?:\[(\d+)\])?\s*", text)
    if not match:
        sys.exit(f"generate_bindings.py cannot read the declaration {text.strip()!r}")
    return Variable(match[3], re.sub(r"\s", "", match[2]), bool(match[1]), int(match[4] or 0))


def fields(body: str) -> Iterator[Variable]:
    for declaration in body.split(";")[:-1]:
        first, *others = declaration.split(",")
        yield variable(first)
        yield from (variable(f"{variable(first).type} {other}") for other in others)


def value(text: str) -> int:
    """Of a letter, a number, or a shift of one."""
    match = re.fullmatch(r"'(\w)'|(-?\d+)U?(?:<<(\d+))?", re.sub(r"\(int64_t\)|[()\s]", "", text))
    if not match:
        sys.exit(f"generate_bindings.py cannot read the constant {text.strip()!r}")
    return ord(match[1]) if match[1] else int(match[2]) << int(match[3] or 0)


def find(pattern: str) -> List[Tuple[str, str]]:
    text = "".join((SOURCES / "include" / name).read_text("utf-8")
                   for name in ("weft.h", "weft_plan.h"))
    return re.findall(pattern, re.sub(r"/\*.*?\*/", "", text, flags=re.S), re.M | re.S)


def functions(keyword: str) -> List[Function]:
    # MPI_Comm has no one form, so both bindings call weft_context_create_fortran.
    return [Function(variable(head).name, variable(head).type,
                     [variable(item) for item in tail.split(",") if item != "void"])
            for head, tail in find(rf"^{keyword} ([^;(){{]*)\((.*?)\);") if "MPI_Comm" not in tail]


FUNCTIONS, CALLBACKS = functions("WEFT_API"), functions("typedef")
HANDLES = [name for name, _ in find(r"^typedef struct (\w+) (\w+);")]
STRUCTS = {name: list(fields(body)) for body, name in find(r"^typedef struct \{(.*?)\} (\w+);")}
ENUMS = {name: {item.split()[0]: value(item.rpartition("=")[2])
                for item in body.split(",") if item.strip()}
         for body, name in find(r"^typedef enum \{(.*?)\} (\w+);")}
MACROS = {name: value(text) for name, text in find(r"^#define (WEFT_(?!API)\w+) ([^\n]+)")}


def base(c_type: str) -> str:
    """The type that is passed or pointed to. An enumeration is an int."""
    name = c_type.rstrip("*")
    return "int" if name in ENUMS or name == "unsigned" else name


# ---- Python ----

def class_name(c_name: str) -> str:
    return c_name[len("weft_"):].title().replace("_", "")


def ctypes_type(c_type: str) -> str:
    if c_type.endswith("*"):
        return "ctypes.c_char_p" if c_type == "char*" else "ctypes.c_void_p"
    if c_type in STRUCTS:
        return class_name(c_type)
    return {"void": "None", "int": "ctypes.c_int", "int64_t": "ctypes.c_int64",
            "double": "ctypes.c_double"}[base(c_type)]


def ctypes_signature(function: Function) -> str:
    return ", ".join(map(ctypes_type, [function.result, *(p.type for p in function.parameters)]))


def python_constants() -> Iterator[str]:
    yield f'"""{NOTICE}"""\n\nfrom enum import IntEnum\n'
    yield from (f"{name[len('WEFT_'):]} = {number}" for name, number in MACROS.items())
    for enum, members in ENUMS.items():
        prefix = os.path.commonprefix(list(members)).rindex("_") + 1
        yield f"\n\nclass {class_name(enum)}(IntEnum):"
        yield from (f"    {name[prefix:]} = {number}" for name, number in members.items())


def python_signatures() -> Iterator[str]:
    yield f'"""{NOTICE}"""\n\nimport ctypes\nfrom typing import Any'
    for struct, members in STRUCTS.items():
        yield f"\n\nclass {class_name(struct)}(ctypes.Structure):\n    _fields_ = ["
        for field in members:
            array = f" * {field.length}" if field.length else ""
            yield f'        ("{field.name}", {ctypes_type(field.type)}{array}),'
        yield "    ]"
    yield "\n"
    for callback in CALLBACKS:
        yield f"{class_name(callback.name)} = ctypes.CFUNCTYPE({ctypes_signature(callback)})"
    yield '\n# The result, and then the parameters.\nSIGNATURES: "dict[str, list[Any]]" = {'
    yield from (f'    "{each.name}": [{ctypes_signature(each)}],' for each in FUNCTIONS)
    yield "}"


# ---- Fortran ----

LETTERS = "weft_op", "weft_side", "weft_triangle"
PUBLIC_STRUCTS = "weft_layout", "weft_event"
# Programs may use these in the bounds of arrays, and in their own pure procedures.
PURE = (r"weft_(type_size|shape_count|(matrix|sparse)_(type|layout|stride|rows|columns|owner|"
        r"is_on_device|local_\w+|global_\w+))")
# Fortran counts these from 1, so a function that takes one is wrapped by hand.
INDEX = r"(local_|first_)?(row|column)|shape|index|failed_at"


def c_name(name: str) -> str:
    return name if name in PUBLIC_STRUCTS else "c_" + name[len("weft_"):]


def fortran_type(c_type: str) -> str:
    if c_type.endswith("*"):
        return "type(c_ptr)"
    if c_type in STRUCTS:
        return f"type({c_name(c_type)})"
    return {"int": "integer(c_int)", "int64_t": "integer(c_int64_t)",
            "double": "real(c_double)"}[base(c_type)]


def is_list(function: Function, pointer: Variable) -> bool:
    """Otherwise it points to a structure, or to one number that the function sets."""
    has_count = any(each.name == "count" and "*" not in each.type for each in function.parameters)
    return base(pointer.type) not in STRUCTS and (pointer.is_const or has_count)


def c_dummy(function: Function, parameter: Variable) -> str:
    name, target = parameter.name, base(parameter.type)
    if target in [callback.name for callback in CALLBACKS]:
        return f"type(c_funptr), value :: {name}"
    if parameter.type.endswith("**"):
        return f"type(c_ptr), intent(out) :: {name}"
    if not parameter.type.endswith("*") or target in ("void", *HANDLES):
        return f"{fortran_type(parameter.type)}, value :: {name}"
    kind = "character(kind=c_char)" if target == "char" else fortran_type(target)
    extent = "(*)" if is_list(function, parameter) else ""
    return f"{kind}{', intent(in)' if parameter.is_const else ''} :: {name}{extent}"


def procedure(function: Function, name: str, dummies: List[str], result: str, body: List[str],
              suffix: str = "") -> Iterator[str]:
    """A function with this type of result, or with none a subroutine."""
    kind = "function" if result else "subroutine"
    names = ", ".join(re.findall(r":: (\w+)", " ".join(dummies)))
    pure = "pure " if re.fullmatch(PURE, function.name) else ""
    yield f"  {pure}{kind} {name}({names}){suffix}"
    lines = [*dummies, f"{result} :: {name}", *body] if result else [*dummies, *body]
    yield from (f"    {line}" for line in lines)
    yield f"  end {kind}"


def fortran_interface() -> Iterator[str]:
    yield from (f"! {NOTICE}", "module weft_c_interface", "  use, intrinsic :: iso_c_binding",
                "  implicit none")
    for enum, members in {"": MACROS, **ENUMS}.items():
        for name, number in members.items():
            kind = "c_int" if abs(number) < 2 ** 31 else "c_int64_t"
            yield (f"  character, parameter :: {name} = '{chr(number)}'" if enum in LETTERS
                   else f"  integer({kind}), parameter :: {name} = {number}_{kind}")
    for struct, components in STRUCTS.items():
        yield f"  type, bind(c) :: {c_name(struct)}"
        for field in components:
            extent = f"({field.length})" if field.length else ""
            zero = "c_null_ptr" if "*" in field.type else "0"
            yield f"    {fortran_type(field.type)} :: {field.name}{extent} = {zero}"
        yield "  end type"
    yield "interface"
    for function in FUNCTIONS:
        yield from procedure(function, c_name(function.name),
                             ["import", *(c_dummy(function, each) for each in function.parameters)],
                             "" if function.result == "void" else fortran_type(function.result),
                             [], f' bind(c, name="{function.name}")')
    yield from ("end interface", "end module")


def public_dummy(function: Function, parameter: Variable) -> Optional[Tuple[str, str]]:
    """A parameter's type in the module weft, and how it goes to C. None if no rule fits."""
    c_type, target = parameter.type, base(parameter.type)
    if re.fullmatch(INDEX, parameter.name) and not function.name.startswith("weft_grid_"):
        return None
    if target in HANDLES:
        intent = "out" if "**" in c_type else "inout" if function.name.endswith("_free") else "in"
        return f"type({target}), intent({intent})", "{}%handle"
    if c_type in LETTERS:
        return "character(*), intent(in)", "letter({})"
    if target in ("int", "double") and "*" not in c_type:
        return f"{fortran_type(target)}, intent(in)", "{}"
    is_output = "*" in c_type and not is_list(function, parameter)
    if target in ("int", "int64_t", "double") and is_output:
        return f"{fortran_type(target)}, intent(out)", "{}"
    return {"int64_t": ("class(*), intent(in)", "wide({})"),
            "weft_scalar": ("class(*), intent(in)", "scalar({})"),
            "char*": ("character(*), intent(in)", "c_text({})"),
            "weft_layout*": ("type(weft_layout), intent(in)", "{}"),
            "void**": ("type(c_ptr), intent(out)", "{}")}.get(c_type)


def wrapper(function: Function) -> List[str]:
    """Empty if it must be written by hand."""
    name, dummies, arguments = function.name, [], []
    for parameter in function.parameters:
        rule = public_dummy(function, parameter)
        if rule is None:
            return []
        dummies.append(f"{rule[0]} :: {parameter.name}")
        arguments.append(rule[1].format(parameter.name))
    call, result = f"{c_name(name)}({', '.join(arguments)})", ""
    if function.result == "weft_status":
        dummies.append("integer, intent(out), optional :: status")
        body = [f"call report({call}, status)"]
    elif function.result == "void":
        body = [f"call {call}"]
        if name.endswith("_free"):
            body.append(f"{arguments[0]} = c_null_ptr")
    elif function.result == "char*":
        result, body = "character(:), allocatable", [f"{name} = text_of({call})"]
    elif function.result in LETTERS:
        result, body = "character", [f"{name} = achar({call})"]
    elif function.result == "weft_scalar":
        result, body = "complex(c_double)", [f"{name} = complex_of({call})"]
    elif fortran_type(function.result).startswith("type(c_"):
        return []
    else:
        result, body = fortran_type(function.result), [f"{name} = {call}"]
    return list(procedure(function, name, dummies, result, body))


def fortran_module() -> Iterator[str]:
    """It has what src/fortran defines under a name of weft's, and wraps the other functions."""
    code = "".join(path.read_text("utf-8") for path in sorted((SOURCES / "fortran").glob("*.*")))
    by_hand = set(re.findall(r"^[^!\n]*(?:subroutine|function|interface|type ::) (weft_\w+)", code,
                             re.M))
    wrappers = {each.name: wrapper(each) for each in FUNCTIONS if each.name not in by_hand}
    constants = [name for members in (MACROS, *ENUMS.values()) for name in members]
    yield from (f"! {NOTICE}", "module weft", "  use weft_c_interface")
    yield from (f"  use {module}" for module in re.findall(r"^module (\w+)", code, re.M))
    yield from ("  implicit none", "  private")
    for name in (*constants, *PUBLIC_STRUCTS, *sorted(by_hand), *filter(wrappers.get, wrappers)):
        yield f"  public :: {name}"
    yield "contains"
    yield from (line for lines in wrappers.values() for line in lines)
    yield "end module"


def continued(line: str) -> str:
    return " &\n      ".join(textwrap.wrap(line, 100, break_long_words=False))


def main(language: str, folder: str) -> None:
    files: Dict[str, Iterator[str]] = (
        {"constants.py": python_constants(), "signatures.py": python_signatures()}
        if language == "python" else
        {"c_interface.f90": map(continued, fortran_interface()),
         "weft.f90": map(continued, fortran_module())})
    for name, lines in files.items():
        Path(folder, name).write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
