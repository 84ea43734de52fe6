"""N-gram language models: training, storage and scoring."""
