"""Words are split by a quick route, which must agree with the pattern that defines them."""

import random
import unicodedata

from datasette_temporal.text import words

CHARACTERS = [*map(chr, range(0x250)), *" _-'" * 40, *"’—\u0301\u2003\u200d\ud800٣²Ⅷж😀"]


def test_tokens_are_the_matches_of_the_pattern():
    chance = random.Random(3)
    for alphabet in (CHARACTERS[:128], CHARACTERS):
        for _ in range(2000):
            text = "".join(chance.choices(alphabet, k=chance.randint(0, 30)))
            assert words.tokens(text) == words.WORD.findall(unicodedata.normalize("NFC", text))
