"""Model-written texts, whose people and events are invented. The recorded answers depend on every word."""

from itertools import count

TURNS = [
    {"speaker": "Priya", "text": "I sent Daniel the contract yesterday. Did he sign it?"},
    {"speaker": "Marcus", "text": "He told me that you forgot the last page."},
    {"speaker": "Priya", "text": "Then I will call him. My phone is in your car."},
]

TEXTS = {
    "plain": "Mary met John at the station. She gave him her ticket, and he thanked her.",
    "things": "I bought a router last week. It's fast, but its fan is loud. The shop says it will fix it.",
    "titles": (
        "Dr. Helen Okoro, the director of Northgate Hospital, met Mr. Alan Reyes on Monday. Okoro told Reyes "
        "that the hospital had lost its licence. Mrs. Reyes said her husband's reply surprised Dr. Okoro."
    ),
    "plurals": (
        "The engineers tested the bridge in March. They've reported that it is safe. Tom and Anna read their "
        "report, and they didn't believe it."
    ),
    "quotes": (
        "“I can’t find my glasses,” said Zoë. Her brother laughed. “You are wearing them,” he told her."
    ),
    "markup": (
        "# Notes\n\nLaura wrote a parser.  She calls `it.next()` in it,\r\nand her tests are at "
        "https://example.org/her/tests. 🙂 She's proud of them."
    ),
    "nested": "Nora fed her dog. It sat by her sister's chair until the sister took it out.",
    "nothing": "Rain fell.",
    "empty": "",
    "turns": TURNS,
    "sentences": {
        "id": 7,
        "sentences": [
            ["The", "committee", "published", "its", "plan", "."],
            [
                "Senator",
                "Ortiz",
                "called",
                "it",
                "``",
                "a",
                "start",
                "''",
                "and",
                "said",
                "she",
                "agreed",
                ".",
            ],
        ],
    },
    "speakers": {
        "sentences": [["I", "lost", "my", "map", "."], ["You", "left", "it", "with", "me", "."]],
        "speakers": [["Ann"] * 5, ["Bob"] * 6],
    },
}

FICTION = (
    "Captain Hale rode into the village at dusk. An old woman watched him from her cottage. "
    "“Where is the inn?” he asked, and she pointed towards the river."
)

QUESTIONS = {
    "names": ("Mary met John before he left.", "he", ["Mary", "John"]),
    "offsets": ("Alice told Beth that she had won, and she smiled.", (21, 24), [(0, 5), (11, 15)]),
    "neither": ("Paul thanked Simon while Clara packed her bag.", "her", ["Paul", "Simon"]),
    "three": ("Ivan, Olga and Peter ate. Then she paid.", "she", ["Ivan", "Olga", "Peter"]),
    "thing": ("The cup fell off the table and it broke.", "it", ["The cup", "the table"]),
    "neopronoun": ("Sam wrote to the bank because xe had moved.", "xe", ["Sam", "the bank"]),
    "singular they": ("The pilot told the airline that they were ill.", "they", ["The pilot", "the airline"]),
}

_WOMEN = ["Emma Hartley", "Lucy Marsh", "Clara Benn", "Ruth Okafor", "Alice Varga"]
_MEN = ["Henry Cole", "Oscar Lind", "Peter Novak", "James Adler", "Victor Shaw", "Tom Ferris", "Hugo Bell"]
_THINGS = ["letter", "lamp", "map", "basket", "clock", "violin", "ladder", "ledger", "kettle", "key", "coat"]
_SCENES = [
    "{woman} walked to the harbour before dawn. She carried a {thing}, and it was heavier than she had "
    "hoped. {man} was waiting by the boats, where he had spent most of the night.",
    "On market day Mr. {his_surname} opened his shop late. He had mended a {thing} for Miss {her_surname}, "
    "and she came to fetch it at noon. Nobody else called until the evening.",
    "“Have you seen my {thing}?” asked {her_name}. {his_name} shook his head. He promised to look for it, "
    "but she doubted that he would remember. Outside, the rain went on falling.",
    "When winter came, {man} wrote to {her_name} about the flood. His cellar was under water, and a {thing} "
    "had floated away. She read the news twice and put on her boots.",
]


def long_text(words=4200):
    """Over the 4,000 words at which a text is read in blocks, with people who return across them."""
    scenes = []
    for number in count():
        woman, man = _WOMEN[number % len(_WOMEN)], _MEN[number % len(_MEN)]
        parts = zip(
            ("her_name", "her_surname", "his_name", "his_surname"), f"{woman} {man}".split(), strict=True
        )
        scene = _SCENES[number % len(_SCENES)]
        scenes.append(scene.format(woman=woman, man=man, thing=_THINGS[number % len(_THINGS)], **dict(parts)))
        if (words := words - len(scenes[-1].split())) <= 0:
            break
    return "\n\n".join(scenes)
