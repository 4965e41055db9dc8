"""The DMRG example against TeNPy: `./dev bench dmrg [SITES [BOND]]`. Unequal energies fail."""

import runpy
import sys
import time
from pathlib import Path

from tenpy.algorithms.dmrg import TwoSiteDMRGEngine
from tenpy.models.xxz_chain import XXZChain
from tenpy.networks.mps import MPS

EXAMPLE = Path(__file__).parents[2] / "examples" / "heisenberg_dmrg.py"
SWEEPS = 7


def main(sites: int = 32, bond: int = 100) -> int:
    chain = runpy.run_path(str(EXAMPLE))["Chain"](sites, bond)
    model = XXZChain({"L": sites, "Jxx": 1, "Jz": 1, "hz": 0, "bc_MPS": "finite"})
    state = MPS.from_lat_product_state(model.lat, [["up"], ["down"]])
    options = {"trunc_params": {"chi_max": bond, "svd_min": 1e-12}}
    engine = TwoSiteDMRGEngine(state, model, options)

    def tenpy_sweep() -> float:
        engine.sweep()
        return float(engine.update_stats["E_total"][-1])

    energies, seconds = [], []
    for name, sweep in (("einloom", chain.sweep), ("tenpy", tenpy_sweep)):
        for _ in range(SWEEPS):
            start = time.perf_counter()
            energy = sweep()
        seconds.append(time.perf_counter() - start)
        energies.append(energy)
        print(f"{name:8} energy {energy:.12f}, last sweep {seconds[-1]:.3f} s")
    print(f"ratio {seconds[1] / seconds[0]:.2f}")
    return int(not abs(energies[0] - energies[1]) < 1e-8)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
