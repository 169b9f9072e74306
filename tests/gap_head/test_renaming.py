"""GAP rows with other names."""

from hypothesis import given, settings
from hypothesis import strategies as st

from gap_head.renaming import renamed
from gapcoref.data_prep.core.gap import GapExample, TextSpan


def row(a, b, pronoun, text="{a} thanked {b} before {pronoun} left."):
    text = text.format(a=a, b=b, pronoun=pronoun)
    starts = (text.index(f" {pronoun} ") + 1, text.index(a), text.index(b))
    spans = (TextSpan(start, start + len(own)) for start, own in zip(starts, (pronoun, a, b), strict=True))
    return GapExample("row", text, *spans, (True, False))


def test_a_name_changes_throughout_and_keeps_the_pronouns_gender():
    text = "{a} met {b} when {pronoun} was young. Critics liked Byron."
    others = [row("Grace Hopper", "DJ", "she"), row("Alan Hopper", "DJ", "he")]
    copy, *_ = renamed([row("Ada Byron", "Queen", "she", text), *others])
    assert copy.text == "Grace Hopper met Queen when she was young. Critics liked Hopper."
    assert [copy.text_of(span) for span in (copy.pronoun, copy.a, copy.b)] == ["she", "Grace Hopper", "Queen"]
    assert copy.labels == (True, False)


_NAMES = st.sampled_from(["Ada Byron", "Christopher Oduya", "Li", "Ren*e Dubois", "Mrs Ashworth", "Eve"])


@settings(deadline=None, derandomize=True, max_examples=30)
@given(st.lists(st.tuples(_NAMES, _NAMES, st.sampled_from(["he", "she"])), min_size=1, max_size=6))
def test_the_spans_follow_the_new_names_and_two_people_stay_two(parts):
    rows = [row(*own) for own in parts if own[0] != own[1]]
    for original, copy in zip(rows, renamed(rows), strict=True):
        a, b = copy.text_of(copy.a), copy.text_of(copy.b)
        assert copy.text == f"{a} thanked {b} before {original.text_of(original.pronoun)} left."
        assert copy.text_of(copy.pronoun) == original.text_of(original.pronoun)
        assert a != b
