# SPDX-License-Identifier: GPL-2.0
"""Where the tests find the checkout and the two binaries."""

import os
from pathlib import Path

TOP = Path(__file__).resolve().parents[1]
PERF = os.environ.get("PERF", str(TOP / "build/perf"))
BASELINE = os.environ.get("BASELINE", str(TOP / "build/baseline/perf"))
