"""The acoustic model: samples in, emissions out."""
