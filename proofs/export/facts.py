"""Facts: propositions with explicit proof terms, so that Coq only has to check types."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from typing import NamedTuple

from oddsproof.proofs.export.expressions import (
    AND,
    BINDERS,
    CALL,
    FALSE,
    OR,
    REAL,
    TRUE,
    Expr,
    bind_variable,
    combine_operands,
    format_node,
    iter_nodes,
    make_expr,
    make_function,
    make_variable,
    replace_subterms,
)
from oddsproof.proofs.trusted.terms import ANY

_MASK_NAMES = "Never Negative Zero Nonpositive Positive Nonzero Nonnegative Any"
MASKS = [make_expr(name) for name in _MASK_NAMES.split()]
"""The Coq value of each bit mask of signs."""

_ANNOTATED = ":"
_LIST = "[]"
_VM_CHECK = "<:"
LEMMA = "lemma"
"""A closed proposition with the text of a tactic that proves it. It becomes a separate lemma."""
_MAX_INLINE_DEPTH = 40


class Fact(NamedTuple):
    statement: Expr
    proof: Expr

    @property
    def left(self) -> Expr:
        return self.statement.args[0]

    @property
    def right(self) -> Expr:
        return self.statement.args[1]

    @property
    def signs(self) -> int:
        """The mask of a `has_sign` fact."""
        return MASKS.index(self.statement.args[0])

    @property
    def term(self) -> Expr:
        """The term of a `has_sign` fact."""
        return self.statement.args[1]

    @property
    def lemma_arguments(self) -> tuple[Expr | Fact, ...]:
        """The arguments of the statement and then the fact, as most lemmas take them."""
        return (*self.statement.args, self)

    def restate_as(self, statement: Expr) -> Fact:
        """Return this fact under a statement that is convertible to its own."""
        return self if statement is self.statement else apply_lemma(statement, self)


type Argument = Fact | Expr | int


def apply_lemma(statement: Expr, function: str | Fact, *args: Argument) -> Fact:
    """Return the fact `statement`, proved by applying a lemma or a fact to `args`."""
    parts = [arg.proof if isinstance(arg, Fact) else arg for arg in args]
    if isinstance(function, str):
        proof = make_expr(function, *parts)
    else:
        proof = make_expr(CALL, function.proof, *parts) if parts else function.proof
    return Fact(statement, make_expr(_ANNOTATED, statement, proof))


def make_list(items: Sequence[Expr], sort: str) -> Expr:
    return (
        make_expr(_LIST, make_expr(sort), *items) if items else make_expr("@nil", make_expr(sort))
    )


def check_by_computation(condition: Expr, is_large: bool) -> Expr:
    """Return a proof that the boolean `condition` is true. Compiling it costs time."""
    proof = make_expr("@eq_refl bool", make_expr("true"))
    return (
        make_expr(_VM_CHECK, proof, make_expr("@eq bool", condition, make_expr("true")))
        if is_large
        else proof
    )


def make_hypothesis(statement: Expr) -> Fact:
    """Return a new hypothesis, which `abstract_proof` binds."""
    return Fact(statement, make_variable(sort=statement))


def abstract_proof(variables: Sequence[Fact | Expr], fact: Fact) -> Expr:
    """Return the proof of `fact` as a function of `variables` and hypotheses."""
    bound = [x.proof if isinstance(x, Fact) else x for x in variables]
    return reduce(lambda body, x: make_expr("fun", x, body), reversed(bound), fact.proof)


def abstract_fact(statement: Expr, variables: Sequence[Fact | Expr], fact: Fact) -> Fact:
    return Fact(statement, make_expr(_ANNOTATED, statement, abstract_proof(variables, fact)))


def state_sign(signs: int, term: Expr) -> Expr:
    return make_expr("has_sign", MASKS[signs], term)


def prove_any_sign(term: Expr) -> Fact:
    return apply_lemma(state_sign(ANY, term), "sign_any", term)


def weaken_sign(fact: Fact, signs: int) -> Fact:
    """Return the fact that the term has `signs`, a superset of those of `fact`."""
    assert fact.signs | signs == signs
    if fact.signs == signs:
        return fact
    return apply_lemma(
        state_sign(signs, fact.term), "sign_join", fact.left, MASKS[signs], fact.term, fact
    )


def meet_signs(first: Fact, second: Fact | None) -> Fact:
    if second is None or first.signs & second.signs == first.signs:
        return first
    if (signs := first.signs & second.signs) == second.signs:
        return second
    statement = state_sign(signs, first.term)
    return apply_lemma(statement, "sign_meet", first.left, second.left, first.term, first, second)


def exclude_sign(hypothesis: Fact, contradiction: Fact) -> Fact:
    """Return the complement of the signs of `hypothesis`, from which `contradiction` follows."""
    statement = state_sign(ANY & ~hypothesis.signs, hypothesis.term)
    refutation = abstract_proof([hypothesis], contradiction)
    return apply_lemma(statement, "sign_exclude", *hypothesis.statement.args, refutation)


def refute_empty_sign(fact: Fact) -> Fact:
    assert not fact.signs
    return apply_lemma(FALSE, "sign_never", fact.term, fact)


def conclude_from_false(statement: Expr, contradiction: Fact) -> Fact:
    return apply_lemma(statement, "False_ind", statement, contradiction)


def rewrite_sign(fact: Fact, equation: Fact) -> Fact:
    assert fact.term is equation.left
    if equation.left is equation.right:
        return fact
    statement = state_sign(fact.signs, equation.right)
    return apply_lemma(
        statement, "sign_rewrite", fact.left, fact.term, equation.right, fact, equation
    )


def derive_equation(left: Expr, right: Expr, lemma: str | Fact, *args: Argument) -> Fact:
    return apply_lemma(make_expr("=", left, right), lemma, *args)


def prove_convertible(left: Expr, right: Expr | None = None) -> Fact:
    return derive_equation(left, right or left, "@eq_refl R", left)


def flip_equation(equation: Fact) -> Fact:
    left, right = equation.statement.args
    return (
        equation
        if left is right
        else derive_equation(right, left, "@eq_sym R", *equation.lemma_arguments)
    )


def chain_equations(first: Fact, *others: Fact) -> Fact:
    for second in others:
        assert first.right is second.left
        if first.left is first.right:
            first = second
        elif second.left is not second.right:
            sides = first.left, first.right, second.right
            first = derive_equation(first.left, second.right, "@eq_trans R", *sides, first, second)
    return first


def rewrite_arguments(expr: Expr, get_equation: Callable[[Expr], Fact | None]) -> Fact:
    """Return `expr = new`, with each argument replaced by the right side of its equation."""
    result, hole = prove_convertible(expr), make_variable()
    for i, arg in enumerate(expr.args):
        if (equation := get_equation(arg)) and equation.right is not arg:
            before, after = result.right.args[:i], result.right.args[i + 1 :]
            is_function = arg.head == "fun"
            hole = make_variable(sort=get_sort(arg)) if is_function else make_variable()
            context = make_expr("fun", hole, make_expr(expr.head, *before, hole, *after))
            new = make_expr(expr.head, *before, equation.right, *after)
            arguments = get_sort(arg), REAL, context, *equation.lemma_arguments
            result = chain_equations(
                result, derive_equation(result.right, new, "@f_equal", *arguments)
            )
    return result


def get_sort(expr: Expr) -> Expr:
    if expr.head == "fun":
        return make_expr("->", REAL, get_sort(expr.args[1]))
    return make_expr("mask") if expr in MASKS else REAL


def rewrite_subterm(expr: Expr, equation: Fact) -> Fact:
    """Return `expr = new`, with each occurrence of the left side of `equation` replaced."""
    function = make_function(lambda x: replace_subterms(expr, {equation.left: x}))
    return derive_equation(
        expr, function(equation.right), "@f_equal R R", function, *equation.lemma_arguments
    )


def extend_equation(variable: Expr, equation: Fact) -> Fact:
    """Return the equation of the two sides as functions of `variable`."""
    left, right = (bind_variable(variable, side) for side in equation.statement.args)
    if left is right:
        return prove_convertible(left)
    sorts, proof = (REAL, get_sort(equation.left)), abstract_proof([variable], equation)
    return derive_equation(left, right, "@functional_extensionality", *sorts, left, right, proof)


def split_connective(formula: Expr) -> tuple[Expr, Expr]:
    """Return the two arguments of a conjunction or a disjunction, as Coq associates it."""
    return formula.args[0], combine_operands(formula.head, formula.args[1:])


def conjoin_facts(facts: Sequence[Fact]) -> Fact:
    result = facts[-1] if facts else apply_lemma(TRUE, "I")
    for i in reversed(range(len(facts) - 1)):
        statement = combine_operands(AND, (fact.statement for fact in facts[i:]))
        result = apply_lemma(statement, "@conj", *split_connective(statement), facts[i], result)
    return result


def split_conjunction(fact: Fact, count: int | None = None) -> list[Fact]:
    """Return the conjuncts of `fact`. `count` is their number, if the last is a conjunction too."""
    parts = []
    for _ in range((count or len(fact.statement.args)) - 1):
        first, rest = split_connective(fact.statement)
        parts.append(apply_lemma(first, "@proj1", first, rest, fact))
        fact = apply_lemma(rest, "@proj2", first, rest, fact)
    return [*parts, fact]


def select_disjunct(disjunction: Expr, index: int, fact: Fact) -> Fact:
    first, rest = split_connective(disjunction)
    if index == 0:
        return apply_lemma(disjunction, "@or_introl", first, rest, fact)
    fact = select_disjunct(rest, index - 1, fact) if len(disjunction.args) > 2 else fact
    return apply_lemma(disjunction, "@or_intror", first, rest, fact)


def prove_by_cases(disjunction: Fact, prove_case: Callable[[Fact], Fact]) -> Fact:
    """Return the fact that `prove_case` derives from each disjunct."""
    assert disjunction.statement.head == OR
    first, rest = map(make_hypothesis, split_connective(disjunction.statement))
    left = prove_case(first)
    is_last = len(disjunction.statement.args) == 2
    right = prove_case(rest) if is_last else prove_by_cases(rest, prove_case)
    branches = abstract_proof([first], left), abstract_proof([rest], right)
    statements = first.statement, rest.statement, left.statement
    return apply_lemma(left.statement, "@or_ind", *statements, *branches, disjunction)


def format_proof(proof: Expr, name_prefix: str) -> tuple[str, str]:
    """Return the auxiliary lemmas of a closed `proof`, and its text with shared subterms named."""
    lemmas = [node for node in iter_nodes(proof) if node.head == LEMMA]
    names = {lemma: f"{name_prefix}_bound_{i}" for i, lemma in enumerate(lemmas, start=1)}
    declarations = "".join(
        f"Lemma {name} : {lemma.args[0]}.\nProof. {lemma.args[1]}. Qed.\n"
        for lemma, name in names.items()
    )
    return declarations, _ProofFormatter(proof).format_scope(proof, names, frozenset())


class _ProofFormatter:
    """Binds each shared subterm with `let`, in the outermost scope that has its variables."""

    def __init__(self, proof: Expr) -> None:
        nodes = list(iter_nodes(proof, lambda node: node.head == LEMMA))
        counts = Counter(arg for node in nodes for arg in node.args)
        counts.update(node.args[0].sort for node in nodes if node.head in BINDERS)  # type: ignore[misc]
        self._shared: set[Expr] = set()
        depths: dict[Expr, int] = {}
        for node in nodes:
            depths[node] = 1 + max([depths.get(arg, 0) for arg in node.args], default=0)
            is_worth_naming = bool(node.args) or node.value is not None
            if is_worth_naming and (counts[node] > 1 or depths[node] > _MAX_INLINE_DEPTH):
                self._shared.add(node)
                depths[node] = 0
        self._name_count = 0

    def format_scope(self, body: Expr, names: Mapping[Expr, str], scope: frozenset[Expr]) -> str:
        names, lines = dict(names), []

        def format_arg(node: Expr, level: int) -> str:
            if node in names:
                return names[node]
            if node.head == _ANNOTATED:
                return format_arg(node.args[1], level)
            if node.head == _LIST:
                items = "; ".join(format_arg(arg, 99) for arg in node.args[1:])
                return f"[{node.args[0]}| {items}]"
            if node.head in ("=", "<>"):  # An implicit argument costs time in each enclosing `let`.
                equation = f"(@eq _ {format_arg(node.args[0], 0)} {format_arg(node.args[1], 0)})"
                equation = equation.replace("_", f"({get_sort(node.args[0])})", 1)
                return equation if node.head == "=" else f"(~ {equation})"
            if node.head == _VM_CHECK:
                return f"({format_arg(node.args[0], 99)} <: {format_arg(node.args[1], 99)})"
            if node.head not in BINDERS:
                return format_node(node, format_arg, level)
            variable, inner = node.args
            assert variable.sort
            visible = names
            if variable in scope:
                visible = {e: name for e, name in names.items() if variable not in e.free}
            text = self.format_scope(inner, visible, scope | {variable})
            sort = format_arg(variable.sort, 200)
            return f"({node.head} {variable.head} : {sort}{BINDERS[node.head]} {text})"

        for node in iter_nodes(body, names.__contains__):
            if node in self._shared and node.free <= scope and node is not body:
                is_proof = node.head == _ANNOTATED
                annotation = f" : {format_arg(node.args[0], 200)}" if is_proof else ""
                value = format_arg(node, 200)
                self._name_count += 1
                names[node] = f"{'h' if is_proof else 't'}{self._name_count}"
                lines.append(f"let {names[node]}{annotation} := {value} in\n")
        return "".join(lines) + format_arg(body, 200)
