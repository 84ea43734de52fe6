"""Short ways to a model and to a report's text."""

from engine.lm.texts import TextForm, TrainingText
from engine.lm.training import DEFAULT, train_documents
from engine.report.formatter import format_words, typed_words
from engine.report.writing import report_text


def train_sentences(sentences, recipe=DEFAULT):
    text = "".join((words if isinstance(words, str) else " ".join(words)) + "\n" for words in sentences)
    return train_documents([TrainingText(text, TextForm.TOKENS)], recipe)


def format_text(spoken, style):
    return report_text(format_words(typed_words(spoken), style))
