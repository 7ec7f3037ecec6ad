"""What counts as a word, and the extra spellings that the native index holds."""

import re
import unicodedata

HYPHENS = "-\N{HYPHEN}\N{NON-BREAKING HYPHEN}"
# Kana, Han and Hangul: scripts in which a search term sits inside a longer unspaced run.
UNSPACED = (
    "\u3005\u3041-\u3096\u309d-\u309f\u30a1-\u30fa\u30fc-\u30ff\u3400-\u4dbf\u4e00-\u9fff"
    "\uac00-\ud7a3\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003134f"
)
# A private-use character, which FTS5 keeps as a token. It stands between runs that are not
# neighbours in the text, and so also marks every version that has such a run.
RUN_BREAK = "\ue000"

WORD = re.compile(r"[^\W_]+")
# Starts at the hyphen, which the regex engine finds forty times faster than a word's start.
_HYPHENATED_TAIL = re.compile(r"-(?<=[^\W_]-)[^\W_]+(?:-[^\W_]+)*")
# FTS5's tables predate most emoji, so it takes one for a letter of the word that it touches.
_EMOJI = re.compile("[\U0001f300-\U0001faff]")
_SLICE = 50_000
_ASCII_BYTES = bytes(range(128))
_ASCII_GAPS = bytes(byte if byte > 127 or chr(byte).isalnum() else ord(" ") for byte in range(256))


def has_unspaced(text: str) -> bool:
    return not text.isascii() and re.search(f"[{UNSPACED}]", text) is not None


def tokens(text: str) -> list[str]:
    """Words, with each character of an unspaced script as a word of its own."""
    text = unicodedata.normalize("NFC", text)
    if has_unspaced(text):
        return re.findall(rf"[{UNSPACED}]|[^\W_{UNSPACED}]+", text)
    # Splitting is several times faster than WORD, which is left only the pieces that need it.
    spaced = text.encode(errors="surrogatepass").translate(_ASCII_GAPS)
    pieces = spaced.decode(errors="surrogatepass").split()
    if text.isascii():
        return pieces
    return [word for each in pieces for word in ((each,) if each.isalnum() else WORD.findall(each))]


def joined(text: str) -> str:
    """re-entrancy becomes reentrancy."""
    return re.sub(rf"(?<=[^\W_])[{HYPHENS}](?=[^\W_])", "", text)


def extra_forms(text: str) -> str:
    """Hyphenated words joined up, unspaced runs spaced out, and words freed from emoji."""
    if text.isascii() and not _HYPHENATED_TAIL.search(text):
        return ""
    rare = _non_ascii(text)
    for hyphen in HYPHENS[1:]:
        if hyphen in rare:
            text = text.replace(hyphen, "-")
    backwards, forms = text[::-1], []
    for tail in _HYPHENATED_TAIL.finditer(text):
        if head := WORD.match(backwards, len(text) - tail.start()):
            forms.append(head[0][::-1] + tail[0].replace("-", ""))
    if has_unspaced(rare):
        in_run = False
        for word in WORD.findall(unicodedata.normalize("NFC", text)):
            was_in_run, in_run = in_run, has_unspaced(word)
            if in_run:
                forms += [] if was_in_run else [RUN_BREAK]
                # In slices, since a list of a long run's characters takes 25 times its memory.
                slices = (word[at : at + _SLICE] for at in range(0, len(word), _SLICE))
                forms += (" ".join(tokens(part)) for part in slices)
    if _EMOJI.search(rare):
        for emoji in _EMOJI.finditer(text):
            before, after = (
                WORD.match(backwards, len(text) - emoji.start()),
                WORD.match(text, emoji.end()),
            )
            forms += [RUN_BREAK, before[0][::-1]] if before else []
            forms += [RUN_BREAK, after[0]] if after else []
    return " ".join(forms)


def lines(text: str) -> list[str]:
    """Unlike str.splitlines, only what an editor calls a line end ends a line."""
    found = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    return found if found[-1] else found[:-1]


def _non_ascii(text: str) -> str:
    # Deleting bytes is several times faster than any scan of the characters.
    return "" if text.isascii() else text.encode().translate(None, _ASCII_BYTES).decode()
