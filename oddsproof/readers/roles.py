"""Assign the roles that the options and the layout give to columns."""

from collections.abc import Sequence
from dataclasses import replace

from oddsproof.common.errors import InputError
from oddsproof.readers.cells import Column, quote_text, quote_texts, sanitize_name
from oddsproof.readers.options import ReadConfig, normalize_text
from oddsproof.readers.result import IGNORED

type Roles = dict[int, str]  # by column number

OUTCOME_ROLES = ("reward", "presented", "rewarded", "unrewarded")
CUE_ROLES = ("cue", "split")


def name_referenced_columns(columns: Sequence[Column], config: ReadConfig) -> list[Column]:
    """Name each unnamed column that an option refers to as "column N", where N is its number."""
    names = config.list_required_names() | set(map(normalize_text, config.ignore))
    return [
        replace(column, name=name)
        if not column.name and (name := f"column {column.number}") in names
        else column
        for column in columns
    ]


def find_column(columns: Sequence[Column], name: str) -> Column:
    """Return the column named `name`. Letter case matters only where an exact match exists."""
    matches = [column for column in columns if column.name == sanitize_name(name)] or [
        column for column in columns if normalize_text(column.name) == normalize_text(name)
    ]
    if not matches:
        names = quote_texts([column.name for column in columns])
        raise InputError(f"there is no column {quote_text(name)}; the columns are {names}")
    validate_unique_name(matches, matches[0])
    return matches[0]


def validate_unique_name(columns: Sequence[Column], column: Column) -> None:
    name = normalize_text(column.name)
    if len(matches := [other for other in columns if normalize_text(other.name) == name]) > 1:
        raise InputError(
            f"columns {matches[0].number} and {matches[1].number} are both named "
            f"{quote_text(column.name)}"
        )


def assign_layout_roles(columns: Sequence[Column], config: ReadConfig) -> Roles:
    """Return the roles of the outcome, count, phase and cue list columns."""
    layouts = config.match_layouts({normalize_text(column.name) for column in columns})
    if not layouts:
        names = quote_texts([column.name for column in columns])
        raise config.make_layout_error(f"the columns are {names}")
    if len(layouts) > 1:
        raise InputError(
            "there is a column 'reward', and also a pair of count columns; "
            "choose with --reward reward or --rewarded rewarded"
        )
    roles: Roles = {}
    for role, name in (layouts[0] | {"phase": config.phase, "cue_list": config.cue_list}).items():
        if name:
            column = find_column(columns, name)
            if getattr(config, role) != column.name:
                validate_unique_name(columns, column)
            _add_role(roles, column, role)
    return roles


def assign_option_roles(columns: Sequence[Column], roles: Roles, config: ReadConfig) -> Roles:
    """Return `roles` extended by the cues, in order, and by the split and ignored columns."""
    roles = dict(roles)
    split = [find_column(columns, name) for name in config.split]
    chosen = [find_column(columns, name) for name in config.cues]
    for column in chosen:
        _add_role(roles, column, "split" if column in split else "cue")
    for column in columns:
        if column in split and column not in chosen:
            _add_role(roles, column, "split")
    for name in config.ignore:
        _add_role(roles, find_column(columns, name), IGNORED)
    return roles


def _add_role(roles: Roles, column: Column, role: str) -> None:
    if column.number in roles:
        raise InputError(f"the options give {column.title} more than one role")
    roles[column.number] = role
