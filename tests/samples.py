"""Other people's files, which may not be distributed. Tests that need them skip without them."""

import os
from pathlib import Path

_ROOT = Path(os.environ.get("MEMTUI_TEST_SAMPLES", os.devnull))
# Agents' memory folders from public repositories.
CORPUS = _ROOT / "corpus"
# Answers of real AutoMem and agentmemory servers.
CAPTURES = _ROOT / "reference" / "captures"
