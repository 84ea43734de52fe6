#!/usr/bin/env bash
# Adds the peers to the checkout's environment. pyctcdecode pins an old numpy that it does not need.
set -euo pipefail
cd "$(dirname "$0")/../.."
.venv/bin/python -m pip install --editable ".[test,adapt]" faster-whisper kenlm pygtrie
.venv/bin/python -m pip install --no-deps pyctcdecode
echo "Add KenLM's programs to PATH: $(bash .ci/kenlm)"
