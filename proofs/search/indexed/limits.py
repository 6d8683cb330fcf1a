"""Find limits: by the structure of a term, by its dominant monomials, or by l'Hôpital's rule."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import cast

from oddsproof.proofs.search.case_analysis import TACTIC_ERRORS, get_remaining_seconds
from oddsproof.proofs.search.indexed.asymptotics import (
    divide_by_dominant_monomials,
    merge_logarithms,
)
from oddsproof.proofs.search.indexed.context import FULL, LOCAL, Context
from oddsproof.proofs.search.indexed.deduction import apply_axiom
from oddsproof.proofs.search.indexed.facts import is_closed
from oddsproof.proofs.search.indexed.monomials import Separator
from oddsproof.proofs.search.indexed.problems import Problem
from oddsproof.proofs.search.indexed.rewriting import find_rewrites
from oddsproof.proofs.trusted.cases import InvalidInferenceError
from oddsproof.proofs.trusted.indexed.axioms import AxiomInstance
from oddsproof.proofs.trusted.indexed.binders import (
    Compound,
    IntegerVariable,
    Lambda,
    bind,
    is_integer,
    iter_compounds,
    iter_nested_compounds,
    make_function,
)
from oddsproof.proofs.trusted.indexed.derivations import (
    Derivation,
    Generalize,
    GeneralizeEventually,
    infer,
    list_open_conditions,
)
from oddsproof.proofs.trusted.indexed.formulas import (
    Comparison,
    Eventually,
    ExtendedTerm,
    Formula,
    Infinity,
    Ranged,
    Tends,
    compare,
    equate,
)
from oddsproof.proofs.trusted.indexed.limit_axioms import (
    apply_lhopital,
    compose_limit,
    keep_limit_sign,
    replace_function,
    replace_limit,
    squeeze,
    take_leaf_limit,
    take_operation_limit,
    take_termwise_limit,
)
from oddsproof.proofs.trusted.indexed.operators import (
    RealPower,
    Recurrence,
    make_real_power,
)
from oddsproof.proofs.trusted.signs import STRICT
from oddsproof.proofs.trusted.terms import (
    NEGATIVE,
    ONE_TERM,
    POSITIVE,
    ZERO,
    ZERO_TERM,
    Add,
    Exp,
    Log,
    Multiply,
    Power,
    Sqrt,
    Substitution,
    Term,
    Variable,
    absolute,
    differentiate,
    exp,
    iter_subterms,
    ln,
    multiply,
)

_MAX_DEPTH = 6
_MIN_TAIL_START = 8  # Ranges must be long enough to split a few terms off.


class LimitFinder:
    """Derives limits as a new `variable` tends to +oo. `tail` has the eventual facts."""

    def __init__(self, context: Context, sort: type[Variable]) -> None:
        self.context = context
        self.variable, self.tail = context.introduce_variable(sort)
        self.tail = self.tail.add_facts()
        self.tail.uses_closed_forms = True
        self._eventualities: list[Derivation] = []
        self._limits: dict[Term, Derivation | None] = {}
        self._depth = 0
        self.prove_in_tail(compare(self.variable - _MIN_TAIL_START, POSITIVE))

    def _apply(
        self,
        schema: Callable[..., AxiomInstance],
        *arguments: object,
        using: Iterable[Derivation] = (),
    ) -> Derivation | None:
        known = {derivation.conclusion: derivation for derivation in using}

        def prove(goal: Formula) -> Derivation | None:
            if goal in known:
                return known[goal]
            if isinstance(goal, Eventually):
                return self.prove_eventually(goal.operands[0](self.variable))
            return self.context.prove(goal)

        return apply_axiom(prove, schema, *arguments)

    def generalize(self, derivation: Derivation) -> Derivation:
        """Turn a derivation in `tail` into one that its conclusion holds eventually."""
        used = [
            d
            for d in self._eventualities
            if d.conclusion.operands[0](self.variable) in derivation.hypotheses
        ]
        return infer(GeneralizeEventually(self.variable), derivation, *used)

    def prove_eventually(self, formula: Formula) -> Derivation | None:
        derivation = self.prove_in_tail(formula)
        return derivation and self.generalize(derivation)

    def prove_in_tail(self, formula: Formula) -> Derivation | None:
        """Prove `formula` in `tail`, after adding the eventual signs of its terms if necessary."""
        if self._eventualities and (derivation := self.tail.prove(formula)):
            return derivation
        for part in iter_nested_compounds([formula]):
            if isinstance(part, Comparison) and is_closed(part) and not self.tail.prove(part):
                self._add_eventual_sign(part.constraint.term)
            elif isinstance(part, Ranged) and is_closed(part):
                self._add_eventual_sign(part.upper - part.lower)
        return self.tail.prove(formula) or self.tail.prove(formula, FULL)

    def _add_eventual_sign(self, term: Term) -> int | None:
        if self.variable not in term.variables:
            return self.context.decide_sign(term)
        if self._eventualities:
            for sign in STRICT:
                if self.tail.prove(compare(term, sign)):
                    return sign
        derivation = self.find_limit(term)
        limit_sign = self._get_sign(get_limit(derivation)) if derivation else None
        if not derivation or limit_sign not in STRICT:
            return self._add_factor_signs(term) if limit_sign == ZERO else None
        sign = limit_sign
        fact = self._apply(
            keep_limit_sign, self.variable, term, get_limit(derivation), sign, using=[derivation]
        )
        if fact and isinstance(fact.conclusion, Eventually):
            self._eventualities.append(fact)
            self.tail = self.tail.assume(fact.conclusion.operands[0](self.variable))
        return sign

    def _add_factor_signs(self, term: Term) -> int | None:
        """Determine the eventual sign of a term that tends to zero, from those of its factors."""
        with suppress(*TACTIC_ERRORS):
            separator = self._separate(term)
            for factor, _ in chain(
                *(separator.split_factors(p)[1] for p in separator.fractions[0])
            ):
                part = separator.restore(factor.term)
                if not isinstance(part, Variable):
                    self.context.memoize((self, part), partial(self._add_eventual_sign, part))
        return next((sign for sign in STRICT if self.tail.prove(compare(term, sign))), None)

    def _get_sign(self, limit: ExtendedTerm) -> int | None:
        return int(limit) if isinstance(limit, Infinity) else self.context.decide_sign(limit)

    def _separate(self, term: Term) -> Separator:
        return Separator(Problem(self.tail, [term], LOCAL), self.variable)

    def find_limit(self, term: Term) -> Derivation | None:
        """Return a derivation that `term` tends to a finite or infinite limit."""
        if term not in self._limits:
            self._limits[term] = None
            get_remaining_seconds(self.context.state.deadline)
            with suppress(*TACTIC_ERRORS):
                self._limits[term] = self._derive_limit(term)
        return self._limits[term]

    def _derive_limit(self, term: Term) -> Derivation | None:
        x = self.variable
        if term is x or x not in term.variables:
            return self._apply(take_leaf_limit, x, term)
        if any(x in node.variables for node in iter_compounds([term])):
            if derivation := self._remove_compounds(term):
                return derivation
            if isinstance(term, Compound):
                return self._take_termwise_limit(term)
            return self._apply_operation(term) or self._bound_oscillation(term)
        if isinstance(x, IntegerVariable):
            return self._restrict_real_limit(term)
        if derivation := self._apply_operation(term):
            return derivation
        if self._depth >= _MAX_DEPTH or not isinstance(term, Add | Multiply):
            return None
        self._depth += 1
        try:
            for other in self._iter_equivalents(term):
                if derivation := self._replace(term, other):
                    return derivation
            return self._apply_lhopital(term)
        finally:
            self._depth -= 1

    def _replace(self, term: Term, other: Term) -> Derivation | None:
        """Derive the limit of `term` from that of `other`, which is eventually equal to it."""
        if other is term or not (derivation := self.find_limit(other)):
            return None
        for condition in list_open_conditions(term - other):
            self.prove_in_tail(compare(*condition))
        if not (equation := self.tail.prove(equate(term, other))):
            return None
        using = derivation, self.generalize(equation)
        return self._apply(
            replace_function, self.variable, term, other, get_limit(derivation), using=using
        )

    def _remove_compounds(self, term: Term) -> Derivation | None:
        """Rewrite powers, conditionals, sums and recurrences to their eventual closed forms."""
        nodes = [
            n
            for n in iter_nested_compounds([term])
            if is_closed(n) and self.variable in n.variables
        ]
        for node in reversed(nodes):
            match node:
                case RealPower(operands=(base, _)) | Comparison(operands=(base,)):
                    self._add_eventual_sign(base)
                case Ranged(lower=lower, upper=upper) | Recurrence(start=lower, index=upper):
                    self._add_eventual_sign(upper - lower - 1)
        problem = Problem(self.tail, [term], LOCAL)
        problem.normalize(find_rewrites)
        (normal,) = problem.terms
        if normal is not term and any(isinstance(n, Ranged) for n in iter_compounds([normal])):
            separator = Separator(problem, self.variable)  # The remaining sums may cancel.
            normal = separator.to_factored_term(*separator.fractions[0])
        return self._replace(term, normal)

    def _take_termwise_limit(self, node: Compound) -> Derivation | None:
        if not isinstance(node, Ranged) or self.variable in (node.lower + node.upper).variables:
            return None
        _, reserved = self.context.introduce_variable(type(self.variable))
        index, inner = reserved.enter_range(node.lower, node.upper)
        derivation = derive_limit(inner, bind([self.variable], node.function(index)))
        if not derivation or isinstance(limit := get_limit(derivation), Infinity):
            return None
        terms = infer(Generalize(index, node.lower, node.upper), derivation)
        return self._apply(
            take_termwise_limit, self.variable, node, bind([index], limit), using=[terms]
        )

    def _restrict_real_limit(self, term: Term) -> Derivation | None:
        x = self.variable
        function = make_function(lambda y: Substitution({x: y})(term), Variable)
        real, identity = derive_limit(self.context, function), self.find_limit(x)
        if not real or not identity:
            return None
        return self._apply(compose_limit, x, function, x, get_limit(real), using=[real, identity])

    def _bound_oscillation(self, term: Term) -> Derivation | None:
        """Squeeze a product with the factor (-1)^x, or separate such a product from the rest."""
        parity = make_real_power(-ONE_TERM, self.variable) if is_integer(self.variable) else None
        if parity is None or parity not in iter_subterms([term]):
            return None
        even, odd = (Substitution({parity: value})(term) for value in (ONE_TERM, -ONE_TERM))
        if not (isinstance(term, Multiply) and parity in term.args):
            separated = (even + odd) / 2 + parity * ((even - odd) / 2)
            is_separated = isinstance(term, Add) and parity in term.args[-1].args
            return None if is_separated else self._replace(term, separated)
        if (
            not (bound := self.find_limit(absolute(even)))
            or self._get_sign(get_limit(bound)) != ZERO
        ):
            return None
        vanishing = self._apply(
            replace_limit, bound.conclusion.operands[0], get_limit(bound), ZERO_TERM, using=[bound]
        )
        return vanishing and self._apply(
            squeeze, self.variable, term, absolute(even), using=[vanishing]
        )

    def _apply_operation(self, term: Term) -> Derivation | None:
        parts = []
        for arg in term.args:
            if not (part := self.find_limit(arg)):
                return None
            parts.append(part)
        limits = tuple(map(get_limit, parts))
        finite = [limit for limit in limits if not isinstance(limit, Infinity)]
        side = None
        if isinstance(term, Multiply) and len(finite) < len(limits):
            if (side := self.context.decide_sign(multiply(*finite))) not in STRICT:
                return None
        elif finite and (isinstance(term, Log) or (isinstance(term, Power) and term.exponent < 0)):
            is_pole = self.context.decide(compare(finite[0], ZERO))
            if is_pole and not (side := self._add_eventual_sign(term.args[0])):
                return None
        with suppress(InvalidInferenceError):
            return self._apply(take_operation_limit, self.variable, term, limits, side, using=parts)
        return None

    def _iter_equivalents(self, term: Term) -> Iterator[Term]:
        """Yield forms of an indeterminate `term` that may be determinate."""
        for condition in list_open_conditions(term):
            self.prove_in_tail(compare(*condition))
        separator = self._separate(term)
        numerator, _ = separator.fractions[0]
        if logarithm := merge_logarithms(separator):
            yield logarithm
        elif isinstance(term, Add) and any(isinstance(arg, Log) for arg in term.args):
            power = self._separate(exp(term))
            yield ln(power.to_factored_term(*power.fractions[0]))
        # A logarithm that tends to zero would be split into two that diverge.
        logs = (self.find_limit(node) for node in iter_subterms([term]) if isinstance(node, Log))
        if isinstance(term, Multiply) and any(
            d and self._get_sign(get_limit(d)) == ZERO for d in logs
        ):
            return
        if numerator.is_zero():
            yield ZERO_TERM
        elif dominant := divide_by_dominant_monomials(separator, self._get_magnitude_sign):
            yield dominant
        if isinstance(term, Multiply) and any(isinstance(n, Exp | Sqrt) for n in term.args):
            varying = [arg for arg in term.args if self.variable in arg.variables]
            if all(self._add_eventual_sign(arg) == POSITIVE for arg in varying):
                exponent = self._separate(ln(multiply(*varying)))
                constants = (arg for arg in term.args if arg not in varying)
                yield multiply(*constants, exp(exponent.to_factored_term(*exponent.fractions[0])))

    def _get_magnitude_sign(self, term: Term) -> int | None:
        """Return POSITIVE if `term` diverges, NEGATIVE if it vanishes, and otherwise ZERO."""
        if not (derivation := self.find_limit(term)):
            return None
        if isinstance(limit := get_limit(derivation), Infinity):
            return POSITIVE
        return NEGATIVE if self.context.prove(compare(limit, ZERO)) else ZERO

    def _apply_lhopital(self, term: Term) -> Derivation | None:
        if not isinstance(term, Multiply):
            return None
        sizes = [self._get_magnitude_sign(arg) for arg in term.args]
        small, large = (
            multiply(
                *(
                    arg
                    for arg, size in zip(term.args, sizes, strict=True)
                    if (size == POSITIVE) is is_large
                )
            )
            for is_large in (False, True)
        )
        if None in sizes or small is ONE_TERM or large is ONE_TERM:
            return None
        pairs = [(small, 1 / large), (large, 1 / small)]
        if any(isinstance(node, Log) for node in iter_subterms([large])):
            pairs.reverse()
        for numerator, denominator in pairs:
            x = self.variable
            quotient = differentiate(numerator, x) / differentiate(denominator, x)
            separator = self._separate(quotient)
            ratio = self._replace(quotient, separator.to_factored_term(*separator.fractions[0]))
            upper, lower = self.find_limit(numerator), self.find_limit(denominator)
            if not ratio or not upper or not lower:
                continue
            using = [ratio, lower]
            if not isinstance(value := get_limit(upper), Infinity):
                using += filter(
                    None,
                    [
                        self._apply(
                            replace_limit, bind([x], numerator), value, ZERO_TERM, using=[upper]
                        )
                    ],
                )
            arguments = x, numerator, denominator, get_limit(lower), get_limit(ratio)
            if derivation := self._apply(apply_lhopital, *arguments, using=using):
                self._limits[numerator / denominator] = derivation
                return (
                    derivation
                    if numerator / denominator is term
                    else self._replace(term, numerator / denominator)
                )
        return None


def get_limit(derivation: Derivation) -> ExtendedTerm:
    return cast("Tends", derivation.conclusion).limit


def get_finder(context: Context, function: Lambda) -> LimitFinder | None:
    sort = type(function.parameters[0])
    return context.memoize(
        ("limits", sort, context.state.uses_invariants), lambda: LimitFinder(context, sort)
    )


def derive_limit(context: Context, function: Lambda) -> Derivation | None:
    """Return a derivation that `function` tends to a finite or infinite limit."""
    known = context.state.limits.setdefault(function, [])
    if derivation := next((d for d in known if d.hypotheses <= context.hypotheses), None):
        return derivation
    finder = get_finder(context, function)
    derivation = finder.find_limit(function(finder.variable)) if finder else None
    known += [derivation] if derivation else []
    return derivation
