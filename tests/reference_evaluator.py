"""Evaluate a derivation at a point with mpmath. Only the parser is shared with the checker."""

import operator
import re
from itertools import combinations, product

from mpmath import mp, mpf

from oddsproof.proofs.language import syntax
from oddsproof.proofs.language.parser import parse

DIGITS = 400
RELATIONS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
DOMAINS = {
    "real": lambda x: True,
    "positive": lambda x: x > 0,
    "nonnegative": lambda x: x >= 0,
    "probability": lambda x: 0 < x < 1,
    "integer": mp.isint,
    "binary": lambda x: x in (0, 1),
}
DEFINITIONS = (
    syntax.Definition,
    syntax.EventDefinition,
    syntax.FunctionDefinition,
    syntax.IndexedDefinition,
    syntax.RecurrenceStep,
)


class UndefinedError(Exception):
    pass


def require(condition, value=None):
    if not condition:
        raise UndefinedError
    return value


class Evaluator:
    """`values` has the text of each variable, cell and array element. Limits are not supported."""

    def __init__(self, text, values):
        self.statements = parse(text)
        self.definitions = {s.name: s for s in self.select(DEFINITIONS)}
        self.bases = {(s.name, s.index): s.body for s in self.select(syntax.RecurrenceBase)}
        self.events = [e.name for s in self.select(syntax.EventDeclaration) for e in s.events]
        # A value that has no closed form is given to 30 digits.
        is_rounded = any(re.search(r"\.\d{20}", value) for value in values.values())
        self.recurrence_cache = {}
        with mp.workdps(DIGITS):
            self.tolerance = mpf(10) ** (-22 if is_rounded else -150)
            self.values = {
                name: self.evaluate(parse(f"let it = {value}")[0].body, {})
                for name, value in values.items()
            }

    def select(self, statement_class):
        return [s for s in self.statements if isinstance(s, statement_class)]

    def list_element_names(self, variable):
        axes = [self.evaluate_range(bounds, {}) for bounds in variable.ranges]
        return [f"{variable.name}{list(indices) or ''}" for indices in product(*axes)]

    def meets_premises(self):
        counts = [value for name, value in self.values.items() if name.startswith("N(")]
        allows_zero = any(s.allows_zero_cells for s in self.select(syntax.EventDeclaration))
        return (
            (not counts or (min(counts) >= 0 < max(counts) if allows_zero else min(counts) > 0))
            and all(
                DOMAINS[s.domain](self.values[name])
                for s in self.select(syntax.VariableDeclaration)
                for variable in s.variables
                for name in self.list_element_names(variable)
            )
            and all(
                self.values[index.name] in self.evaluate_range(s.range, {})
                for s in self.select(syntax.IndexDeclaration)
                for index in s.names
            )
            and all(self.is_true(s.formula) for s in self.select(syntax.Assumption))
        )

    def step_holds(self):
        return self.is_true(self.select(syntax.Show)[-1].formula)

    def is_true(self, formula):
        with mp.workdps(DIGITS):
            try:
                return self.decide(formula, {})
            except UndefinedError:
                return False

    def decide(self, formula, bound):
        match formula:
            case syntax.Relation(relation, left, right):
                difference = self.subtract(self.evaluate(left, bound), self.evaluate(right, bound))
                return RELATIONS[relation](difference, 0)
            case syntax.Implication(premise, conclusion):
                return not self.decide(premise, bound) or self.decide(conclusion, bound)
            case syntax.Equivalence(left, right):
                return self.decide(left, bound) == self.decide(right, bound)
            case syntax.Conjunction(operands):  # Every operand must be defined.
                truths = [self.decide(operand, bound) for operand in operands]
            case syntax.ForAll(variable, bounds, body):
                indices = self.evaluate_range(bounds, bound)
                truths = [self.decide(body, bound | {variable: mpf(i)}) for i in indices]
            case syntax.Independence(events, given):
                subsets = (s for n in range(2, len(events) + 1) for s in combinations(events, n))
                truths = [
                    not self.subtract(
                        self.get_probability(subset, given),
                        mp.fprod(self.get_probability([event], given) for event in subset),
                    )
                    for subset in subsets
                ]
        return all(truths)

    def subtract(self, x, y):
        """Return the difference, which is zero if rounding could account for it."""
        size = max(abs(x), abs(y))
        is_zero = abs(x - y) <= self.tolerance * size or size < mpf(10) ** (20 - mp.dps)
        return mpf(0) if is_zero else x - y

    def add_all(self, terms):
        total = mpf(0)
        for term in terms:
            total = self.subtract(total, -term)
        return total

    def occurs(self, event, row):
        match event:
            case syntax.EventName(name):
                return row[name] if name in row else self.occurs(self.definitions[name].body, row)
            case syntax.Complement(operand):
                return not self.occurs(operand, row)
        combine = all if isinstance(event, syntax.Intersection) else any
        return combine(self.occurs(operand, row) for operand in event.operands)

    def count_cells(self, *events):
        total = mpf(0)
        for bits in product((True, False), repeat=len(self.events)):
            row = dict(zip(self.events, bits, strict=True))
            if all(self.occurs(event, row) for event in events if event):
                total += self.values[f"N({' & '.join('~' * (not row[e]) + e for e in row)})"]
        return total

    def get_probability(self, events, given):
        total = self.count_cells(given)
        return self.count_cells(*events, given) / require(total, total)

    def evaluate_range(self, bounds, bound):
        with mp.workdps(max(mp.dps, DIGITS)):
            lower, upper = (int(self.evaluate(end, bound)) for end in (bounds.lower, bounds.upper))
        return range(lower, upper + 1)

    def get_key(self, node, bound):
        indices = [int(self.evaluate(index, bound)) for index in getattr(node, "indices", ())]
        return f"{node.name}{indices or ''}"

    def evaluate(self, node, bound):
        def evaluate(child):
            return self.evaluate(child, bound)

        match node:
            case syntax.Number(text):
                return mpf(text)
            case syntax.Name(name) if name in bound:
                return bound[name]
            case syntax.Name(name) | syntax.Element(name) | syntax.Application(name):
                if name in self.definitions:
                    return self.apply_definition(
                        name, list(map(evaluate, syntax.list_children(node)))
                    )
                key = self.get_key(node, bound)
                return require(key in self.values, self.values.get(key))
            case syntax.Count(event):
                return self.count_cells(event)
            case syntax.Probability(event, given):
                return self.get_probability([event], given)
            case syntax.Derivative(body, variable):
                return self.differentiate(body, self.get_key(variable, bound), bound)
            case syntax.Call(function, arguments):
                return self.apply_builtin(function, *map(evaluate, arguments))
            case syntax.Conditional(condition, if_true, if_false):
                return evaluate(if_true if self.decide(condition, bound) else if_false)
            case syntax.IndexedSum() | syntax.IndexedProduct():
                indices = self.evaluate_range(node.range, bound)
                terms = [self.evaluate(node.body, bound | {node.variable: mpf(i)}) for i in indices]
                return (self.add_all if isinstance(node, syntax.IndexedSum) else mp.fprod)(terms)
            case syntax.Negation(operand):
                return -evaluate(operand)
            case syntax.Power(base, exponent):
                return self.raise_to_power(evaluate(base), evaluate(exponent))
        pairs = list(zip(node.operators, map(evaluate, node.operands), strict=True))
        if isinstance(node, syntax.Sum):
            return self.add_all(x if sign == "+" else -x for sign, x in pairs)
        return mp.fprod(x if sign == "*" else 1 / require(x, x) for sign, x in pairs)

    def apply_definition(self, name, arguments):
        definition = self.definitions[name]
        if not isinstance(definition, syntax.RecurrenceStep):
            parameters = getattr(definition, "parameters", ())
            return self.evaluate(definition.body, dict(zip(parameters, arguments, strict=True)))
        if (key := (name, int(arguments[0]))) in self.bases:
            return self.evaluate(self.bases[key], {})
        require(key > min(base for base in self.bases if base[0] == name))
        if key not in self.recurrence_cache:
            bound = {definition.variable: arguments[0] - definition.offset}
            self.recurrence_cache[key] = self.evaluate(definition.body, bound)
        return self.recurrence_cache[key]

    def raise_to_power(self, base, exponent):
        if self.subtract(exponent, nearest := mp.nint(exponent)) != 0:
            return require(base > 0 or base == 0 < exponent, base) ** exponent
        return require(base or nearest >= 0, base) ** int(nearest)

    def apply_builtin(self, function, x, *others):
        match function:
            case "logit":
                complement = self.subtract(1, x)
                return self.apply_builtin("ln", require(x > 0 < complement, x) / complement)
            case "ln":
                return mp.log(require(x > 0, x)) if self.subtract(x, 1) else mpf(0)
            case "sqrt":
                return mp.sqrt(require(x >= 0, x))
            case "logistic":
                return 1 / (1 + mp.exp(-x))
        functions = {"abs": abs, "exp": mp.exp, "tanh": mp.tanh, "min": min, "max": max}
        return functions[function](x, *others)

    def differentiate(self, function, key, bound):
        """Use differences on both sides, with enough further digits to hide their error."""
        require(key in self.values)
        center, tolerance, digits = self.values[key], self.tolerance, mp.dps
        with mp.workdps(3 * digits):
            step, samples = mpf(10) ** -digits, []
            try:
                self.tolerance = mpf(10) ** (-3 * digits + 20)
                for offset in (-step, 0, step):
                    self.values[key], self.recurrence_cache = center + offset, {}
                    samples.append(self.evaluate(function, bound))
            finally:
                self.values[key], self.tolerance, self.recurrence_cache = center, tolerance, {}
            left, right = (samples[1] - samples[0]) / step, (samples[2] - samples[1]) / step
            require(abs(left - right) <= 1e-50 * (1 + abs(left)))
            return mpf(0) if abs(right) < mpf(10) ** (50 - digits) else (left + right) / 2
