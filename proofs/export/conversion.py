"""The kernel's terms and formulas as Coq terms, and the equations that follow its substitutions."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import reduce

from oddsproof.proofs.export.canonical import prove_same
from oddsproof.proofs.export.expressions import (
    AND,
    FALSE,
    OR,
    Expr,
    NotExportableError,
    bind_variable,
    combine_operands,
    make_expr,
    make_rational,
    make_variable,
)
from oddsproof.proofs.export.facts import (
    Fact,
    abstract_proof,
    apply_lemma,
    chain_equations,
    prove_convertible,
    rewrite_arguments,
    state_sign,
)
from oddsproof.proofs.export.limits import INTEGERS, REALS
from oddsproof.proofs.export.reflection import rewrite_atoms
from oddsproof.proofs.trusted import terms
from oddsproof.proofs.trusted.indexed import binders, formulas, operators
from oddsproof.proofs.trusted.terms import Substitution, Term

_HEADS: dict[type, str] = {
    terms.Add: "+",
    terms.Multiply: "*",
    terms.Log: "ln",
    terms.Exp: "exp",
    terms.Abs: "Rabs",
    terms.Sqrt: "sqrt",
    operators.FiniteSum: "Sum",
    operators.FiniteProduct: "Product",
    operators.Conditional: "if_then_else",
    operators.RealPower: "power",
    operators.Floor: "floor",
    formulas.Universal: "forall_in",
    formulas.Existential: "exists_in",
    formulas.Negation: "~",
    formulas.Tends: "tends",
    formulas.Eventually: "eventually_at",
    operators.LimitValue: "limit",
}
PLUS_INFINITY, MINUS_INFINITY = make_expr("p_infty"), make_expr("m_infty")


def get_approach(variable: Term) -> Expr:
    return INTEGERS if isinstance(variable, binders.IntegerVariable) else REALS


class Converter:
    """A variable stands for its entry in `values`, else for that of its name in `variables`.

    Any other gets a new Coq variable.
    """

    def __init__(self, variables: Mapping[str, Expr], values: Mapping[Term, Expr] = {}) -> None:
        self._variables, self._results = variables, dict(values)

    def rebind_variables(self, values: Mapping[Term, Expr]) -> Converter:
        kept = {x: e for x, e in self._results.items() if isinstance(x, terms.Variable)}
        return Converter(self._variables, kept | dict(values))

    def __call__(self, term: Term) -> Expr:
        for node in terms.iter_subterms([term], self._results):
            self._results[node] = self._convert_node(node)
        return self._results[term]

    def convert_limit(self, limit: formulas.ExtendedTerm) -> Expr:
        if isinstance(limit, formulas.Infinity):
            return PLUS_INFINITY if limit is formulas.Infinity.PLUS else MINUS_INFINITY
        return make_expr("Finite", self(limit))

    def _convert_node(self, node: Term) -> Expr:
        if isinstance(node, binders.Lambda):
            parameters, body = node.open()
            return reduce(lambda e, x: bind_variable(self(x), e), reversed(parameters), self(body))
        if isinstance(node, formulas.Tends | formulas.Eventually | operators.LimitValue):
            function = node.operands[0]
            limit = [self.convert_limit(node.limit)] if isinstance(node, formulas.Tends) else []
            approach = get_approach(function.parameters[0])
            return make_expr(_HEADS[type(node)], approach, self(function), *limit)
        operands = node.operands if isinstance(node, binders.Compound) else node.args
        args = [self(operand) for operand in operands]
        match node:
            case terms.Number(value=value):
                return make_rational(Fraction(int(value.p), int(value.q)))
            case terms.Variable(name=name):
                return self._variables.get(name) or make_variable()
            case terms.Power(exponent=exponent):
                return args[0] ** exponent
            case operators.Element():
                return args[0](*args[1:])
            case operators.Recurrence() if len(args) <= 5:
                return make_expr("recurrence" if len(args) == 4 else "recurrence2", *args)
            case formulas.Comparison():
                return state_sign(node.tag, *args)
            case formulas.Conjunction() | formulas.Disjunction():
                return combine_operands(AND if isinstance(node, formulas.Conjunction) else OR, args)
        if type(node) not in _HEADS:
            raise NotExportableError(f"a {type(node).__name__} has no Coq translation")
        return make_expr(_HEADS[type(node)], *args)


class Transport:
    """Proves `old(term) = new(substitute(term))`, given the equation of each replacement.

    `aliases` has each equation proved, by its right side.
    """

    def __init__(
        self, old: Converter, new: Converter, equations: Mapping[Term, tuple[Term, Fact]]
    ) -> None:
        self._old, self._new = old, new
        self.substitute = Substitution({term: value for term, (value, _) in equations.items()})
        self._equations = {term: equation for term, (_, equation) in equations.items()}
        self.aliases = {equation.right: equation for equation in self._equations.values()}

    def __call__(self, term: Term) -> Fact:
        for node in terms.iter_subterms([term], self._equations):
            expr, result = self._old(node), self._new(self.substitute(node))
            equation = prove_convertible(expr)
            if expr is not result:
                parts = {self._old(arg): self._equations[arg] for arg in node.args}
                if isinstance(node, terms.Add | terms.Multiply | terms.Power):
                    equation = rewrite_atoms(expr, list(parts.values()))
                else:
                    equation = rewrite_arguments(expr, parts.get)
                equation = chain_equations(equation, prove_same(equation.right, result))
                self.aliases.setdefault(result, equation)
            self._equations[node] = equation
        return self._equations[term]


def discharge_definitions(definitions: Sequence[Fact], contradiction: Fact) -> Fact:
    """Remove from a proof of False each hypothesis that a new variable equals a value."""
    for definition in definitions:
        function = abstract_proof([definition.left, definition], contradiction)
        contradiction = apply_lemma(FALSE, "name_value", definition.right, function)
    return contradiction
