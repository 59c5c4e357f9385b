"""Join the rows that Gridworld jobs stored."""

from collections.abc import Iterable, Iterator, Sequence

from offshift.files import Row, load_rows


def gather(entries: Iterable[tuple[Sequence[str], Row]]) -> Iterator[Row]:
    """Label each entry's rows, and join those of its files that are about the same policy.

    A value model has a policy for each target. Any other file has one, called `policy`.
    """
    for files, labels in entries:
        joined: dict[str, Row] = {}
        for row in load_rows(*files):
            name = row.pop("policy", "policy")
            row.pop("sample", None)
            target = {} if name == "policy" else {"target": name}
            joined.setdefault(name, labels | target).update(row)
        yield from joined.values()
