"""OpenMM: dynamics of its own box of 895 waters with PME, checked by its Reference platform."""

import os
import time

import numpy as np
import openmm as mm
from openmm import app, unit

pdb = app.PDBFile(os.path.join(os.path.dirname(app.__file__), "data", "tip3p.pdb"))
system = app.ForceField("tip3p.xml").createSystem(
    pdb.topology, nonbondedMethod=app.PME, nonbondedCutoff=0.9, constraints=app.HBonds
)


def context(platform: str, properties: dict[str, str]) -> mm.Context:
    made = mm.Context(
        system, mm.VerletIntegrator(0.001), mm.Platform.getPlatformByName(platform), properties
    )
    made.setPositions(pdb.positions)
    made.applyConstraints(1e-6)
    return made


def measure(of: mm.Context) -> tuple[np.ndarray, float]:
    state = of.getState(getForces=True, getEnergy=True)
    energy = state.getPotentialEnergy() + state.getKineticEnergy()
    return state.getForces(asNumpy=True)._value, energy.value_in_unit(unit.kilojoule_per_mole)


device = context("OpenCL", {"OpenCLPlatformIndex": "0", "DeviceIndex": "0", "Precision": "single"})
print("device:", device.getPlatform().getPropertyValue(device, "DeviceName"))
device.setVelocitiesToTemperature(300, 1)
device.getIntegrator().step(2)
before = measure(device)[1]
start = time.perf_counter()
device.getIntegrator().step(30)
forces, after = measure(device)
seconds = time.perf_counter() - start

reference = context("Reference", {})
reference.setPositions(device.getState(getPositions=True).getPositions())
expected = measure(reference)[0]
error = float(np.linalg.norm(forces - expected) / np.linalg.norm(expected))
print(f"force error {error:.2g}, energy {before:.1f} -> {after:.1f} kJ/mol")
assert error < 2e-3 and abs(after - before) < 2e-3 * abs(before)
print(f"work_seconds={seconds:.3f}")
