"""Picks the way to answer a question."""

from dataclasses import replace

from egocue.core import limits
from egocue.core.decisions import Answer
from egocue.policies.protocols import Context
from egocue.policies.questions import reminders
from egocue.policies.questions.claims import Record
from egocue.policies.questions.deeds import deed_in, last_done
from egocue.policies.questions.facts import fact
from egocue.policies.questions.phrasing import joined, shortened
from egocue.policies.questions.places import thing_sought, whereabouts
from egocue.policies.questions.progress import progress
from egocue.policies.questions.question import Question, parts_of, read_question
from egocue.store.store import Store

UNKNOWN = Answer("I don't know.")
MOST_QUESTIONS = 3


def answer(text: str, store: Store, context: Context) -> Answer:
    """From what was known at `context.now`. Of several questions, those that have an answer get it."""
    record = Record(store, context)
    asked = [sentence for sentence in parts_of(text) if "?" in sentence] or parts_of(text)
    questions = [read_question(sentence, context.local.date()) for sentence in asked[:MOST_QUESTIONS]]
    found = [reply for question in questions if (reply := _answer(question, record))]
    whole = joined(list(dict.fromkeys(found))) if found else UNKNOWN
    return replace(whole, text=shortened(whole.text, limits.HINT_CHARS))


def _answer(question: Question, record: Record) -> Answer | None:
    if standing := progress(question, record.context):
        return standing
    if reminders.asks_for_reminders(question):
        return reminders.pending(question, record)
    if thing := thing_sought(question):
        return whereabouts(thing, question, record)
    if deed := deed_in(question):
        return last_done(deed, question, record)
    return fact(question, record) or reminders.planned(question, record)
