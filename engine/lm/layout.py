"""The flat table of 32-bit cells that every kind of model is scored from.

    header   word count, place of the class map (0 without one), id of <unk>, unused
    states   shortest histories first, each: arc count, back-off weight, state to back off to, arcs
    arc      token, log10 probability, next state; a state's arcs are sorted by token
    classes  for each word: its token, its log10 probability within that token

A state is the place of its first cell, so one cache line usually holds a state and its arcs. The
empty history comes first and has an arc for every token. Without a class map, tokens are words.
"""

WORD_COUNT, CLASS_MAP, UNKNOWN_ID = 0, 1, 2
EMPTY_STATE = 4

BACKOFF, SHORTER, ARCS = 1, 2, 3
LOG_PROB, NEXT, ARC_CELLS = 1, 2, 3

MAX_CELLS = 2**31 - 1
MAX_ORDER = 6

UNKNOWN, START, END = "<unk>", "<s>", "</s>"
# A model that has this word reads a document as one line, with this word after each sentence. The
# end of one sentence then helps to predict the start of the next.
STOP = "."
# For a patient's name. As <unk>, it would make every unknown word likely wherever a name has stood.
NAME = "<name>"
UNKNOWN_OTHER = "<unk:other>"  # In a class model, an unseen word that belongs to no class.

# The log10 probability of what cannot happen, and KenLM's for a word that a model has no <unk> for.
NEVER = -99.0
MISSING = -100.0
