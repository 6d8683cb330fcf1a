"""Rational identities and signs that Coq checks by computation (library/arithmetic.v).

Each function computes what Coq will, so that it never returns a proof that Coq rejects.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, reduce

from flint import fmpz_mpoly, fmpz_mpoly_ctx

from oddsproof.proofs.export.expressions import (
    GROUP,
    Expr,
    NotExportableError,
    iter_nodes,
    make_expr,
    make_natural,
)
from oddsproof.proofs.export.facts import (
    MASKS,
    Fact,
    apply_lemma,
    check_by_computation,
    derive_equation,
    make_list,
    prove_convertible,
    state_sign,
)
from oddsproof.proofs.trusted.signs import PRODUCT_SIGNS, SUM_SIGNS, get_power_signs, get_sign
from oddsproof.proofs.trusted.terms import ANY, NEGATIVE, ZERO

ARITHMETIC_HEADS = frozenset(["+", "-", "*", "/", "opp", "inv", "^"])
_CONSTRUCTORS = {"+": "Plus", "-": "Minus", "*": "Times", "opp": "Opposite", "inv": "Inverse"}
_MAX_LAZY_COST = 150
MAX_POLYNOMIAL_TERMS = 200_000


def make_group(expr: Expr) -> Expr:
    """Return `expr` as one atom."""
    return (
        make_expr(GROUP, expr) if expr.head in ARITHMETIC_HEADS or expr.value is not None else expr
    )


def open_group(expr: Expr) -> Expr:
    return expr.args[0] if expr.head == GROUP else expr


class Reifier:
    """Maps terms to values of the Coq type `expression`, over the list `atoms`.

    `facts` give the signs of the first atoms. A division is arithmetic only if `is_total`, or if
    they make the divisor nonzero. If `opens_groups`, a group is not an atom.
    """

    def __init__(
        self, facts: Iterable[Fact] = (), *, is_total: bool = False, opens_groups: bool = False
    ) -> None:
        self.facts = list({fact.term: fact for fact in facts}.values())
        self.atoms = {fact.term: index for index, fact in enumerate(self.facts)}
        self._is_total, self._opens_groups = is_total, opens_groups
        self._results: dict[Expr, Expr] = {}
        self._signs: dict[Expr, int] = {}

    def __call__(self, expr: Expr) -> Expr:
        if expr not in self._results:
            self._results[expr] = self._reify_node(expr)
        return self._results[expr]

    def _reify_node(self, expr: Expr) -> Expr:
        head, args = expr.head, expr.args
        if expr not in self.atoms:
            if expr.value is not None:
                return make_expr("Constant", make_expr(f"{expr.head}%Z"))
            if head == GROUP and self._opens_groups:
                return self(args[0])
            if head == "^":
                return make_expr("Raise", self(args[0]), args[1])
            if head == "/":
                return make_expr("Times", self(args[0]), self(args[1] ** -1))
            if head in ("+", "-", "*"):
                return reduce(lambda a, b: make_expr(_CONSTRUCTORS[head], a, b), map(self, args))
            if head == "opp" or (head == "inv" and self._is_invertible(args[0])):
                return make_expr(_CONSTRUCTORS[head], self(args[0]))
        return make_expr("Atom", make_natural(self.atoms.setdefault(expr, len(self.atoms))))

    def _is_invertible(self, expr: Expr) -> bool:
        return self._is_total or not self.infer_signs(self(expr)) & ZERO

    def infer_signs(self, reified: Expr) -> int:
        """Compute `infer_mask`."""
        for node in iter_nodes(reified, self._signs.__contains__):
            parts = [self._signs[arg] for arg in node.args]
            signs = parts[0] if parts else 0
            match node.head:
                case "Constant":
                    signs = get_sign(_get_constant(node))
                case "Atom":
                    index = node.args[0].value or 0
                    signs = self.facts[index].signs if index < len(self.facts) else ANY
                case "Plus":
                    signs = SUM_SIGNS[signs][parts[1]]
                case "Minus":
                    signs = SUM_SIGNS[signs][PRODUCT_SIGNS[NEGATIVE][parts[1]]]
                case "Times":
                    signs = PRODUCT_SIGNS[signs][parts[1]]
                case "Opposite":
                    signs = PRODUCT_SIGNS[NEGATIVE][signs]
                case "Raise":
                    signs = get_power_signs(signs, node.args[1].value or 0)
            self._signs[node] = signs
        return self._signs[reified]

    @property
    def environment(self) -> tuple[Expr, Expr]:
        """The lists of the masks and of the atoms."""
        masks = make_list([MASKS[fact.signs] for fact in self.facts], "mask")
        return masks, make_list(list(self.atoms), "R")


def _get_constant(node: Expr) -> int:
    return int(node.args[0].head.strip("()%Z"))


def evaluate_fraction(reified: Expr, atom_count: int) -> tuple[fmpz_mpoly, fmpz_mpoly, int]:
    """Compute `to_fraction`. Also return an estimate of the time that Coq needs."""
    context = fmpz_mpoly_ctx.get(("x", atom_count or 1), "lex")
    one, cost = context.constant(1), 0
    values: dict[Expr, tuple[fmpz_mpoly, fmpz_mpoly]] = {}
    for node in iter_nodes(reified, lambda node: not node.args):
        if node.head == "Constant":
            value = one * _get_constant(node), one
            cost += _get_constant(node).bit_length() ** 2 // 8
        elif node.head == "Atom":
            value = context.gen(node.args[0].value or 0), one
        else:
            (n, d), (other_n, other_d) = values[node.args[0]], values.get(node.args[-1], (one, one))
            match node.head:
                case "Plus":
                    value = n * other_d + other_n * d, d * other_d
                case "Minus":
                    value = n * other_d - other_n * d, d * other_d
                case "Times":
                    value = n * other_n, d * other_d
                case "Raise":
                    exponent = node.args[1].value or 0
                    value, cost = (n**exponent, d**exponent), cost + exponent
                case _:
                    value = (-n, d) if node.head == "Opposite" else (d, n)
        if len(value[0]) > MAX_POLYNOMIAL_TERMS:
            raise NotExportableError("a polynomial of its proof is too large")
        values[node], cost = value, cost + len(value[0])
    return *values[reified], cost


@cache
def prove_identity(
    left: Expr, right: Expr, nonzero: tuple[Fact, ...] = (), *, opens_groups: bool = False
) -> Fact:
    """Prove that two rational functions are equal. `nonzero` has facts about their divisors."""
    if left is right:
        return prove_convertible(left)
    reify = Reifier(nonzero, opens_groups=opens_groups)
    sides = reify(left), reify(right)
    difference, _, cost = evaluate_fraction(make_expr("Minus", *sides), len(reify.atoms))
    if not difference.is_zero():
        raise NotExportableError("an identity of its certificate was not reproduced")
    masks, atoms = reify.environment
    check = check_by_computation(make_expr("is_identity", masks, *sides), cost > _MAX_LAZY_COST)
    return derive_equation(left, right, "check_identity", masks, atoms, *sides, check, *reify.facts)


def evaluate_sign(expr: Expr, facts: Iterable[Fact]) -> Fact:
    """Return the signs of `expr` that follow from its structure and `facts` about its subterms."""
    reify = Reifier((fact for fact in facts if fact.signs != ANY), is_total=True)
    if expr in reify.atoms:
        return reify.facts[reify.atoms[expr]]
    reified = reify(expr)
    statement = state_sign(reify.infer_signs(reified), expr)
    return apply_lemma(statement, "infer_sign", *reify.environment, reified, *reify.facts)


def list_atoms(expr: Expr, is_atom: Callable[[Expr], bool] = lambda _: False) -> list[Expr]:
    """Return the maximal subterms that are not arithmetic, or for which `is_atom` holds."""
    atoms: dict[Expr, None] = {}

    def visit_atom(node: Expr) -> bool:
        if node.value is None and (node.head not in ARITHMETIC_HEADS or is_atom(node)):
            atoms[node] = None
        return node in atoms

    for _ in iter_nodes(expr, visit_atom):
        pass
    return list(atoms)


def rewrite_atoms(expr: Expr, equations: Sequence[Fact]) -> Fact:
    """Return `expr = new`, with the left side of each of `equations` replaced by its right side."""
    replaced = {e.left: e for e in equations}
    changed = {old: e for old, e in replaced.items() if e.right is not old}
    if expr in replaced or not changed:
        return replaced.get(expr) or prove_convertible(expr)
    reify = Reifier(is_total=True)
    reify.atoms = {
        old: index
        for index, old in enumerate([*changed, *(e for e in replaced if e not in changed)])
    }
    reified = reify(expr)
    lists = list(changed), [e.right for e in changed.values()], list(reify.atoms)[len(changed) :]
    new = _replace_atoms(expr, {old: e.right for old, e in replaced.items()})
    arguments = [make_list(items, "R") for items in lists]
    return derive_equation(expr, new, "rewrite_atoms", *arguments, reified, *changed.values())


def _replace_atoms(expr: Expr, replacements: Mapping[Expr, Expr]) -> Expr:
    results = dict(replacements)
    for node in iter_nodes(expr, lambda e: e in results or e.head not in ARITHMETIC_HEADS):
        results[node] = make_expr(node.head, *(results.get(arg, arg) for arg in node.args))
    return results.get(expr, expr)
