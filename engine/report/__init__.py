"""Spoken words to a written report: inverse text normalization, punctuation and capitals.

`formatter.format_words` runs the passes:

1. `spoken_commands` makes `pieces` of the words, and `asides` takes out what is said to the typist.
2. `ranking` chooses among the `numerals` that each run of number words could be, by the `shapes` of the
   `quantities` in its `surroundings`. `figures`, `dates`, `doses`, `names` and `spellings` write the rest.
3. `structure` decides sentences, lists and `headings`, from the `tagger`, the pauses and the `voice`
   (`breaks`). `ties` keeps negations and doses whole.
4. `writing` gives spans of text that are tied to the spoken words, and `safety` marks unsafe forms.

A `Style` holds the `house_style` rules and the `knowledge` that `training` learns from reports,
and one doctor's habits (`doctor_style`).
"""
