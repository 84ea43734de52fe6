"""The Models screen: training, mixing and measuring language models."""
