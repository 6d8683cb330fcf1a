"""Build a table from named columns.

The invariant: every nonempty row and column is either used or reported with its reason. Rows leave
only through `_skip_rows`, and the report lists every column.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from oddsproof.common.arrays import BitArray, BoolArray
from oddsproof.common.errors import InputError
from oddsproof.perceptron.table import MAX_CUES, CountArray, Variables
from oddsproof.readers import counts, cues, rows
from oddsproof.readers.cells import Column, count_runs, quote_text, sanitize_name, select_rows
from oddsproof.readers.column_inference import (
    get_exclusion_reason,
    is_binary_phase,
    is_derived_from_counts,
    is_phase_candidate,
)
from oddsproof.readers.header import LocatedTable
from oddsproof.readers.options import ReadConfig, normalize_text
from oddsproof.readers.result import (
    IGNORED,
    UNUSED,
    ColumnUsage,
    OrderedRows,
    Phase,
    ReadResult,
    SkippedRows,
    format_rows,
)
from oddsproof.readers.roles import (
    CUE_ROLES,
    OUTCOME_ROLES,
    assign_layout_roles,
    assign_option_roles,
    find_column,
    name_referenced_columns,
    validate_unique_name,
)
from oddsproof.readers.totals import find_outcome_totals, find_total_rows
from oddsproof.readers.values import ColumnValues

MAX_PHASES = 1000


class TableReader:
    def __init__(self, source: LocatedTable, config: ReadConfig) -> None:
        self.config, self.delimiter = config, source.delimiter
        self.columns = name_referenced_columns(source.columns, config)
        self.source_column_count = len(self.columns)  # the columns of a cue list follow these
        self.skipped_rows = list(source.skipped_rows)
        self.notes = list(source.notes)
        self.layout_roles = self.roles = assign_layout_roles(self.columns, config)
        self.reasons: dict[int, str] = {}
        self.present: dict[int, object] = {}

    def read(self, *, keep_order: bool) -> ReadResult:
        nonempty_numbers = {c.number for c in self.columns if c.name or any(c.texts)}
        self._validate_calculated()
        self._skip_label_rows()
        all_columns, lacks_outcome = self.columns, self._mask_rows_without_outcome()
        self._skip_rows(lacks_outcome, "every cue and the outcome are empty")
        for column in self._get_columns("cue_list"):
            self.columns += cues.expand_cue_list(column, len(self.columns) + 1)
        self._skip_totals(self._mask_outcome_totals())
        presented, rewarded = self._read_counts_and_assign_roles()
        if self._skip_totals(self._mask_totals(presented, rewarded)):
            presented, rewarded = self._read_counts_and_assign_roles()
        if lacks_outcome.any():
            rows.validate_filler_rows(select_rows(all_columns, lacks_outcome), self.roles)
        del all_columns

        is_trial_layout = not self._get_columns("count", "rewarded")
        if is_trial_layout:
            counts.validate_no_weights(self._list_unnamed_by_options())
        cue_columns, patterns = self._read_patterns(presented > 0)
        if is_trial_layout:
            unused, strata = self._get_columns(UNUSED), self._get_columns(UNUSED, IGNORED, "phase")
            counts.validate_no_frequency_table(unused, strata, patterns, rewarded)
        names = [column.name for column in cue_columns]
        variables = cues.assign_variables(cue_columns, patterns, self.config.variables)
        ordered_rows = OrderedRows(patterns, presented, rewarded)
        table = ordered_rows.build_table(names, variables)
        phases = self._read_phases(ordered_rows, names, variables)
        if not table.has_integer_counts:
            self.notes.append("Some counts are not integers, and are used as weights.")
        self.notes += [
            f"Took {', '.join(members)} as one variable, {variable}."
            for variable, members in variables.items()
        ]
        reported = [column for column in self.columns if column.number in nonempty_numbers]
        notes = [skipped.format_note() for skipped in self.skipped_rows] + [
            f"Left out {column.title}: {self.reasons[column.number]}."
            for column in self.columns
            if column.number in self.reasons
            and (column in reported or column.number > self.source_column_count)
        ]
        return ReadResult(
            table,
            tuple(dict.fromkeys([*notes, *self.notes])),
            tuple(
                ColumnUsage(c.name, c.number, self.roles[c.number], self.reasons.get(c.number, ""))
                for c in reported
            ),
            tuple(self.skipped_rows),
            tuple(phase if keep_order else replace(phase, rows=None) for phase in phases),
            tuple(c.name for c in self._list_unnamed_by_options() if self._may_be_phase(c)),
            ordered_rows if keep_order else None,
        )

    def _get_columns(self, *roles: str) -> list[Column]:
        return [self.columns[number - 1] for number, role in self.roles.items() if role in roles]

    def _list_unnamed_by_options(self) -> list[Column]:
        inferred = self._get_columns(UNUSED, *([] if self.config.cues else ["cue"]))
        return [column for column in inferred if column.number not in self.present]

    def _may_be_phase(self, column: Column) -> bool:
        if column.number > self.source_column_count:
            return False
        if self.roles[column.number] == UNUSED:
            return is_phase_candidate(column)
        return not self.config.phase and is_binary_phase(column)

    def _skip_rows(self, mask: BoolArray, reason: str) -> None:
        if mask.all():
            raise self._get_columns(*OUTCOME_ROLES)[0].make_missing_error(0)
        if mask.any():
            labels = self.columns[0].get_labels(np.flatnonzero(mask).tolist())
            self.skipped_rows.append(SkippedRows(labels, reason))
            self.columns = select_rows(self.columns, ~mask)

    def _validate_calculated(self) -> None:
        config = self.config
        ignored = set(map(normalize_text, config.ignore))
        chosen = set(map(normalize_text, [*config.cues, *config.split]))
        rows.validate_calculated(
            [
                column
                for column in self.columns
                if (name := normalize_text(column.name)) not in {*ignored, ""}  # never a cue
                and (not config.cues or name in chosen or column.number in self.roles)
            ]
        )

    def _skip_label_rows(self) -> None:
        outcomes = self._get_columns(*OUTCOME_ROLES)
        if row_count := rows.count_label_rows(self.columns, outcomes):
            reason = f"labels below the header, such as {quote_text(outcomes[0].get_text(0))}"
            self._skip_rows(np.arange(len(outcomes[0].codes)) < row_count, reason)

    def _mask_rows_without_outcome(self) -> BoolArray:
        outcomes = self._get_columns(*OUTCOME_ROLES)
        mask = rows.mask_empty_rows(outcomes)
        if self.config.cue_list and self.config.present:
            # An empty list of outcomes is valid. If a list of cues can be empty too, a blank row
            # may be a trial, so the empty outcome is refused as missing.
            lacks_cues = rows.mask_empty_rows(self._get_columns("cue_list"))
            if not (lacks_cues & ~mask).any():
                return lacks_cues
        return mask

    def _read_counts_and_assign_roles(self) -> tuple[CountArray, CountArray]:
        config = self.config
        self.roles, self.reasons = assign_option_roles(self.columns, self.layout_roles, config), {}
        self.present = {find_column(self.columns, k).number: v for k, v in config.present.items()}
        presented, rewarded = self._read_counts()
        for column in self.columns:
            if column.number not in self.roles:
                if reason := self._get_exclusion_reason(column, presented, rewarded):
                    self.reasons[column.number] = reason
                self.roles[column.number] = UNUSED if reason else "cue"
        if not config.cues:
            self.roles = dict(sorted(self.roles.items()))
        return presented, rewarded

    def _get_exclusion_reason(
        self, column: Column, presented: CountArray, rewarded: CountArray
    ) -> str | None:
        if self.config.cues:
            return "it is not among --cues"
        if column.number in self.present or column.number > self.source_column_count:
            return None
        if self._get_columns("rewarded"):
            if is_derived_from_counts(column, presented, rewarded):
                return "it follows from the counts"
            counts.validate_not_unrewarded(column, presented, rewarded)
        return get_exclusion_reason(ColumnValues(column))

    def _read_counts(self) -> tuple[CountArray, CountArray]:
        """Return the trial count and the reward count of each row."""
        columns = {role: self.columns[number - 1] for number, role in self.layout_roles.items()}
        parsed: dict[str, CountArray] = {
            role: counts.parse_counts(columns[role], self.config.decimal, self.delimiter)
            for role in ("count", "presented", "rewarded", "unrewarded")
            if role in columns
        }
        if "reward" in columns:
            rewards = self._read_rewards(columns["reward"])
            if "count" not in columns:
                return np.ones_like(rewards), rewards
            if not self.config.count:
                counts.validate_default_count_column(columns["count"], parsed["count"])
            return parsed["count"], parsed["count"] * rewards
        counts.validate_reward_counts(columns["rewarded"], parsed)
        rewarded = parsed["rewarded"]
        return parsed.get("presented", rewarded + parsed.get("unrewarded", 0)), rewarded

    def _read_rewards(self, column: Column) -> BitArray:
        if self.config.cue_list and column.number in self.present:
            return cues.match_outcome_list(column, str(self.present[column.number]))
        return self._read_bits(column)

    def _read_bits(self, column: Column, *, is_optional: bool = False) -> BitArray:
        values = self._resolve_spellings(column, is_binary=True)
        return values.parse_bits(self.present.get(column.number), is_optional=is_optional)

    def _resolve_spellings(self, column: Column, *, is_binary: bool) -> ColumnValues:
        values = ColumnValues(column).resolve_spellings(self.config.spellings, is_binary=is_binary)
        self.notes += [
            f"Took {quote_text(second)} as {quote_text(first)} in {column.title}."
            for first, second in values.spelling_conflicts
        ]
        return values

    def _mask_outcome_totals(self) -> BoolArray:
        """Return the rows of a third reward value that sums the other two, as R's `addmargins`."""
        match self._get_columns("reward") + self._get_columns("count"):
            case [reward, count] if len(reward.texts) == 3 and not self.config.cue_list:
                trial_counts = counts.parse_counts(count, self.config.decimal, self.delimiter)
                return find_outcome_totals(reward, trial_counts)
        return np.zeros(0, bool)

    def _mask_totals(self, presented: CountArray, rewarded: CountArray) -> BoolArray:
        labels = self._get_columns(*CUE_ROLES, UNUSED, IGNORED, "cue_list")
        # The phases of a design have round counts, such as 20, 20 and 40, which add up by chance.
        if self.config.phase and np.gcd.reduce(presented.astype(np.int64)) == 1:
            labels += self._get_columns("phase")
        labels = [column for column in labels if column.number <= self.source_column_count]
        if self.config.totals == "keep" or not (labels and self._get_columns("count", "rewarded")):
            return np.zeros(0, bool)
        cue_numbers = [column.number for column in self._get_columns(*CUE_ROLES)]
        return find_total_rows(labels, cue_numbers, np.column_stack([presented, rewarded]))

    def _skip_totals(self, is_total: BoolArray) -> bool:
        """Apply the option `totals`, and return whether any row was skipped."""
        if self.config.totals == "keep" or not is_total.any():
            return False
        if self.config.totals != "skip":
            location = format_rows(self.columns[0].get_labels(np.flatnonzero(is_total).tolist()))
            raise InputError(
                f"{location}: the counts look like totals of other rows; use --totals skip if "
                "they are, and --totals keep if they are trials"
            )
        self._skip_rows(is_total, "totals of other rows")
        return True

    def _read_patterns(self, has_trials: BoolArray) -> tuple[list[Column], BitArray]:
        """Return a column for each cue, and the patterns as rows × cues."""
        cue_columns = []
        for column in self._get_columns(*CUE_ROLES):
            if not column.name:
                raise InputError(
                    f"column {column.number} looks like a cue, but has no name; name it, or "
                    f"refer to it as 'column {column.number}' in --cues or --ignore"
                )
            if column.number <= self.source_column_count and not self.config.cues:
                validate_unique_name(self._get_columns(*CUE_ROLES, UNUSED), column)
            if self.roles[column.number] == "split":
                self.present.pop(column.number, None)
                values = self._resolve_spellings(column, is_binary=False)
                cue_columns += cues.split_categories(values, has_trials)
            else:
                cue_columns.append(column)
        if not cue_columns:
            unused = (
                f"Left out {self.columns[n - 1].title}: {r}." for n, r in self.reasons.items()
            )
            hint = "--split makes cues of categories; an unnamed column is 'column 1', and so on."
            raise InputError(" ".join(["there is no column of cues.", *unused, hint]))
        if len(cue_columns) > MAX_CUES:
            raise InputError(f"there are more than {MAX_CUES} cues, the limit; choose with --cues")
        patterns = np.empty((len(cue_columns), len(cue_columns[0].codes)), np.uint8)
        for index, column in enumerate(cue_columns):
            try:
                patterns[index] = self._read_bits(column, is_optional=not self.config.cues)
            except InputError as error:
                if is_phase_candidate(column):
                    hint = f"if it holds phases, use train --phase {quote_text(column.name)}"
                    raise InputError(f"{error}; {hint}") from error
                raise
        return cue_columns, patterns.T

    def _read_phases(
        self, ordered_rows: OrderedRows, names: Sequence[str], variables: Variables
    ) -> list[Phase]:
        phases = []
        for column in self._get_columns("phase"):
            values = self._resolve_spellings(column, is_binary=False)
            values.validate_complete()
            if len(values.row_counts) > MAX_PHASES:
                raise InputError(f"{column.title} has more than {MAX_PHASES:,} phases, the limit")
            for level in dict.fromkeys(values.values[c] for c in cues.list_codes_in_order(column)):
                mask = column.map_texts([value == level for value in values.values])
                selected = ordered_rows.select(mask)
                name = sanitize_name(values.get_spelling(level))
                if count_runs(np.r_[False, mask, False]) > 3:
                    self.notes.append(
                        f"Pooled the separate runs of rows of phase {quote_text(name)} at its "
                        "first appearance; to repeat a phase, give each run its own name."
                    )
                if not selected.presented.any():
                    raise InputError(f"phase {quote_text(name)} has no trials")
                phases.append(Phase(name, selected.build_table(names, variables), selected))
        return phases
