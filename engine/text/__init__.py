"""Users' text, and the words in it.

Reading it: `files`, with `formats` for DOCX and RTF; `dates` and `placeholders` for what people type.
Written to spoken form: `spoken` for a report, `readings` for a token, `numbers` and `marks`.
People's names: `proper_nouns`, `name_cues`, `full_names` and `name_removal`.
Messages: `wording`. Shipped data: `word_sets` and the `starter` reports.
"""
