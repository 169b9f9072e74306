from email.message import EmailMessage

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gapcoref.data_prep.text.mail import decode_file, text_of_mail
from gapcoref.data_prep.text.reading import read_text, read_turns
from gapcoref.data_prep.utilities.errors import InputError


def authors_of_i(text, text_format="auto"):
    document = read_text(text, text_format)[0].document
    return [who for word, who in zip(document.words, document.speakers, strict=True) if word == "I"]


def mail_of(body, sender="Renée Li <r@example.org>", **options):
    mail = EmailMessage()
    mail["From"], mail["Subject"] = sender, "Café"
    mail.set_content(body, **options)
    return mail


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("text", "authors"),
    [
        ("On 4 March, Al Li wrote:\n> I won.\n\nI know.\n\n> I said.", ["Al Li", "#1", "Al Li"]),
        (
            "I do.\n\nOn Thu, May 1, 2025 at 9:10 AM Li, Al <\nal2@example.org> wrote:\n\n> I do.",
            ["#1", "Li, Al"],
        ),
        ("I do.\n> On 1 May 2025, at 09:10, Al <a@b.org> wrote:\n>\n> I do.\n\nI too.", ["#1", "Al", "#1"]),
        ("On 2 May, Al wrote:\n> I do.\n> On 1 May, Bo wrote:\n>> I do.\n> I too.", ["Al", "Bo", "Al"]),
        ("I do.\n\nAl Li wrote:\n> I do.", ["#1", "Al Li"]),
        ("From: Al\nSubject: Hi\nFollow-up: I do.", ["Al"]),
        ("On 2 May, Al wrote:\n> I do.\n>> I do.\n\nI too.", ["Al", "#1", "#2"]),
        (
            "I do.\n\n-----Original Message-----\nFrom: Al [mailto:a@b.org]\nSent: Friday\n\nI do.",
            ["#1", "Al"],
        ),
        (
            'I do.\n\nBegin forwarded message:\n\n> From: "Li, Al" <a@b.org>\n> Date: May\n>\n> I do.',
            ["#1", "Li, Al"],
        ),
        ("From: Al <a@b.org>\nTo: Bo\n\nI do.\n\nOn 1 May, A. Li <a@b.org> wrote:\n> I do.", ["Al", "Al"]),
        (
            "From: Al <a@b.org>\nTo: Bo\n\nI do.\n\nOn 1 May, Al <c@d.org> wrote:\n> I do.",
            ["Al", "Al <c@d.org>"],
        ),
        (
            "**From:** Al\n**Subject:** Notes\n\nI do.\n\n"
            "Bo: I won.\nCy: I lost my hat and my coat.\nBo: No.",
            ["Al", "Bo", "Cy"],
        ),
    ],
)
def test_each_part_of_a_thread_is_its_author_s(text, authors, line_end):
    assert authors_of_i(text.replace("\n", line_end)) == authors


def test_a_header_leaves_its_names_and_subject():
    text = "From: Al <a@b.org>\nSent: 2 May\nTo: Bo <c@d.org>,\n Cy <e@f.org>\nSubject: Our hall\n\nHi"
    document = read_text(text)[0].document
    assert document.sentences == (("Al",), ("Bo", ",", "Cy"), ("Our", "hall"), ("Hi",))
    assert document.speaker_names == ((0, 0),)


def test_a_header_in_a_code_block_is_code():
    assert read_text("I got\n```\nFrom: Al\nSubject: Hi\n```\nand I left.")[0].document.speakers is None


def test_a_thread_in_a_chat_message_is_not_the_user_s():
    tokenised, layout = read_turns(["user", "bot"], ["Read\n\nFrom: Al\nSubject: Hi\n\nYes", "No"])
    assert tokenised.document.speakers == ("user", "Al", "Al", "Al", "bot")
    assert [turn.speaker for turn in layout.turns] == ["user", "bot"]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.lists(st.sampled_from(["é", "£4", "=41", "I", "word" * 30, "\n.\n"]), min_size=1).map(" ".join),
    st.sampled_from(["utf-8", "iso-8859-1", "utf-16"]),
    st.sampled_from(["base64", "quoted-printable", "8bit"]),
)
def test_every_encoding_gives_the_same_text(body, charset, encoding):
    mail = mail_of("")
    mail.set_content(
        f"Hi {body} end".encode(charset), "text", "plain", cte="base64", params={"charset": charset}
    )
    if charset != "utf-16":
        mail = mail_of(f"Hi {body} end", charset=charset, cte=encoding)
    text, _ = decode_file(bytes(mail), "unnamed")
    assert text == f"From: Renée Li <r@example.org>\nSubject: Café\n\nHi {body} end\n"


@pytest.mark.parametrize("line_end", [b"\r", b"\r\n", b" \n"])
def test_any_line_end_will_do(line_end):
    saved = b"From: Al\nContent-Transfer-Encoding: quoted-printable\n".replace(b"\n", line_end)
    assert decode_file(saved + line_end.strip(b" ") + b"I=E2=80=99ve", "a")[0] == "From: Al\n\nI’ve\n"


def test_the_parts_of_a_message():
    mail = mail_of("I won.")
    mail.add_alternative("<p>I <b>won</b>.", subtype="html")
    mail.add_attachment("Not read.", filename="a.txt")
    mail.add_attachment("I go on.", disposition="inline")
    mail.add_attachment(
        mail_of("<p>I do.<blockquote><table><td>I did.</table></blockquote>I end.", "Bo", subtype="html")
    )
    text = text_of_mail(bytes(mail))
    assert (text.count("won"), "Not read" in text) == (1, False)
    assert authors_of_i(text, "email") == ["Renée Li", "Renée Li", "Bo", "#1", "Bo"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"Content-Type: multipart/mixed; boundary=a\n\n" + b"--a\n\n" * 2000, "over 1,000 parts"),
        (b"Content-Type: text/plain" + b";" * 3000, "over 2,000 characters"),
        (b"From: Al\n" + b"\n" * 2_000_000, "1,000,000 lines"),
        (b"Content-Type: message/rfc822\n\n" * 990, "nested too deeply"),
        (b"Content-Type: application/pkcs7-mime\n\nAAAA", "encrypted"),
    ],
    ids=range(5),
)
def test_mail_that_is_refused(data, cause):
    with pytest.raises(InputError, match=cause):
        text_of_mail(data)
