"""The harness that people write for themselves. Usage: python_loop.py CASES FILE READER [ARGUMENTS...]"""

import random
import subprocess
import sys
from collections import Counter
from pathlib import Path

cases, file, *reader = sys.argv[1:]
original, damaged = Path(file).read_bytes(), Path(f"loop-{file}")
truth = subprocess.run([*reader, file], capture_output=True, check=True).stdout
outcomes: Counter[str] = Counter()
random.seed(0)
for _ in range(int(cases)):
    data = bytearray(original)
    data[random.randrange(len(data))] ^= 1 << random.randrange(8)
    damaged.write_bytes(data)
    ran = subprocess.run([*reader, damaged], capture_output=True, timeout=10)
    outcomes["refusal" if ran.returncode else "harmless" if ran.stdout == truth else "silent_error"] += 1
print(outcomes)
