"""Everything Earmark does without a window."""

import io
import os
import sys

from engine.immortals import renew_reserve

# Both libraries read these once, as they load, and report usage unless they are set.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

# Started without a console, Python has no streams, and libraries write to them all the same.
sys.stdin, sys.stdout, sys.stderr = (each or io.StringIO() for each in (sys.stdin, sys.stdout, sys.stderr))

renew_reserve()
