import re

import pytest

from gapcoref import Edit, InputError


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("She lost her book.", "Mary lost Mary's book."),
        ("I saw her.", "I saw Mary."),
        ("I saw her yesterday at her very old house.", "I saw Mary yesterday at Mary's very old house."),
        ("I like her very much.", "I like Mary very much."),
        ("I gave her a book and her keys.", "I gave Mary a book and Mary's keys."),
        ("I gave her flowers.", "I gave Mary flowers."),
        ("I gave her book to Tom.", "I gave Mary's book to Tom."),
        ("I told her mother.", "I told Mary's mother."),
        ("I let her go and made her happy.", "I let Mary go and made Mary happy."),
        ("I thanked her warmly for her lovely gift.", "I thanked Mary warmly for Mary's lovely gift."),
        ("I met her family and drove her home.", "I met Mary's family and drove Mary home."),
        ("I saw her in-laws.", "I saw Mary's in-laws."),
        ('I read her "best" poem.', 'I read Mary\'s "best" poem.'),
        ("The book is hers.", "The book is Mary's."),
        ("She's tired of it.", "Mary's tired of it."),
        ("She's happy and she's been told.", "Mary is happy and Mary has been told."),
        ("She's never seen the sea.", "Mary has never seen the sea."),
        (
            "She'd left, but she'd return, and she'll stay.",
            "Mary had left, but Mary would return, and Mary will stay.",
        ),
        ("She’s in her car.", "Mary is in Mary’s car."),
        ("SHE WON.", "MARY WON."),
        ("It was _her_ idea--she knew.", "It was _Mary's_ idea--Mary knew."),
        ("She hurt herself.", "Mary hurt herself."),
        ("She  won,\r\n\tand 😀 her\r\nprize came.", "Mary  won,\r\n\tand 😀 Mary's\r\nprize came."),
        ("Ask if he or she came.", "Ask if he or she came."),
    ],
)
def test_each_form_of_a_pronoun(marked, sentence, expected):
    markup = re.sub(r"(?i)(?<![a-z])(she|herself|hers|her)(?![a-z])", r"⟦1 \1⟧", sentence)
    assert marked(f"⟦1 Mary⟧ came. {markup}").rewrite() == f"Mary came. {expected}"


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("⟦1 The router⟧ hung. Reset ⟦1 it⟧.", "Reset the router."),
        ("I got ⟦1 a router⟧. ⟦1 It⟧'s in ⟦1 its⟧ box.", "The router is in the router's box."),
        ("⟦1 An owl⟧ called. I saw ⟦1 it⟧.", "I saw the owl."),
        ("I got ⟦1 iOS⟧. ⟦1 It⟧ runs.", "iOS runs."),
        ("⟦1 The boys⟧ ran. ⟦1 They⟧'re in ⟦1 their⟧ beds.", "The boys are in the boys' beds."),
        ("⟦1 The children⟧ ran. I took ⟦1 their⟧ toys.", "I took the children's toys."),
        ("⟦1 Alex⟧ ran. ⟦1 They⟧'ve won and ⟦1 they⟧'re glad.", "Alex has won and Alex is glad."),
        ("⟦1 James⟧ ran. I took ⟦1 his⟧ hat.", "I took James's hat."),
        ("⟦1 Mary's⟧ dog ran. I saw ⟦1 her⟧.", "I saw Mary."),
        ("⟦1 Mary\n  Smith⟧ ran. I saw ⟦1 her⟧.", "I saw Mary Smith."),
        ("⟦1 Ann Li, the mayor,⟧ ran. ⟦1 She⟧ won.", "Ann Li won."),
        ("⟦1 Tom, Ann and Li⟧ ran. ⟦1 They⟧ won.", "Tom, Ann and Li won."),
        ("I saw ⟦1 a big, red ball⟧. ⟦1 It⟧ rolled.", "The big, red ball rolled."),
        ("⟦1 The man who ran⟧ fell. I took ⟦1 his⟧ hat.", "I took the man's hat."),
        ("⟦1 Mary⟧ fed ⟦2 ⟦1 her⟧ dog⟧. ⟦2 It⟧ wagged ⟦2 its⟧ tail.", "Mary's dog wagged Mary's dog's tail."),
        ("⟦1 The vet⟧ came. ⟦2 ⟦1 Her⟧ dog⟧ sat. I fed ⟦2 it⟧.", "The vet's dog sat. I fed the vet's dog."),
        ("⟦1 My dog⟧ sat. I fed ⟦1 it⟧.", "I fed my dog."),
        ("⟦1 Engineers⟧ came. We met ⟦1 them⟧.", "We met engineers."),
        ("⟦1 Bill⟧ paid the bill. We met ⟦1 him⟧.", "We met Bill."),
        ("⟦1 Target⟧ grew. We sold ⟦1 it⟧.", "We sold Target."),
        ("⟦1 Google engineers⟧ came. We met ⟦1 them⟧.", "We met Google engineers."),
        ("Call `⟦1 parse⟧`. ⟦1 It⟧ is fast.", "`parse` is fast."),
        ("When ⟦1 she⟧ won, ⟦1 Mary⟧ wept.", "When Mary won, Mary wept."),
    ],
)
def test_the_main_mention_is_worded_for_its_new_place(marked, markup, expected):
    assert marked(markup, common=("Engineers", "Bill", "Target")).rewrite().endswith(expected)


@pytest.mark.parametrize(
    "markup",
    [
        '⟦1 Mary⟧ said, "⟦1 I⟧ won." ⟦1 You⟧ did.',
        "⟦1 She⟧ lost ⟦1 her⟧ keys.",
        "⟦1 Mr. and Mrs. Smith⟧ left. ⟦1 He⟧ waved.",
        "⟦1 This⟧ is bad. ⟦1 It⟧ hurts.",
        "Prices ⟦1 doubled⟧. ⟦1 It⟧ hurt.",
        "⟦1 The man who lost ⟦1 his⟧ hat⟧ left.",
        "⟦1 The firm⟧ has an ⟦1 IT⟧ desk.",
        "⟦1 The list⟧: `for x in ⟦1 it⟧` and ``a ` ⟦1 it⟧ b``",
        "⟦1 The list⟧:\n```py\nfor x in ⟦1 it⟧ : pass\n```\n",
        "⟦1 The list⟧:\r\n~~~\r\nuse ⟦1 it⟧ now",
        "⟦1 The list⟧:\n\n    x = 1\n    return ⟦1 it⟧\n",
        '⟦1 The list⟧ <code>use ⟦1 it⟧ now</code> <a title="see ⟦1 it⟧ here">',
        "⟦1 The list⟧: ⟦1 it⟧.next() docs/⟦1 it⟧ next(⟦1 it⟧) --⟦1 it⟧ ⟦1 it⟧ = 2 ftp://a.org/?q,⟦1 it⟧",
    ],
)
def test_what_stays(marked, markup):
    result = marked(markup)
    assert result.clusters
    assert result.rewrite() == result.text


def test_prose_beside_code_is_rewritten(marked):
    result = marked("⟦1 The list⟧:\n```\nx\n```\nSort ⟦1 it⟧ (⟦1 it⟧ is `long`).\n\n    Keep ⟦1 it⟧.")
    assert result.rewrite().endswith("Sort the list (the list is `long`).\n\n    Keep the list.")


def test_mentions_nested_in_each_other_end(marked):
    result = marked("⟦1 ⟦2 Her⟧ son⟧ met ⟦2 ⟦1 his⟧ mother⟧.")
    assert len(result.rewrite()) < 100


def test_a_pronoun_is_no_surer_than_its_weakest_link(marked):
    result = marked(
        "⟦1 Mary⟧ ran. ⟦1@0.6 She⟧ won. ⟦1@0.99 She⟧ wept. ⟦1@0.7 Mary⟧ left as ⟦1@0.9 she⟧ came."
    )
    assert [edit.confidence for edit in result.edits()] == [0.6, 0.6, 0.9]
    assert result.edits(threshold=0.8) == (Edit(42, 45, "she", "Mary", 0.9),)
    with pytest.raises(InputError, match="from 0 to 1"):
        result.rewrite(threshold=80)


def test_turns_are_rewritten_one_by_one_and_my_keeps_its_speaker(marked):
    turns = [{"speaker": "A", "text": "Tom has my dog."}, {"speaker": "B", "text": "He fed it.", "at": 3}]
    result = marked("⟦1 Tom⟧ has ⟦2 my dog⟧.\n⟦1 He⟧ fed ⟦2 it⟧.", given=turns)
    assert result.to_json(rewrite=True)["turns"][1] == turns[1] | {
        "text_start": 16,
        "rewritten": "Tom fed it.",
    }
