"""The words by which people name columns, arrays and splits. Sets hold them as ``names.key`` spells them."""

import re

from zslcore.datasets.names import key, title_words


def _keys(words: str) -> tuple[str, ...]:
    return tuple(words.split())


#: Where a table has several titles for one role, the earlier wins.
CLASS = _keys(
    "class classname classlabel label labelname category categoryname species target labels classes classnames "
    "categories targets y ytrue truelabel groundtruth classid classidx classindex labelid labelidx categoryid"
)
SAMPLE = _keys("sample name id sampleid imageid file filename samplename imagename names ids filenames files")
IMAGE = _keys("image images")
TEXT = _keys("text texts sentence sentences message utterance")
SPLIT = _keys("split splits")
KNOWN = frozenset((*CLASS, *SAMPLE, *IMAGE, *TEXT, *SPLIT, "role", "description"))
MISSING = frozenset(("", "na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "?"))

IDENTIFIER = re.compile(
    r"(?i:#|ids?|idx|index|level_\d+|nr\.?|no\.?|row|unnamed: [\d.]+(_[xy])?|__index_level_\d+__|\.\.\.\d+"
    r"|labels?|target|(class|sample|image|img|row|label|line)[ _]?(id|idx|index|no\.?|nr\.?|num|number)"
    r"|.+[ _.-](id|idx))|.*[a-z]I[Dd]"
)
#: In a title, one of these words suggests that a column of whole numbers is not a measurement.
ABOUT_CLASS = frozenset(_keys("class label labels target category species predicted prediction"))
ABOUT_IDENTITY = frozenset(
    _keys("specimen serial subject patient participant accession barcode uid key record timestamp filename")
)
ABOUT_SPLIT = frozenset(
    _keys("split splits fold folds kfold subset partition train training trainval test testing val valid validation")
    + _keys("holdout seen unseen novel")
)
CLASS_NUMBER = re.compile(r"(class|label|category)?(id|idx|index|no\.?|nr\.?|num|number|code)|label|target|#")
ABOUT_TABLE = re.compile(
    rf"{CLASS_NUMBER.pattern}|labelencoded|count|n|((n|num|number|total)(of)?)?(samples|images|examples|photos)"
    r"|(sample|image)count"
)
_TOTALS = frozenset(
    _keys("total totals grandtotal subtotal sum mean average avg median std stdev sd count overall summe gesamt")
    + _keys("mittelwert somme moyenne totale totaal suma итого всего 合計 合计 总计 平均 합계")
)

_SPLITS = {
    "train": "train training trainval trainset trainingset trn",
    "val": "val valid validation validate dev",
    "test": "test testing testset testseen testunseen seentest unseentest eval evaluation holdout heldout",
    "unused": "unused",
}
SPLIT_OF = {word: split for split, words in _SPLITS.items() for word in words.split()}
_ROLE_OF = {"seen": "seen", "unseen": "unseen", "unrelated": "unrelated", "base": "seen", "novel": "unseen"}
_ROLE_OF |= {word: "unseen" if split == "test" else "seen" for word, split in SPLIT_OF.items() if split != "unused"}
_FLAG_FILLERS = frozenset(_keys("is in for use mask flag set img image sample data class"))


def split_named(word: str) -> str:
    """Return the split that a word such as ``Training`` names: ``train``, ``val``, ``test``, ``unused`` or nothing."""
    return SPLIT_OF.get(key(word).replace("-", ""), "")


def split_of(cell: str) -> str:
    """Return the split that a cell names, by itself or as a folder in a path such as ``train/001.jpg``."""
    *folders, last = re.split(r"[/\\]", cell)
    return next(filter(None, map(split_named, folders or [last])), "")


def role_named(word: str) -> str:
    """Return the role of a class that a word names: ``seen``, ``unseen``, ``unrelated`` or nothing."""
    return _ROLE_OF.get(key(word).replace("-", ""), "")


def is_total(word: str) -> bool:
    """Say whether a word, such as Total or Mean, names a row that sums up the others."""
    return key(word).rstrip(":") in _TOTALS


def flag_named(title: str) -> str:
    """Return what a yes-or-no column marks: ``train`` for ``is_training_img``, or ``test``, ``seen``, ``unseen``."""
    rest = [word for word in title_words(title) if word not in _FLAG_FILLERS]
    if len(rest) != 1:
        return ""
    flag = split_named(rest[0]) or rest[0]
    return flag if flag in ("train", "test", "seen", "unseen") else ""


def split_in(name: str) -> tuple[str, str]:
    """Return the split that a name such as ``X_train`` holds, and the rest of the name; or nothing and all of it."""
    words = title_words(name)
    for length in (2, 1):
        for start in range(len(words) - length + 1):
            if split := split_named("".join(words[start : start + length])):
                return split, "".join(words[:start] + words[start + length :])
    return "", "".join(words)
