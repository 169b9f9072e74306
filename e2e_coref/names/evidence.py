"""The features of a pair of names: their parts, titles, counts and pronouns, and where the two meet."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from e2e_coref.mentions.mention import Name
from e2e_coref.names.uses import Uses
from gapcoref.data_prep.english.gendered_words import FIRST_NAMES, NAMES
from gapcoref.data_prep.english.phrases import RANKS
from gapcoref.data_prep.english.words import TITLE_GENDERS, TITLES

_MOST_RELATIVES = 20
"""Of the names that share a word, only the commonest are compared, so that time stays linear."""
_FEMININITY = {name.lower(): sign for pair in NAMES for name, sign in zip(pair, (-1, 1), strict=True)}


@dataclass(frozen=True)
class _Profile:
    title: str
    words: tuple[str, ...]
    femininity: float
    """From -1 to 1, by the title or else by the pronouns."""
    count: int
    uses: Uses


class NameEvidence:
    def __init__(self, uses: Mapping[Name, Uses]):
        self.uses = uses
        self._profiles: dict[Name, _Profile] = {}
        self._scenes = len(set().union(*(own.scenes for own in uses.values())))
        self._by_word: dict[str, list[Name]] = defaultdict(list)
        self._titles = Counter[str]()
        for name in sorted(uses, key=lambda name: -len(uses[name].spans)):
            self._titles[self._profile(name).title] += len(uses[name].spans)
            for word in dict.fromkeys(self._profile(name).words):
                if len(self._by_word[word]) < _MOST_RELATIVES:
                    self._by_word[word].append(name)

    def relatives(self, name: Name) -> list[Name]:
        """The other names that share a word with this one."""
        shared = (other for word in self._profile(name).words for other in self._by_word.get(word, ()))
        return [other for other in dict.fromkeys(shared) if other != name]

    def features(self, one: Name, other: Name) -> dict[str, float]:
        """Those that are left out are 0. The order of the two makes no difference."""
        names = sorted(
            (one, other), key=lambda name: (len((own := self._profile(name)).words), own.title, name)
        )
        short, long = map(self._profile, names)
        if set(short.words) <= set(long.words):
            kind, features = "part", self._as_a_part(*names)
        else:
            kind, features = "other", self._as_another_name(*names)
        agreement = short.femininity * long.femininity
        features |= {
            "": 1,
            "same gender": max(0, agreement),
            "other gender": max(0, -agreement),
            "uses of the rarer": _saturated(min(short.count, long.count), 10),
            "uses of the commoner": _saturated(max(short.count, long.count), 10),
            **self._meetings(short.uses, long.uses),
        }
        if short.title and long.title:
            titles = {short.title, long.title}
            features["same title" if len(titles) == 1 else "two titles"] = 1
            features["two titles of a gender"] = len(titles) == 2 and titles <= TITLE_GENDERS.keys()
        return {
            f"{kind}: {name}".removesuffix(": "): float(value) for name, value in features.items() if value
        }

    def _as_a_part(self, part: Name, whole: Name) -> dict[str, float]:
        """As "Emma" and "Miss Woodhouse" are of "Emma Woodhouse", and "Darcy" of "Mr. Darcy"."""
        short, long = self._profile(part), self._profile(whole)
        place = "all" if short.words == long.words else "start" if short.words[0] == long.words[0] else "end"
        rivals = [
            own
            for own in map(self._profile, self.relatives(part))
            if set(short.words) <= set(own.words) and _may_agree(short, own) and _are_at_odds(own, long)
        ]
        return {
            place: 1,
            f"{place}, with a title": bool(short.title),
            "only one is married": bool(short.title) and (short.title == "mrs") != (long.title == "mrs"),
            "a titled surname of that gender": place == "end"
            and bool(short.title)
            and not long.title
            and max(0, short.femininity * long.femininity),
            "share of rivals": sum(own.count for own in rivals)
            / (long.count + sum(o.count for o in rivals) + 0.5),
            "has a rival": bool(rivals),
            "a bare surname for a woman": not short.title
            and short.words[0] not in FIRST_NAMES
            and (place == "end" or long.title in ("mrs", "miss"))
            and max(0, long.femininity),
        }

    def _as_another_name(self, one: Name, other: Name) -> dict[str, float]:
        a, b = self._profile(one), self._profile(other)
        bridge, surname = max((self._bridge(one, b), a.title), (self._bridge(other, a), b.title))
        return {
            "share of that title": max(self._share_of_title(a, b), self._share_of_title(b, a)),
            "same first word": a.words[0] == b.words[0],
            "same last word": a.words[-1] == b.words[-1],
            "two full names": len(a.words) > 1,
            "a first name and a surname": len(b.words) == 1 and bool(a.title) != bool(b.title),
            "both in a full name": bridge > 0,
            "share of that full name": bridge,
            "share of that full name, by gender": bridge * a.femininity * b.femininity,
            "share of that full name, for Mrs": bridge * (surname == "mrs"),
            "a short form": _is_first_name(a) and _is_first_name(b) and _share_a_stem(a.words[0], b.words[0]),
            "same initial": a.words[0][:1] == b.words[0][:1],
            "one is only quoted": max(own.uses.quoted / (own.count + 1) for own in (a, b)),
            "both are narrated": min(1 - (own.uses.quoted + 1) / (own.count + 1) for own in (a, b)),
        }

    def _share_of_title(self, bare: _Profile, titled: _Profile) -> float:
        """As "the Colonel" is likely "Colonel Brandon" if there is no other colonel."""
        return titled.count / (self._titles[titled.title] + 1) if bare.words == (titled.title,) else 0

    def _bridge(self, surname: Name, first: _Profile) -> float:
        """How much of the family that may bear this surname has that first name, by their full names."""
        own = self._profile(surname)
        family = [
            full
            for full in map(self._profile, self.relatives(surname))
            if len(full.words) > len(own.words) == 1
            and full.title != "mrs"
            and full.words[-1] == own.words[-1]
        ]
        counts = [
            (full.words[0] == first.words[0] and _is_first_name(first), full.count)
            for full in family
            if _may_agree(own, full)
        ]
        return sum(count for is_it, count in counts if is_it) / (0.5 + sum(count for _, count in counts))

    def _meetings(self, a: Uses, b: Uses) -> dict[str, float]:
        """One person's names share scenes but not sentences, and one answers to the other."""
        scenes, expected = len(a.scenes & b.scenes), len(a.scenes) * len(b.scenes) / (self._scenes + 1)
        sentences = len(a.sentences & b.sentences)
        answers, says = (
            max(_share_near(a.called, b.narrated, steps), _share_near(b.called, a.narrated, steps))
            for steps in ((-1, 1), (0,))
        )
        return {
            "share scenes": (scenes - expected) / (scenes + expected + 4),
            "share sentences": sentences / (sentences + scenes + 2),
            "scenes without a sentence": _saturated(scenes / (1 + 10 * sentences), 5),
            "answers to it": answers,
            "calls it": says,
        }

    def _profile(self, name: Name) -> _Profile:
        if name not in self._profiles:
            self._profiles[name] = self._profile_of(name)
        return self._profiles[name]

    def _profile_of(self, name: Name) -> _Profile:
        """A rank counts as a title here, and so does all before it, as in "Prime Minister Li"."""
        words, uses = (*name.title.split(), *name.words), self.uses.get(name) or Uses()
        start = max(
            (at for at, word in enumerate(words[:-1], 1) if word in TITLES or word in RANKS), default=0
        )
        title = words[start - 1] if start else ""
        if title in TITLE_GENDERS:
            femininity = 1.0 if TITLE_GENDERS[title] == "feminine" else -1.0
        else:
            first = Name("", words[start : start + 1])
            pronouns = sum(
                (self.uses[own].pronouns for own in {name, first} if own in self.uses), Counter[bool]()
            )
            listed = _FEMININITY.get(words[start], 0)
            femininity = math.tanh(
                3 * (pronouns[True] - pronouns[False] + 2 * listed) / (pronouns.total() + 3)
            )
        return _Profile(title, words[start:], femininity, len(uses.spans), uses)


def _saturated(count: float, half: float) -> float:
    """Below 1, so that what is learned from short texts holds for a book."""
    return count / (count + half)


def _is_first_name(name: _Profile) -> bool:
    """Whether it may begin with one. "Mr. Li" does not, and "Miss Ann" does."""
    return len(name.words) > 1 or name.title not in ("mr", "mrs")


def _share_a_stem(one: str, other: str) -> bool:
    """As "Lizzy" and "Eliza" do with "Elizabeth"."""
    a, b = one.rstrip("eiy"), other.rstrip("eiy")
    return one != other and min(len(a), len(b)) >= 3 and (a[:3] in b or b[:3] in a)


def _may_agree(one: _Profile, other: _Profile) -> bool:
    return one.femininity * other.femininity > -0.3


def _are_at_odds(one: _Profile, other: _Profile) -> bool:
    """Whether their words alone make them two people, such as two Smiths."""
    words, others = set(one.words), set(other.words)
    titles = {one.title, other.title} & TITLE_GENDERS.keys()
    return not (words <= others or others <= words) or len(titles) == 2 or not _may_agree(one, other)


def _share_near(called: set[int], narrated: set[int], steps: tuple[int, ...]) -> float:
    return sum(any(at + step in narrated for step in steps) for at in called) / (len(called) + 3)
