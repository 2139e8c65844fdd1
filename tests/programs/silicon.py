"""160 atoms of silicon in GPAW, with 2,080 basis functions. It stops after the fewest SCF steps,
and its grid is coarse, to keep the run short."""

from math import inf

from ase.build import bulk
from ase.parallel import parprint, world
from gpaw import GPAW, FermiDirac

crystal = bulk("Si", a=5.43, cubic=True) * (5, 2, 2)
crystal.calc = GPAW(mode="lcao", basis="dzp", gpts=(80, 32, 32), txt="silicon.txt", symmetry="off",
                    occupations=FermiDirac(0.05),
                    convergence={"energy": inf, "density": inf, "eigenstates": inf},
                    parallel={"sl_default": (1, world.size, 64)})
parprint(f"energy {crystal.get_potential_energy():.12f}")
