"""The Textual app. It presents the store and holds no rules."""

import os
import sys

# A change waits for the next frame, which at the usual 60 a second is longer than a search
# takes. No frames are drawn while nothing changes. Textual reads this when it is imported.
os.environ.setdefault("TEXTUAL_FPS", "240")
# While another thread indexes or scans, each step of a key waits this long for its turn to run.
sys.setswitchinterval(0.001)
