"""Silicon carbide in GPAW. Its k-points make the matrices complex, and ScaLAPACK holds them."""

from ase.build import bulk
from ase.parallel import parprint, world
from gpaw import GPAW, FermiDirac

crystal = bulk("SiC", "zincblende", a=4.36) * (2, 1, 1)
crystal.calc = GPAW(mode="lcao", basis="dzp", gpts=(24, 12, 12), kpts=(1, 2, 2), txt="carbide.txt",
                    occupations=FermiDirac(0.05), convergence={"density": 1e-6},
                    parallel={"kpt": 1, "sl_default": (1, world.size, 6)})
parprint(f"energy {crystal.get_potential_energy():.12f}")
