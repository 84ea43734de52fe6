"""Adapting to a doctor, from a correction to their next draft.

`jobs` takes the corrected dictations from `dataset`. `words` learns a language model and, with `corrections`,
the terms. `voices` trains a speaker adapter on `segments`, with `adapter_trainer`. `trials` scores each on
held-out dictations, and `jobs` stores the outcome as the doctor's profile, which the next draft reads.
"""
