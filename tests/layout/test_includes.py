"""The includes of the sources form layers: no circles, and no folder that reaches above itself."""

import graphlib
import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

# Parts of a folder, each above the next. The order of the folders is in docs/architecture.md.
INNER_ORDERS = [
    ["src/sparse/device", "src/sparse/local", "src/sparse/exchange", "src/sparse/plan",
     "src/sparse/matrix"],
    ["src/dense/algorithms", "src/dense/run", "src/dense/plan"],
]

# All that the command and the drop-in may see of the library, beside its public headers.
SHARED = {"src/base/operations.h", "src/base/loaded.h", "src/base/integers.h", "src/base/text.h",
          "src/base/random.h", "src/base/file_lock.h", "src/base/launch.h",
          "src/base/mpi_handles.h", "src/layout/axis.h"}
GUESTS = ("apps/weft/", "src/scalapack/", "src/dbm/", "src/dbcsr/", "src/dropin/")


def read_includes():
    """Pairs of a file and a header of the project that it includes, named from the root."""
    for source in sorted([*ROOT.glob("src/**/*.[ch]"), *ROOT.glob("apps/**/*.[ch]")]):
        for name in re.findall(r'^\s*#\s*include "(.+)"', source.read_text("utf-8"), re.M):
            places = (source.parent / name, ROOT / "apps/weft" / name, ROOT / "src" / name)
            header = next((place for place in places if place.exists()), None)
            if header:
                yield str(source.relative_to(ROOT)), str(header.resolve().relative_to(ROOT))


def find_circles(includes):
    """A module is a source with its header."""
    needs = {}
    for source, header in includes:
        if source[:-2] != header[:-2]:
            needs.setdefault(source[:-2], set()).add(header[:-2])
    while True:
        try:
            graphlib.TopologicalSorter(needs).prepare()
            return
        except graphlib.CycleError as error:
            circle = error.args[1][::-1]
            yield "a circle: " + " includes ".join(circle)
            needs[circle[0]].remove(circle[1])


def documented_order():
    page = (ROOT / "docs/architecture.md").read_text("utf-8")
    return re.findall(r"^\| `(src/\w+)` \|", page, re.M)


def find_reaches_upward(includes, order):
    def level(path):
        return next((i for i, folder in enumerate(order) if path.startswith(folder + "/")), None)

    for source, header in includes:
        if None not in (level(source), level(header)) and level(header) < level(source):
            yield f"{source} includes {header}, which is above it"


def find_private_includes(includes):
    for source, header in includes:
        if source.startswith(GUESTS) and not header.startswith(GUESTS) and header not in SHARED:
            yield f"{source} includes {header}, which is private to the library"


def find_unlisted(includes, order):
    folders = {"/".join(path.split("/")[:2]) for pair in includes for path in pair}
    for folder in sorted(folders - {"src/include", *order}):
        if folder.startswith("src/"):
            yield f"{folder} is not in the table of folders in docs/architecture.md"


def main():
    includes = list(read_includes())
    order = documented_order()
    faults = [*find_circles(includes), *find_private_includes(includes),
              *find_unlisted(includes, order)]
    for folders in [order, *INNER_ORDERS]:
        faults += find_reaches_upward(includes, folders)
    return "\n".join(faults) or None


if __name__ == "__main__":
    sys.exit(main())
