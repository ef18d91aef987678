"""hashcat: its benchmark of one hash mode, which first runs hashcat's own self-test on the device.

The work is the time that 10^8 hashes take at the rate that it reports.
"""

import subprocess
import sys

mode = sys.argv[1] if sys.argv[1:] else "0"
command = [
    "hashcat",
    "--benchmark",
    "-m",
    mode,
    "--machine-readable",
    "--quiet",
    "-D",
    "1,2",
    "-d",
    "1",
    "-O",
    "-w",
    "2",
]
done = subprocess.run(
    command + sys.argv[2:], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False
)
print(done.stdout.strip())
assert done.returncode == 0 and "self-test failed" not in done.stdout
(rate,) = [
    float(line.split(":")[-1]) for line in done.stdout.splitlines() if line.startswith(f"1:{mode}:")
]
print(f"work_seconds={1e8 / rate:.3f}")
