"""The options that say how to read a table."""

import unicodedata
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self, TypedDict

from oddsproof.common.errors import InputError
from oddsproof.common.formatting import join_words

CHOICES = {"totals": ("skip", "keep"), "spellings": ("distinct", "merge"), "decimal": (".", ",")}
MAX_SKIPPED_ROWS = 10**6


class ReadOptions(TypedDict, total=False):
    """The keywords of every call that reads a table. They mirror the command-line options."""

    reward: str | None
    count: str | None
    presented: str | None
    rewarded: str | None
    unrewarded: str | None
    cue_list: str | None
    cues: Sequence[str]
    ignore: Sequence[str]
    split: Sequence[str]
    present: Mapping[str, object]
    variables: Mapping[str, Sequence[str]]
    skip_rows: Iterable[int]
    totals: str | None
    spellings: str | None
    decimal: str | None
    sheet: str | None
    encoding: str | None


def normalize_text(text: str) -> str:
    """Remove the differences of letter case, spacing and Unicode form, for comparison."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


@dataclass(frozen=True)
class ReadConfig:
    reward: str | None = None
    count: str | None = None
    presented: str | None = None
    rewarded: str | None = None
    unrewarded: str | None = None
    cue_list: str | None = None
    phase: str | None = None
    cues: Sequence[str] = ()
    ignore: Sequence[str] = ()
    split: Sequence[str] = ()
    present: Mapping[str, object] = field(default_factory=dict)
    variables: Mapping[str, Sequence[str]] = field(default_factory=dict)
    skip_rows: Sequence[int] = ()
    totals: str | None = None
    spellings: str | None = None
    decimal: str | None = None
    sheet: str | None = None
    encoding: str | None = None

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> Self:
        """Convert column names to strings, as a frame's may be numbers. None means unset."""
        converters: dict[str, Callable[[Any], Any]] = {
            **dict.fromkeys(("cues", "ignore", "split"), _list_names),
            "present": lambda pairs: {str(name): value for name, value in dict(pairs).items()},
            "variables": lambda pairs: {str(k): _list_names(v) for k, v in dict(pairs).items()},
            "skip_rows": lambda rows: tuple(map(int, _list_names(rows))),
        }
        converted = {}
        for name, value in options.items():
            try:
                if value is not None:
                    converted[name] = converters.get(name, str)(value)
            except (TypeError, ValueError) as error:
                raise InputError(f"{name} has the wrong type or form, got {value!r}") from error
        return cls(**converted)

    def __post_init__(self) -> None:
        if (self.reward or self.count) and (self.presented or self.rewarded or self.unrewarded):
            raise InputError(
                "--reward and --count cannot be combined with --presented, --rewarded "
                "or --unrewarded"
            )
        if self.presented and self.unrewarded:
            raise InputError("--presented cannot be combined with --unrewarded")
        for name, choices in CHOICES.items():
            if (value := getattr(self, name)) not in (None, *choices):
                raise InputError(f"{name} must be {choices[0]!r} or {choices[1]!r}, got {value!r}")

    def list_layouts(self) -> list[dict[str, str]]:
        """Return the outcome layouts that the options allow, each as a column name per role."""
        trials = {"reward": self.reward or "reward"} | ({"count": self.count} if self.count else {})
        if self.reward or self.count:
            return [trials]
        rewarded = {"rewarded": self.rewarded or "rewarded"}
        with_presented = {"presented": self.presented or "presented"} | rewarded
        with_unrewarded = rewarded | {"unrewarded": self.unrewarded or "unrewarded"}
        if self.presented or self.unrewarded:
            return [with_presented if self.presented else with_unrewarded]
        return [with_presented, with_unrewarded, *([] if self.rewarded else [trials])]

    def match_layouts(self, names: Collection[str]) -> list[dict[str, str]]:
        """Return the layouts that fit a header with the normalized column `names`."""
        claimed = {normalize_text(name) for name in (*self.cues, *self.ignore, *self.split)}
        claimed |= {normalize_text(name) for name in (self.phase, self.cue_list) if name}
        layouts = [
            layout
            for layout in self.list_layouts()
            if all(
                normalize_text(name) in names and (getattr(self, role) or name not in claimed)
                for role, name in layout.items()
            )
        ]
        if layouts and "presented" in layouts[0]:  # then `unrewarded` only restates it
            layouts = [layout for layout in layouts if "unrewarded" not in layout]
        for layout in layouts:
            if "count" in {*names} - claimed - {normalize_text(layout.get("reward", "count"))}:
                layout.setdefault("count", "count")
        return layouts

    def list_required_names(self) -> set[str]:
        """Return the normalized names of the columns of which every value may be needed."""
        names = [name for layout in self.list_layouts() for name in layout.values()]
        names += [*self.cues, *self.split, *self.present, "count"]
        return {normalize_text(name) for name in (*names, self.cue_list, self.phase) if name}

    def make_layout_error(self, actual_header: str) -> InputError:
        """Return the error for a header that fits no layout."""
        layouts = self.list_layouts()
        if "reward" in layouts[-1] and len(layouts) > 1:
            return InputError(
                "there is no column 'reward', nor the pair 'presented' and 'rewarded' "
                f"({actual_header}). Name yours with --reward, or with --rewarded and either "
                "--presented or --unrewarded"
            )
        names = [repr(name) for name in layouts[0].values()]
        expected = f"column{'s' * (len(names) > 1)} {join_words(names)}"
        return InputError(f"the header does not have the {expected} ({actual_header})")


def _list_names(names: object) -> tuple[str, ...]:
    """Treat a single name as a list of one, not as its characters."""
    if isinstance(names, Iterable) and not isinstance(names, str):
        return tuple(map(str, names))
    return (str(names),)
