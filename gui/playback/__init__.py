"""The controls of the player: its actions, its bar and the waveform."""
