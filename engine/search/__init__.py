"""The beam search: emissions and language models in, a lattice of timed words out."""
