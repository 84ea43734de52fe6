"""N-gram language models: training, storage and scoring.

`training` runs the stages: `texts` reads documents as spoken sentences and `corpus` numbers their words;
then `estimation` calls `counting`, `smoothing`, `pruning` and `packing`. Between stages a model is the
levels of `ngrams`. A finished `model` is one flat table (`layout`), which `kernel.score` reads for the
search and `scanning` for `measures`. `loading` opens our own files (`storage`) and `arpa`.
"""
