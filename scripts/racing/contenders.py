"""Who takes part in a case, and how apps/racer is to run each."""

import math
from dataclasses import dataclass, field
from pathlib import Path

from racing.cases import Case

WEFT, LIMIT, NO_SHARING, DROP_IN = "Weft", "limit", "no sharing", "drop-in"
FORCED = ("stationary-a", "stationary-b", "stationary-c")
PEERS = ("ScaLAPACK", "MKL", "COSMA", "COSTA", "ELPA", "DBM", "DBCSR")

# COSMA and COSTA keep a record for each block.
MOST_BLOCKS_FOR_COSTA = 1024**2


@dataclass
class Contender:
    name: str
    arguments: list[str | Path]  # the entrant and its paths
    keys: dict[str, str] = field(default_factory=dict)
    variables: dict[str, str] = field(default_factory=dict)


def dense_peers(case: Case, libraries: Path) -> list[Contender]:
    scalapack = libraries / "libscalapack.so"
    peers = [Contender("ScaLAPACK", ["pblas", scalapack, scalapack])]
    elements = math.prod(sorted(case.sizes)[-2:])
    if elements <= MOST_BLOCKS_FOR_COSTA * min(map(math.prod, case.blocks)):
        name, file = (("COSMA", "libcosma_pxgemm.so") if case.multiplies
                      else ("COSTA", "libcosta_scalapack.so"))
        peers.append(Contender(name, ["pblas", libraries / file, scalapack]))
    block_sides = {side for block in case.blocks for side in block}
    if case.multiplies and len(set(case.sizes)) == 1 and len(block_sides) == 1:
        peers.append(Contender("ELPA", ["elpa", libraries / "libelpa.so"]))
    return peers


def structured_peers(libraries: Path, mkl: Path) -> list[Contender]:
    """They race the drop-in, and get the same plain arrays. Preloaded, MKL's BLAS comes before the
    one that all others share."""
    layers = [f"{mkl}/libmkl_{layer}.so" for layer in ("intel_lp64", "sequential", "core")]
    return [Contender("ScaLAPACK", ["plain", *[libraries / "libscalapack.so"] * 2]),
            Contender("MKL", ["plain", *[mkl / "libmkl_scalapack_lp64.so"] * 2],
                      variables={"LD_PRELOAD": ":".join(layers)})]


def list_contenders(case: Case, libraries: Path, mkl: Path, build: Path,
                    scratch: Path) -> list[Contender]:
    """Weft comes first. `libraries` and `mkl` hold the peers, and `scratch` takes files."""
    if case.section == "files":
        return [Contender(name, [entrant, scratch / f"{entrant}.npy", scratch / f"{name}-out.npy"])
                for name, entrant in ((WEFT, case.job["notes"]["entrant"]), (LIMIT, "cp"))]
    contenders = [Contender(WEFT, ["weft"]), Contender(LIMIT, ["limit"])]
    if case.section in ("multiply", "sparse") and case.ranks > 1:
        contenders.append(Contender(NO_SHARING, ["weft"], variables={"WEFT_SHARED_MEMORY": "0"}))
    if case.section == "multiply" and case.ranks > 1:
        contenders += [Contender(name, ["weft"], keys={"algorithm": name}) for name in FORCED]
    if case.section in ("multiply", "copy") or case.has_structure:
        products = {"WEFT_COMPLEX_PRODUCTS": str(case.job.get("complex_products", 4))}
        contenders.append(Contender(DROP_IN, ["plain", build / "lib/libweft_scalapack.so",
                                              libraries / "libscalapack.so"], variables=products))
    if case.section == "sparse":
        return contenders + [Contender("DBM", ["dbm", libraries / "libcp2k.so"]),
                             Contender("DBCSR", ["dbcsr", libraries / "libdbcsr_c.so"])]
    return contenders + (structured_peers(libraries, mkl) if case.has_structure
                         else dense_peers(case, libraries))
