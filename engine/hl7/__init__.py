"""HL7 version 2: its messages, and MLLP, which carries them. It knows nothing of a workspace."""
