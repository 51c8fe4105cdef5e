"""Google's Takeout, which tells each day twice: as raw records, and as visits and movements."""

import re
from pathlib import PurePosixPath
from zipfile import ZipInfo

from trodden.formats.archives.labels import Contents

# Such as "Semantic Location History/2021/2021_MAY.json". The words follow the account's language.
MONTH = re.compile(r"(.*/)?[^/]+/(\d{4})/\2_[^/]+\.json")


def describe(contents: Contents, entries: list[ZipInfo]) -> None:
    """Where the raw records are there, the months' summaries would count each trip again."""
    paths = (PurePosixPath(entry.filename) for entry in entries)
    # Before 2022 the records had the name of their folder.
    folders = {p.parent for p in paths if p.name in ("Records.json", f"{p.parent.name}.json")}
    for entry in entries if folders else ():
        month = MONTH.fullmatch(entry.filename)
        if month and PurePosixPath(month[1] or "") in folders:
            contents.ignored.add(entry.filename)
