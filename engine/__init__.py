"""Everything Earmark does without a window."""

import os

from engine.immortals import renew_reserve

# Both libraries read these once, as they load, and report usage unless they are set.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

renew_reserve()
