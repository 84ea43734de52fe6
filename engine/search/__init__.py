"""CTC beam search with shallow fusion: emissions and language models in, a lattice of timed words out.

`decoder` drives it, one segment at a time:

1. `greedy` takes the likeliest token of every frame.
2. `lm_weights` measures how well the language models fit those words, and sets the weights by it.
3. `phonetic_candidates` proposes rare words that sound like them.
4. `acoustic_scale` scales the emissions frame by frame.
5. `beam` walks the `lexicon`'s trie, adds the `mixture`'s score at each word's end, and fills the `arena`.
6. `lattice` gives the arcs their posteriors, and `confusion_network` lines up the alternatives.

Scores are natural logs, and times are frames within the segment.
"""
