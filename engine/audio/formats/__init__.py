"""How each kind of audio file holds its sound, and whether all of it is there."""
