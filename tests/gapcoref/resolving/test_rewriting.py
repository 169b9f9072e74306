import json
import re
from pathlib import Path

import pytest

from gapcoref import InputError

CASES = (Path(__file__).parents[2] / "fixtures/rewriting-cases.jsonl").read_text(encoding="utf-8")

EVERY = {"every": True, "threshold": 0.5}


def known_failure(*values, reason):
    return pytest.param(*values, marks=pytest.mark.xfail(reason=reason, raises=AssertionError, strict=True))


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("She lost her book.", "Mary lost Mary's book."),
        ("I saw her.", "I saw Mary."),
        ("I saw her yesterday at her very old house.", "I saw Mary yesterday at Mary's very old house."),
        ("I like her very much.", "I like Mary very much."),
        ("I gave her a book and her keys.", "I gave Mary a book and Mary's keys."),
        ("I phoned her mother.", "I phoned Mary's mother."),
        ("She sold her car.", "Mary sold Mary's car."),
        ("We elected her president.", "We elected her president."),
        ("I will phone her Friday.", "I will phone Mary Friday."),
        ("She came on her own.", "Mary came on her own."),
        ("She won, didn't she?", "Mary won, didn't she?"),
        ("I let her go and made her happy.", "I let Mary go and made Mary happy."),
        ("I thanked her warmly for her lovely gift.", "I thanked Mary warmly for Mary's lovely gift."),
        ("I met her family and drove her home.", "I met Mary's family and drove Mary home."),
        ("I sat by her in-laws.", "I sat by Mary's in-laws."),
        ('I like her "best" poem.', 'I like Mary\'s "best" poem.'),
        ("The book is hers.", "The book is Mary's."),
        ("She's paid.", "Mary's paid."),
        ("She's happy and she's been told.", "Mary is happy and Mary has been told."),
        ("She's never seen the sea.", "Mary has never seen the sea."),
        (
            "She'd gone, but she'd be back, and she'll stay.",
            "Mary had gone, but Mary would be back, and Mary will stay.",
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
    assert marked(f"⟦1 Mary⟧ came. {markup}").rewrite(**EVERY) == f"Mary came. {expected}"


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
        ("I have ⟦1 a cat called Pepper⟧. ⟦1 She⟧ purrs.", "Pepper purrs."),
        ("⟦1 My neighbour, Ivo⟧, has bees. ⟦1 He⟧ is kind.", "Ivo is kind."),
        ("⟦1 hi daniel⟧ called, ⟦1 he⟧ is late", "daniel is late"),
        ("⟦1 The [Falcon router⟧](https://example.com) is fast. ⟦1 It⟧ is new.", "The Falcon router is new."),
        (
            "I left ⟦1 Acme Corp.⟧ ⟦1 It⟧ is old, and I hate ⟦1 it⟧.",
            "Acme Corp. is old, and I hate Acme Corp.",
        ),
        ("I met ⟦1 two men⟧. ⟦1 They⟧ were tall.", "The two men were tall."),
        ("I read ⟦1 The Glass Orchard⟧ and liked ⟦1 it⟧.", "liked The Glass Orchard."),
        ("⟦1 <b>R&amp;D</b>⟧ is slow. We fund ⟦1 it⟧.", "We fund R&amp;D."),
        ("⟦1 A bus and a tram⟧ crashed. ⟦1 They⟧ were empty.", "The bus and the tram were empty."),
        ("We chose .⟦1 NET⟧ in May. ⟦1 It⟧ is fast.", " .NET is fast."),
        ("I read ⟦1 Eat, Pray, Love⟧ in May. I liked ⟦1 it⟧.", "I liked Eat, Pray, Love."),
        ("I wrote ⟦1 a story called Tom's World⟧. ⟦1 It⟧ sold.", "Tom's World sold."),
        ('⟦1 John "Doc" West⟧ rode off. ⟦1 He⟧ fell.', ". West fell."),
        ("When ⟦1 she⟧ won, ⟦1 Mary⟧ wept.", "When Mary won, Mary wept."),
    ],
)
def test_the_main_mention_is_worded_for_its_new_place(marked, markup, expected):
    assert marked(markup).rewrite(**EVERY).endswith(expected)


@pytest.mark.parametrize(
    "markup",
    [
        '⟦1 Mary⟧ said, "⟦1 I⟧ won." ⟦1 You⟧ did.',
        "⟦1 She⟧ lost ⟦1 her⟧ keys.",
        "⟦1 Mr. and Mrs. Smith⟧ left. ⟦1 He⟧ waved.",
        "⟦1 This⟧ is bad. ⟦1 It⟧ hurts.",
        "Prices ⟦1 doubled⟧. ⟦1 It⟧ hurt.",
        "⟦1 The man who lost ⟦1 his⟧ hat⟧ left.",
        "Tom ⟦1 fell⟧ on the ice. ⟦1 It⟧ hurt.",
        "⟦1 Call⟧ `connect()` first. ⟦1 It⟧ is slow.",
        "⟦1 No student⟧ lost ⟦1 his⟧ book.",
        "⟦1 Someone⟧ left ⟦1 their⟧ coat.",
        "⟦1 Half of the voters⟧ changed ⟦1 their⟧ minds.",
        "⟦1 They all⟧ raised ⟦1 their⟧ hands.",
        "⟦1 They⟧ lent ⟦1 each other⟧ ⟦1 their⟧ notes.",
        "Each firm pays ⟦1 the other firm⟧ and tells ⟦1 its⟧ staff.",
        "⟦1 The war⟧ brought with ⟦1 it⟧ a famine.",
        "⟦1 Selma⟧ had no cash on ⟦1 her⟧.",
        "We read ⟦1 the report⟧ in ⟦1 its⟧ entirety.",
        "⟦1 Platform 4⟧ is closed. I told ⟦1 him⟧.",
        "Ann has ⟦1 a bike⟧. ⟦1 Hers⟧ is red.",
        "I read ⟦1 Eat⟧, Pray, Love in May. I liked ⟦1 it⟧.",
        "⟦1 The crew⟧ landed. ⟦1 They⟧ are tired.",
        "I fed ⟦1 her dog⟧. ⟦1 It⟧ sat.",
        "⟦1 That old shed⟧, ⟦1 it⟧ leaks.",
        "⟦1 It⟧ was a long climb, ⟦1 that hill⟧.",
        "⟦1 Your brother⟧, ⟦1 he⟧ lost ⟦1 his⟧ hat.",
        "⟦1 A Quiet Place⟧ did well, and we loved ⟦1 it⟧.",
        "⟦1 The boys⟧ ran. I saw ⟦1 them⟧ all.",
        "⟦1 Tom and Ann⟧ ran. Both of ⟦1 them⟧ fell.",
        "⟦1 The job⟧ is new. ⟦1 It⟧ is a hard job.",
        "⟦1 The man who ran⟧ met the man who stayed. I took ⟦1 his⟧ hat.",
        "⟦1 Mr. Reyes⟧ ran. ⟦1 She⟧ won.",
        "⟦1 The song⟧ is called Let ⟦1 It⟧ Be.",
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
    assert result.rewrite(**EVERY) == result.text


def test_prose_beside_code_is_rewritten(marked):
    result = marked("⟦1 The list⟧:\n```\nx\n```\nSort ⟦1 it⟧ (⟦1 it⟧ is `long`).\n\n    Keep ⟦1 it⟧.")
    assert result.rewrite(**EVERY).endswith("Sort the list (the list is `long`).\n\n    Keep the list.")


def test_mentions_nested_in_each_other_are_replaced_to_a_fixed_depth(marked):
    result = marked("⟦1 ⟦2 Her⟧ son⟧ met ⟦2 ⟦1 his⟧ mother⟧.")
    assert result.rewrite(**EVERY) == "His mother's son's mother's son met her son's mother's son's mother."


def test_a_pronoun_is_no_surer_than_its_weakest_link(marked):
    result = marked(
        "⟦1 Mary⟧ ran. ⟦1@0.6 She⟧ won. ⟦1@0.99 She⟧ wept. ⟦1@0.7 Mary⟧ left as ⟦1@0.99 she⟧ came."
    )
    first, second, third = result.edits(every=True, threshold=0)
    links = [change.antecedent.weakest_link for change in result._rewriter(False).pronouns.values()]
    assert links == [0.6, 0.6, 0.99]
    assert max(first.confidence, second.confidence) < third.confidence
    assert result.edits(every=True, threshold=third.confidence) == (third,)
    assert (third.start, third.end, third.text, third.replacement) == (42, 45, "she", "Mary")
    with pytest.raises(InputError, match="from 0 to 1"):
        result.rewrite(threshold=80)


def test_turns_are_rewritten_one_by_one_and_my_keeps_its_speaker(marked):
    turns = [{"speaker": "A", "text": "Tom has my dog."}, {"speaker": "B", "text": "He fed it.", "at": 3}]
    result = marked("⟦1 Tom⟧ has ⟦2 my dog⟧.\n⟦1 He⟧ fed ⟦2 it⟧.", given=turns)
    assert result.to_json(rewrite=True)["turns"][1] == turns[1] | {
        "text_start": 16,
        "rewritten": "Tom fed the dog.",
    }


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("They are late.", "Alex is late."),
        ("They were late.", "Alex was late."),
        ("They often worry.", "Alex often worries."),
        ("They don't know.", "Alex doesn't know."),
        ("They watch films and go to plays.", "Alex watches films and goes to plays."),
        ("Do they know?", "Does Alex know?"),
        ("Why haven't they called?", "Why hasn't Alex called?"),
        ("They will call.", "Alex will call."),
        ("They lost their keys.", "Alex lost Alex's keys."),
        ("They are doctors.", "They are doctors."),
        ("They both like their jobs.", "They both like their jobs."),
        ("Xe has xyr keys.", "Alex has Alex's keys."),
        ("I thanked xem.", "I thanked Alex."),
    ],
)
def test_a_verb_agrees_with_one_person_or_the_pronoun_stays(marked, sentence, expected):
    markup = "⟦1 Alex⟧ came. " + re.sub(r"(?i)\b(they|their|xe|xyr|xem)\b", r"⟦1 \1⟧", sentence)
    assert marked(markup).rewrite(**EVERY) == f"Alex came. {expected}"


def test_her_does_not_own_an_adverb(marked):
    result = marked("⟦1 Olga⟧ fell. We cheered ⟦1 her⟧ regardless.")
    assert result.rewrite(**EVERY) == "Olga fell. We cheered Olga regardless."


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("⟦1 Carole King⟧ sang. ⟦1 Mrs. King⟧ left. ⟦1 She⟧ waved.", "Carole King waved."),
        ("⟦1 Mr. John Smith⟧ sang. ⟦1 Mrs. Smith⟧ left. ⟦1 She⟧ waved.", "Mrs. Smith waved."),
        ("⟦1 King⟧ wrote the song. ⟦1 She⟧ sang.", "King sang."),
        ("⟦1 King George⟧ wrote the song. ⟦1 She⟧ sang.", "She sang."),
        ("⟦1 The old man⟧ wrote the song. ⟦1 She⟧ sang.", "She sang."),
    ],
)
def test_a_title_or_a_noun_gives_a_gender_and_a_surname_does_not(marked, markup, expected):
    assert marked(markup).rewrite(**EVERY).endswith(f". {expected}")


def test_it_stays_where_it_only_holds_a_place(marked):
    result = marked("I got ⟦1 a box⟧. ⟦1 It⟧ is easy to carry. ⟦1 It⟧ is nice to have a home.")
    assert result.rewrite(**EVERY) == "I got a box. The box is easy to carry. It is nice to have a home."


def test_a_name_keeps_its_own_final_s(marked):
    assert marked("We ate at ⟦1 Luigi's⟧. ⟦1 It⟧ was full.").rewrite(**EVERY).endswith("Luigi's was full.")


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("⟦1 The company⟧ hired us.", "Acme Corp hired us."),
        ("We met ⟦1 the company's⟧ boss.", "We met Acme Corp's boss."),
        ("Ford is not ⟦1 the company⟧.", "Ford is not the company."),
        ("We left ⟦1 the troubled company⟧.", "We left the troubled company."),
    ],
)
def test_phrases_become_names_on_request(marked, sentence, expected):
    result = marked(f"⟦1 Acme Corp⟧ grew last year. {sentence}")
    assert result.rewrite(**EVERY) == result.text
    assert result.rewrite(phrases=True, **EVERY) == f"Acme Corp grew last year. {expected}"


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ("I will send it.", "Ann will send it."),
        ("I have my keys and I know the way.", "Ann has Ann's keys and Ann knows the way."),
        ("I'm late, so call me.", "Ann is late, so call Ann."),
        ("Am I late? I don't care.", "Is Ann late? Ann doesn't care."),
        ("Tom and I are late.", "Tom and Ann are late."),
        ("I think I hurt myself.", "I think I hurt myself."),
        ("I have the file and I know the way.", "Ann has the file and Ann knows the way."),
        ("I think Tom and I agree.", "Ann thinks Tom and Ann agree."),
        ("I am Ann.", "I am Ann."),
        ("Oh my God, we won World War I.", "Oh my God, we won World War I."),
    ],
)
def test_speakers_are_named_on_request(open_resolver, said, expected):
    result = open_resolver.resolve([{"speaker": "Ann", "text": said}])
    assert result.rewritten_turns() == (said,)
    assert result.rewritten_turns(speakers=True) == (expected,)


def test_the_speaker_of_a_quotation_or_a_transcript_is_named(open_resolver):
    assert (
        open_resolver.resolve('"I have the map," said Ann.').rewrite(speakers=True)
        == '"Ann has the map," said Ann.'
    )
    transcript = open_resolver.resolve("Ada: I have tickets.\nBill: I need one.\nAda: Good.")
    assert transcript.rewritten_turns(speakers=True)[:2] == ("Ada: Ada has tickets.", "Bill: Bill needs one.")


def test_a_label_that_is_markup_or_no_name_is_not_put_in(marked):
    for label in ("<b>Ann", "*", "7", "", "Q", "tool", "Me", "THEM"):
        result = marked("I won.", given=[{"speaker": label, "text": "I won."}])
        assert result.rewrite(speakers=True) == "I won."


def test_the_last_question_of_a_chat_stands_alone(marked):
    said = ["My router is slow.", "Your router may be hot.", "How do I reset it?"]
    turns = [
        {"role": role, "content": text}
        for role, text in zip(["user", "assistant", "user"], said, strict=True)
    ]
    result = marked(
        "⟦1 My router⟧ is slow.\n⟦1 Your router⟧ may be hot.\nHow do I reset ⟦1 it⟧?", given=turns
    )
    assert result.rewritten_turns()[-1] == "How do I reset the router?"
    assert result.rewritten_turns(speakers=True)[0] == "The user's router is slow."
    with pytest.raises(InputError, match="no turns"):
        marked("Tom ran.").rewritten_turns()


@pytest.mark.parametrize(
    "case",
    [
        known_failure(case, reason=case["fails"]) if "fails" in case else case
        for case in map(json.loads, CASES.splitlines())
    ],
    ids=lambda case: case["text"],
)
def test_hard_cases_from_end_to_end(open_resolver, case):
    """They are model-written, after faults that people reported in other tools."""
    assert open_resolver.resolve(case["text"]).rewrite(**EVERY) == case.get("rewritten", case["text"])


def test_an_edit_is_no_surer_than_one_within_its_words(marked):
    inner, outer = marked("⟦1 Mary⟧ fed ⟦2 ⟦1@0.7 her⟧ dog⟧. ⟦2 It⟧ sat.").edits(**EVERY)
    assert (outer.replacement, outer.confidence) == ("Mary's dog", inner.confidence)


@pytest.mark.parametrize(
    "markup",
    [
        "He studies ⟦1 U.S.⟧ policy in the U.S. and likes ⟦1 its⟧ people.",
        "⟦1 People⟧ may lose ⟦1 their⟧ homes.",
        "⟦1 Workers who smoke⟧ harm ⟦1 their⟧ lungs.",
        known_failure(
            "I sent ⟦1 Daniel the contract⟧. Did he sign ⟦1 it⟧?",
            reason="Two phrases in one mention are noticed only if the tagger takes the first for its head.",
        ),
    ],
)
def test_a_pronoun_stays_if_its_antecedent_would_mislead(marked, markup):
    assert marked(markup).edits(**EVERY) == ()


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        (
            "I got ⟦1 a router⟧. ⟦1 It⟧'s fast, but ⟦1 its⟧ fan is loud.",
            "The router is fast, but its fan is loud.",
        ),
        ("It rained. ⟦1 Mary⟧ lost ⟦1 her⟧ keys.", "Mary lost her keys."),
        ("It rained. When ⟦1 she⟧ won, ⟦1 Mary⟧ wept.", "When she won, Mary wept."),
        ('⟦1 Mary⟧ won. "⟦1 She⟧ was quick," I said of ⟦1 her⟧.', '"She was quick," I said of Mary.'),
        ("⟦1 Ann Li⟧ ran. ⟦1 She⟧ won. ⟦1 Her⟧ son wept.", "Ann Li won. Li's son wept."),
        ("⟦1 Ann Li⟧ ran. ⟦1 She⟧ won. ⟦1 Ann⟧ sat. ⟦1 She⟧ wept.", "Ann Li won. Ann sat. Ann wept."),
        ("⟦1 Ann Li⟧ beat Bo Li. ⟦1 She⟧ sat. ⟦1 She⟧ wept.", "Ann Li sat. Ann Li wept."),
        (
            "⟦1 Acme Labs⟧ grew. ⟦1 It⟧ hired us. ⟦1 It⟧ paid well.",
            "Acme Labs hired us. Acme Labs paid well.",
        ),
        ("⟦1 Mary⟧ ran. ⟦1@0.55 She⟧ won.", "She won."),
    ],
)
def test_by_default_only_what_a_reader_needs_is_replaced(marked, markup, expected):
    assert marked(markup).rewrite().partition(". ")[2] == expected


def test_a_pronoun_that_another_mention_could_take_is_replaced(open_resolver):
    unclear = open_resolver.resolve("Tom Reed phoned Bill Shaw, and he thanked the nurse.")
    clear = open_resolver.resolve("Tom Reed phoned his sister, and he thanked her.")
    assert [edit.text for edit in unclear.edits(threshold=0)] == ["he"]
    assert clear.edits(threshold=0) == ()


def test_a_quotation_is_edited_only_on_request(marked):
    result = marked('⟦1 Mary⟧ won. "⟦1 She⟧ was quick," Tom said.')
    assert result.rewrite() == result.standalone(0, len(result.text)) == result.text
    assert result.standalone(10, len(result.text)) == '"She was quick," Tom said.'
    edited = 'Mary won. "Mary was quick," Tom said.'
    assert result.rewrite(speakers=True) == result.rewrite(every=True) == edited


def test_each_turn_has_a_name_in_full(marked):
    said = ["Who was Marie Curie?", "She was a chemist. She won prizes.", "When did she die?"]
    turns = [
        {"speaker": role, "text": text} for role, text in zip(["user", "bot", "user"], said, strict=True)
    ]
    markup = re.sub(r"(?i)Marie Curie|she", r"⟦1 \g<0>⟧", "\n".join(said))
    assert marked(markup, given=turns).rewritten_turns()[1:] == (
        "Marie Curie was a chemist. Curie won prizes.",
        "When did Marie Curie die?",
    )


def test_a_transcripts_label_is_put_in_only_for_a_person_or_a_role(open_resolver):
    text = "Ada: I have tickets.\nNurse: I need one.\nWeather: I sold them.\nAda: Good."
    turns = open_resolver.resolve(text, text_format="transcript").rewritten_turns(speakers=True, threshold=1)
    assert turns[:3] == ("Ada: Ada has tickets.", "Nurse: The nurse needs one.", "Weather: I sold them.")


def test_a_label_that_is_a_pronoun_opens_a_turn_and_is_not_put_in(open_resolver):
    result = open_resolver.resolve("Ada: I have tickets.\nMe: I lost my hat.\nYou: I see.\nAda: Good.")
    turns = result.rewritten_turns(speakers=True)
    assert turns[:3] == ("Ada: Ada has tickets.", "Me: I lost my hat.", "You: I see.")


@pytest.mark.parametrize("name", ["Mary & Co", "Simon & Garfunkel", "Tom & Mary"])
def test_names_that_an_ampersand_joins_stay_together(marked, name):
    result = marked(f"⟦1 {name}⟧ built a robot. ⟦1 They⟧ are rich.")
    assert result.rewrite(**EVERY) == f"{name} built a robot. {name} are rich."
