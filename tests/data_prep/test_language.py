import pytest

from gapcoref.data_prep.text.language import foreign_language
from gapcoref.data_prep.text.tokenising import tokenise


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Maria ging nach Hause. Sie war müde.", "German"),
        ("Il a perdu son chapeau. Marie le cherche.", "French"),
        ("Анна здесь. Она живёт в городе.", "Russian"),
        ("Oluwaseun Adebayo met Chukwuemeka Okonkwo. He smiled.", None),
        ("Nguyễn Thị Minh Khai met Trần Hưng Đạo. She left.", None),
        ('She wrote back to her sister that night: "Il a perdu son chapeau, et Marie le cherche."', None),
        ('He said: "I have a view, I have a view."', None),
        ("her solicitude", None),
        ("", None),
        ("a\0b\ud800 \ufffe", None),
    ],
)
def test_only_what_is_surely_foreign_is_named(text, language):
    assert foreign_language(tokenise(text).document) == language
