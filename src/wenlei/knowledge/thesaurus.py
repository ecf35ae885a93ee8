"""A thesaurus in the format of the extended Tongyici Cilin."""

import os
import re

from wenlei.errors import WenleiError
from wenlei.knowledge.lines import text_lines

# "=" lists synonyms; "#" lists related words and "@" a lone one, which are of no use here.
_SYNONYMS = re.compile(r"""[\s"]*[a-z]{2}\d\d[a-z]\d\d[\s",;]*[=＝](.*)""", re.IGNORECASE)
_WORD = re.compile(r"""[^\s",;，、]+""")


def read_thesaurus(source: str | os.PathLike[str]) -> list[list[str]]:
    """The groups of synonyms."""
    lines = (line for block in text_lines(source) for line in block["text"])
    groups = [
        words for found in filter(None, map(_SYNONYMS.match, lines)) if (words := _WORD.findall(found[1]))
    ]
    if not groups:
        raise WenleiError(
            f"{source} lists no synonyms. Each group needs a line with a Cilin code, = and the words, "
            "such as: Aa01A02= 人类 生人 全人类"
        )
    return groups
