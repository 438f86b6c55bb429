# SPDX-License-Identifier: GPL-2.0
"""A throw-away git repository with only the files that change, for git to make diffs of."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .content import File, encode
from .git import git
from .identity import Identity
from .steps import Step

_BRANCH = "series"


@contextmanager
def repository(before: dict[str, File], steps: list[Step], author: Identity) -> Iterator[Path]:
    """HEAD is the last step."""
    stream = []
    for step in [Step("Stock", before), *steps]:
        stream.append(encode(f"commit refs/heads/{_BRANCH}\ncommitter {author} {author.date}\n"))
        stream.append(_data(encode(step.message)))
        for path, file in step.changed.items():
            quoted = "".join(f"\\{byte:03o}" for byte in encode(path))
            stream += [encode(f'M 100{file.mode:o} inline "{quoted}"\n'), _data(file.data)]
    with tempfile.TemporaryDirectory(prefix="kisolate-history-") as directory:
        repo = Path(directory)
        git(repo, "init", "--quiet", "--bare", "--template=", f"--initial-branch={_BRANCH}")
        git(repo, "fast-import", "--quiet", stdin=b"".join(stream))
        yield repo


def _data(data: bytes) -> bytes:
    return b"data %d\n%b\n" % (len(data), data)
