"""A shown value as its reader takes it: "76.2%" is the share 0.762, "Yes" is True, and "It is Gentoo." is "Gentoo"."""

from collections.abc import Callable

from grader.compare.vocabulary import has_any, has_phrase, words_of
from grader.evidence import values as v
from grader.expect.target import Target
from grader.judge.working import Working
from grader.runner.index import Candidate

_ABOUT_SPELLING = {"case", "lowercase", "uppercase", "capital", "capitals", "capitalise", "capitalize", "exactly"}


def as_meant(shown: Candidate, target: Target, working: Working, is_right: Callable[[Candidate], bool]) -> Candidate:
    wanted, prompt = target.value, set(words_of(target.question.prompt))
    if isinstance(wanted, v.Number) and shown.caption.is_percent:
        share = as_share(shown)
        may_be_a_percentage = abs(wanted.value) > 1 or not prompt.isdisjoint(words_of("percent percentage"))
        if may_be_a_percentage and is_right(shown):
            return shown
        return share if abs(wanted.value) <= 1 or is_right(share) else shown
    if isinstance(wanted, v.Flag) and isinstance(shown.value, v.Text):
        return shown.part(_yes_or_no) or shown
    is_spelling_free = prompt.isdisjoint(words_of(" ".join(_ABOUT_SPELLING)))
    if isinstance(wanted, v.Text) and isinstance(shown.value, v.Text) and is_spelling_free and not is_right(shown):
        return shown.part(lambda text: _word_in(text, {wanted.value, *working.other_words()})) or shown
    return shown


def as_share(percentage: Candidate) -> Candidate:
    share = percentage.part(lambda value: v.Number(value.value / 100) if isinstance(value, v.Number) else None)
    return share or percentage


def _yes_or_no(text: v.Value) -> v.Value | None:
    opening = words_of(text.value)[:1] if isinstance(text, v.Text) else ()
    return v.Flag(True) if has_any(opening, "yes") else v.Flag(False) if has_any(opening, "no") else None


def _word_in(sentence: v.Value, words: set[str]) -> v.Value:
    """The one word of a set that a sentence has, and does not deny."""
    said = words_of(sentence.value) if isinstance(sentence, v.Text) else ()
    found = [word for word in words if has_phrase(said, words_of(word))]
    found = [
        word for word in found if not any(word != other and word.casefold() in other.casefold() for other in found)
    ]
    is_denied = len(found) == 1 and has_any(said, "negation") and not has_any(words_of(found[0]), "negation")
    return v.Text(found[0]) if len(found) == 1 and not is_denied else sentence
