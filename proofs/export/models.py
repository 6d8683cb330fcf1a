"""The values of a witness or a counterexample, as Coq terms."""

import re
from collections.abc import Mapping
from fractions import Fraction
from functools import reduce
from math import floor, log2

from oddsproof.proofs.export.calculus import Differentiator
from oddsproof.proofs.export.context import Context, Mode
from oddsproof.proofs.export.conversion import Converter
from oddsproof.proofs.export.derivations import translate_derivation
from oddsproof.proofs.export.expressions import (
    AND,
    ONE,
    REAL,
    Expr,
    NotExportableError,
    bind_variable,
    combine_operands,
    make_expr,
    make_rational,
    make_variable,
    replace_subterms,
)
from oddsproof.proofs.export.facts import (
    Argument,
    Fact,
    abstract_proof,
    apply_lemma,
    make_hypothesis,
    state_sign,
)
from oddsproof.proofs.trusted.indexed.models import Model
from oddsproof.proofs.trusted.terms import NEGATIVE, POSITIVE, ZERO, Variable

_ROOT_PRECISION_BITS = 120
_PRECISION_STEP_BITS = 20
_ELEMENT_NAME = re.compile(r"(?P<array>.+)\[(?P<indices>[-\d, ]+)\]")


class Assignment:
    """`values` has a term for each of `variables`, in order. One that `model` lacks is 1."""

    def __init__(self, variables: Mapping[str, Expr], model: Model) -> None:
        point = model.point
        convert, self._existence_proofs = (
            Converter({}),
            list[tuple[list[Argument], list[Fact | Expr]]](),
        )
        self.context = Context(mode=Mode.EVALUATION)
        for _, derivation in model.limits:
            fact = translate_derivation(Context(mode=Mode.INDEXED), convert, derivation)
            self.context = self.context.assume_facts(fact)
        pending = dict(point.unknowns)
        while pending:
            solved = ((e, list(e.variables & pending.keys())) for e in point.equations)
            equation, (x,) = next(((e, xs) for e, xs in solved if len(xs) == 1), (None, [None]))
            if not equation or not x:
                raise NotExportableError("its values solve coupled equations, with no closed form")
            estimate = pending.pop(x)
            self._add_root(
                convert(x), convert(equation), Fraction(int(estimate.p), int(estimate.q))
            )
        named = {x.name: convert(v) for x, v in point.values.items() if isinstance(x, Variable)}
        self.values = {
            x: named.get(name, ONE) if x.sort is REAL else _make_array(name, x, named)
            for name, x in variables.items()
        }

    def _add_root(self, x: Expr, value: Expr, estimate: Fraction) -> None:
        """Assume that `x` is a root of `value` near `estimate`, where it changes sign."""
        # The error of each root moves the later ones, so their intervals are wider.
        bits = _ROOT_PRECISION_BITS - _PRECISION_STEP_BITS * len(self._existence_proofs)
        radius = Fraction(2) ** (floor(log2(abs(estimate) or 1)) - bits)
        a, b = (make_rational((round(estimate / radius) + side) * radius) for side in (-2, 2))
        function = bind_variable(x, value)
        signs = [self.context.prove_formula(state_sign(POSITIVE, b - a))]
        signs.append(self.context.prove_formula(state_sign(NEGATIVE, function(a) * function(b))))
        bounds = [
            make_hypothesis(state_sign(POSITIVE, e)) for e in (x - (a - (b - a)), b + (b - a) - x)
        ]
        inside, is_root = (
            self.context.assume_facts(*bounds),
            make_hypothesis(state_sign(ZERO, value)),
        )
        continuity = abstract_proof(
            [x, *bounds], Differentiator(inside, x).prove_continuity(function)
        )
        self._existence_proofs.append(([function, a, b, *signs, continuity], [x, *bounds, is_root]))
        self.context = inside.assume_facts(is_root)

    def instantiate_formula(self, formula: Expr) -> Expr:
        return replace_subterms(formula, self.values)

    def prove_instance(self, formula: Expr) -> Fact:
        return self.context.prove_formula(self.instantiate_formula(formula))

    def discharge_hypotheses(self, fact: Fact) -> Fact:
        """Discharge the hypotheses about the values that have no closed form."""
        for arguments, hypotheses in reversed(self._existence_proofs):
            body = abstract_proof(hypotheses, fact)
            fact = apply_lemma(
                fact.statement, "intermediate_value", *arguments, fact.statement, body
            )
        return fact


def _make_array(name: str, variable: Expr, values: Mapping[str, Expr]) -> Expr:
    assert variable.sort
    parameters, body = [make_variable() for _ in variable.sort.args[1:]], ONE
    for element, value in values.items():
        if (match := _ELEMENT_NAME.fullmatch(element)) and match["array"] == name:
            indices = zip(parameters, map(int, match["indices"].split(",")), strict=True)
            test = combine_operands(
                AND, (make_expr("=", parameter, index) for parameter, index in indices)
            )
            body = make_expr("if_then_else", test, value, body)
    return reduce(
        lambda inner, parameter: bind_variable(parameter, inner), reversed(parameters), body
    )
