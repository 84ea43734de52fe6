"""Spoken words to a written report: inverse text normalization, punctuation and capitals.

`formatter.format_words` runs the passes. Words that come with their own marks go to `as_written` instead.

1. `spoken_commands` makes `pieces` of the words, and tells marks and commands from prose.
2. `asides` takes out what is said to the typist, by its `cues`: `spelled` words, `repeats`, `corrections`,
   the `envelope` of opening and sign-off, `instructions` and `list_cues`.
3. `ranking` chooses among the `numerals` that each run of `number_words` could be, by the `shapes` of the
   `quantities` in its `surroundings`. `figures`, `dates`, `doses`, `names` and `spellings` write the rest.
4. `structure` mends `misheard_marks`, drops `strays`, and decides sentences, lists and `headings` from the
   `tagger`, the pauses and the `voice` (`breaks`). `ties` keeps negations and doses whole, and `compounds`
   joins words. `letters` sets a salutation and a closing apart.
5. `writing` gives spans of text that are tied to the spoken words. `asides` marks its places in them,
   and `safety` marks unsafe forms.

A `Style` holds the `house_style` rules, one doctor's habits (`doctor_style`), and the `knowledge` that
`training` learns from the `tokens` of reports: their `conventions`, and the tagger (`tagger_training`).
"""
