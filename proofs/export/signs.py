"""Sign inference with proofs. It follows `trusted.signs`, on the normal forms of `normal_form`."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from fractions import Fraction
from functools import cache, cached_property, reduce

from oddsproof.proofs.export.bounds import Bound, get_linear_bounds, infer_from_bounds, scale_sign
from oddsproof.proofs.export.canonical import canonicalize_term, get_definiens, prove_same
from oddsproof.proofs.export.enclosures import is_enclosable, match_logarithm, prove_enclosed_sign
from oddsproof.proofs.export.expressions import (
    GROUP,
    Expr,
    NotExportableError,
    iter_nodes,
    make_expr,
)
from oddsproof.proofs.export.facts import (
    Fact,
    apply_lemma,
    conclude_from_false,
    exclude_sign,
    flip_equation,
    make_hypothesis,
    meet_signs,
    prove_any_sign,
    refute_empty_sign,
    rewrite_sign,
    state_sign,
    weaken_sign,
)
from oddsproof.proofs.export.forms import Form, Polynomial, expand_polynomials
from oddsproof.proofs.export.normal_form import Normalizer
from oddsproof.proofs.export.reflection import (
    ARITHMETIC_HEADS,
    evaluate_sign,
    list_atoms,
    open_group,
    prove_identity,
)
from oddsproof.proofs.trusted.signs import (
    PRODUCT_SIGNS,
    STRICT,
    get_power_signs,
    get_sign,
    is_subset,
)
from oddsproof.proofs.trusted.terms import ANY, NEGATIVE, NONNEGATIVE, NONZERO, POSITIVE, ZERO

_MAX_PASSES = 4
_MAX_NARROW_WIDTH = Fraction(1, 2**30)
_MAX_RANGE_NODES = 8
_MIN_LARGE_NODES = 40


class _ContradictionFound(Exception):
    def __init__(self, empty_sign: Fact) -> None:
        self.fact = refute_empty_sign(empty_sign)


class Signs(Normalizer):
    """The consequences of `facts`, each of which is a `has_sign`.

    A certificate may omit the conditions for its terms to be defined. They are then proved in
    `parent`, where a term may have another form: `aliases` has the equation from that form.
    """

    def __init__(
        self, facts: Iterable[Fact], parent: Signs | None = None, aliases: Mapping[Expr, Fact] = {}
    ) -> None:
        super().__init__()
        self.facts, self._parent, self._aliases = list(facts), parent, aliases
        self._stated: dict[Expr, Fact] = {}
        for fact in self.facts:
            self._stated[fact.term] = meet_signs(fact, self._stated.get(fact.term))
        self._is_canonicalized = self._is_built = False
        self._contradiction: Fact | None = None
        self._reset_inferences()

    def _reset_inferences(self) -> None:
        self.forms, self.unsigned_factors, self.is_stale = {}, {}, False
        self._known: dict[Expr, Fact] = {}
        self._products: dict[Form, Fact] = {}
        self._bounds: dict[tuple[Expr, int], Bound] = {}
        self._derived: dict[Expr, Fact] = {}
        self._structural: dict[Expr, Fact] = {}

    def add_facts(self, facts: Iterable[Fact]) -> Signs:
        return Signs([*self.facts, *facts], self._parent, self._aliases)

    @cached_property
    def _ranges(self) -> Signs | None:
        """The small facts, which suffice for most guards. None unless some fact is large."""
        sizes = {fact: _count_nodes(fact.term) for fact in self.facts}
        if max(sizes.values(), default=0) < _MIN_LARGE_NODES:
            return None
        return Signs(fact for fact, size in sizes.items() if size < _MAX_RANGE_NODES)

    def prove_sign(self, term: Expr, signs: int, *, is_quick: bool = False) -> Fact:
        """Prove that `term` has `signs`. If `is_quick`, normalize no fact."""
        try:
            fact = self._find_quickly(term, signs) or self._find_canonically(term, signs)
            if not fact and not is_quick and self._ranges:
                fact = self._ranges.prove_inherited(term, signs)
            if not fact and not is_quick:
                fact = self._run_query(lambda: _accept_fact(self._infer_term(term), signs))
        except _ContradictionFound as found:
            return conclude_from_false(state_sign(signs, term), found.fact)
        if not fact:
            raise NotExportableError("a sign in its certificate was not reproduced")
        return fact

    def prove_equation(self, left: Expr, right: Expr) -> Fact:
        """Prove that two terms have the same normal form."""
        with suppress(NotExportableError):
            return prove_same(left, right)
        try:
            fact = self._run_query(lambda: self.prove_equal(left, right))
        except _ContradictionFound as found:
            return conclude_from_false(make_expr("=", left, right), found.fact)
        if not fact:
            raise NotExportableError("an equation of its certificate was not reproduced")
        return fact

    def infer_signs(self, term: Expr) -> int:
        """Return the signs that `prove_sign` can show for `term`."""
        with suppress(_ContradictionFound):
            fact = self._run_query(lambda: self._infer_term(term))
            return fact.signs if fact else ANY
        return 0

    def prove_false(self, *, is_quick: bool = False) -> Fact:
        """Return False, or raise NotExportableError."""
        try:
            for term in list(self._stated):
                self._infer_structurally(term)
            if not is_quick:
                self._run_query(lambda: None)
            self._canonicalize_facts()
        except _ContradictionFound as found:
            return found.fact
        raise NotExportableError("a contradiction in its certificate was not reproduced")

    def prove_condition(self, term: Expr, signs: int) -> Fact:
        if fact := self._find_quickly(term, signs) or _accept_fact(self._infer_term(term), signs):
            return fact
        return self._ask_parent(term, lambda parent, old: parent.prove_inherited(old, signs)) or (
            self.prove_sign(term, signs, is_quick=True)
        )

    def prove_inherited(self, term: Expr, signs: int) -> Fact | None:
        """Like `prove_sign`, but also ask the ancestors, and return None on failure."""
        with suppress(NotExportableError):
            return self.prove_sign(term, signs)
        return self._ask_parent(term, lambda parent, old: parent.prove_inherited(old, signs))

    def _ask_parent(self, term: Expr, ask: Callable[[Signs, Expr], Fact | None]) -> Fact | None:
        alias = self._aliases.get(term)
        fact = ask(self._parent, alias.left if alias else term) if self._parent else None
        return rewrite_sign(fact, alias) if fact and alias else fact

    def _find_quickly(self, term: Expr, signs: int) -> Fact | None:
        return (
            _accept_fact(self._stated.get(term), signs)
            or _accept_fact(self._infer_structurally(term), signs)
            or self._ask_parent(term, lambda parent, old: parent._find_quickly(old, signs))
        )

    def _canonicalize_facts(self) -> None:
        if not self._is_canonicalized:
            self._is_canonicalized = True
            for fact in self.facts:
                form, equation = canonicalize_term(fact.term)
                scaled = rewrite_sign(fact, equation)
                if form.powers:
                    monic = Form(Fraction(1), form.powers).expr
                    scaled = scale_sign(scaled, 1 / form.constant, monic)
                self._stated[scaled.term] = meet_signs(scaled, self._stated.get(scaled.term))
            self._structural = {}
        for term in self._stated:
            self._infer_structurally(term)

    def _find_canonically(self, term: Expr, signs: int) -> Fact | None:
        self._canonicalize_facts()
        form, equation = canonicalize_term(term)
        monic = self._infer_structurally(Form(Fraction(1), form.powers).expr)
        scaled = scale_sign(monic, form.constant, form.expr)
        return _accept_fact(rewrite_sign(scaled, flip_equation(equation)), signs)

    def _run_query(self, find: Callable[[], Fact | None]) -> Fact | None:
        """Call `find` with all facts normalized, and again if that refines an atom."""
        for _ in range(_MAX_PASSES):
            with suppress(NotExportableError):
                self._normalize_facts()
                if fact := find():
                    return fact
            if not self.is_stale and self.has_zero_magnitude:
                self.zero_orientation, self.is_stale = -self.zero_orientation, True
            if not self.is_stale:
                break
        return None

    def _normalize_facts(self) -> None:
        if self._contradiction:
            raise _ContradictionFound(self._contradiction)
        if self._is_built and not self.is_stale:
            return
        self._reset_inferences()
        self._is_built = True
        # The ranges of variables go first, so that the atoms made later need no absolute values.
        for fact in sorted(
            self.facts, key=lambda fact: min(_count_nodes(fact.term), _MAX_RANGE_NODES)
        ):
            with suppress(NotExportableError):
                form, equation = self.normalize_term(fact.term)
                self.propagate_signs(
                    form, rewrite_sign(self._infer_structurally(fact.term), equation)
                )
        previous = None
        while previous != self._known:
            previous, pending, self._products = dict(self._known), self._products, {}
            for form, fact in pending.items():
                self.propagate_signs(form, fact)
            for factor in list(self._known):
                self.infer_factor(factor)
        late = [self.infer_factor(factor) for factor in list(self.unsigned_factors)]
        if late := [fact for fact in late if not is_subset(NONZERO, fact.signs)]:
            self.facts[:0], self.is_stale = late, True
            self._stated |= {fact.term: fact for fact in late}

    def _check_nonempty(self, fact: Fact) -> Fact:
        if not fact.signs:
            self._contradiction = fact
            raise _ContradictionFound(fact)
        return fact

    def _infer_term(self, term: Expr) -> Fact:
        form, equation = self.normalize_term(term)
        fact = rewrite_sign(self._infer_form(form), flip_equation(equation))
        if fact.signs not in STRICT and term.head in ("*", "^"):  # Roots may hide the factors.
            factors = [self._infer_term(arg) for arg in term.args if arg.value is None]
            fact = meet_signs(fact, evaluate_sign(term, factors))
        return self._check_nonempty(meet_signs(self._infer_structurally(term), fact))

    def _infer_structurally(self, term: Expr) -> Fact:
        if term not in self._structural:
            fact = meet_signs(self._infer_from_arguments(term), self._stated.get(term))
            self._structural[term] = self._check_nonempty(meet_signs(fact, self._known.get(term)))
        return self._structural[term]

    def _infer_from_arguments(self, term: Expr) -> Fact:
        head, args = term.head, term.args
        if head in ARITHMETIC_HEADS or term.value is not None:
            return evaluate_sign(
                term, [self._infer_structurally(e) for e in args if e.value is None]
            )
        if definiens := get_definiens(term):
            fact = self._infer_structurally(definiens)
            return fact.restate_as(state_sign(fact.signs, term))
        if head == "exp":
            return apply_lemma(state_sign(POSITIVE, term), "exp_sign", *args)
        if head not in ("sqrt", "Rabs", "root"):
            return prove_any_sign(term)
        inner = self._infer_structurally(args[-1])
        if head != "sqrt":
            return _prove_magnitude_sign(term, inner)
        if not is_subset(inner.signs, NONNEGATIVE):
            return apply_lemma(state_sign(NONNEGATIVE, term), "sqrt_nonnegative", *args)
        statement = state_sign(inner.signs, term)
        return apply_lemma(
            statement, "sqrt_sign", *inner.lemma_arguments, weaken_sign(inner, NONNEGATIVE)
        )

    def _infer_form(self, form: Form) -> Fact:
        facts = [self.infer_factor(factor) for factor, _ in form.powers]
        result = evaluate_sign(form.expr, facts)
        for product, known in list(self._products.items()):
            if result.signs in STRICT or {f for f, _ in product.powers}.isdisjoint(
                dict(form.powers)
            ):
                continue
            rest = form.multiply(product.raise_to(-1))
            factors = [self.infer_factor(f) for f, _ in (*form.powers, *product.powers)]
            nonzero = {fact.term: fact for fact in factors if not fact.signs & ZERO}
            if all(n > 0 or factor in nonzero for factor, n in rest.powers):
                scale = evaluate_sign(rest.expr, factors)
                fact = evaluate_sign(product.expr * rest.expr, [known, scale])
                identity = prove_identity(fact.term, form.expr, tuple(nonzero.values()))
                result = meet_signs(result, rewrite_sign(fact, identity))
        return result

    def propagate_signs(self, form: Form, fact: Fact) -> None:
        self._check_nonempty(meet_signs(self._infer_form(form), fact))
        for factor, exponent in form.powers:
            own = self.infer_factor(factor)
            others = [(self.infer_factor(f), abs(n)) for f, n in form.powers if f is not factor]
            powers = (get_power_signs(other.signs, n) for other, n in others)
            scale = reduce(lambda a, b: PRODUCT_SIGNS[a][b], powers, get_sign(form.constant))
            excluded = sum(
                sign
                for sign in (NEGATIVE, ZERO, POSITIVE)
                if not PRODUCT_SIGNS[get_power_signs(sign, exponent)][scale] & fact.signs
            )
            if form.expr is factor:
                own = meet_signs(own, fact)
            elif excluded & own.signs:
                hypothesis = make_hypothesis(state_sign(excluded, factor))
                value = evaluate_sign(form.expr, [hypothesis, *(other for other, _ in others)])
                contradiction = refute_empty_sign(meet_signs(value, fact))
                own = meet_signs(own, exclude_sign(hypothesis, contradiction))
            self._narrow_signs(own)
        if not is_subset(self._infer_form(form).signs, fact.signs):
            self._products[form] = meet_signs(fact, self._products.get(form))

    def _narrow_signs(self, fact: Fact) -> None:
        if (old := self._known.get(fact.term)) and old.signs == fact.signs:
            return
        self._known[fact.term] = self._check_nonempty(fact)
        for results in (self._derived, self._structural):
            for term in [term for term, known in results.items() if known.signs not in STRICT]:
                del results[term]
        for key, bound in get_linear_bounds(fact).items():
            self._bounds[key] = bound.select_tighter(self._bounds.get(key), key[1])

    def infer_factor(self, factor: Expr) -> Fact:
        known = self._known.get(factor) or prove_any_sign(factor)
        if (derived := self._derived.get(factor)) is None:
            self._derived[factor] = known  # Breaks a cycle: ln f depends on f - 1, which may too.
            derived = self._derived[factor] = self._derive_signs(factor)
        return self._check_nonempty(meet_signs(known, derived))

    def _derive_signs(self, factor: Expr) -> Fact:
        inner = open_group(factor)
        if factor.head == GROUP:
            atoms = [self.infer_factor(atom) for atom in list_atoms(inner)]
            fact = evaluate_sign(inner, atoms)
            fact = fact.restate_as(state_sign(fact.signs, factor))
        elif factor.head == "root":
            fact = _prove_magnitude_sign(factor, self.infer_factor(factor.args[1]))
        elif factor.head == "ln_abs" and self.infer_factor(factor.args[0]).signs in STRICT:
            margin = self._infer_term(make_expr("Rabs", *factor.args) - 1)
            nonzero = weaken_sign(self.infer_factor(factor.args[0]), NONZERO)
            arguments = margin.left, factor.args[0], margin, nonzero
            fact = apply_lemma(state_sign(margin.signs, factor), "ln_abs_sign", *arguments)
        else:
            fact = self._infer_from_arguments(factor)
        if fact.signs in STRICT:
            return fact
        if not factor.free and (ratio := match_logarithm(factor)):
            logarithm = self._derive_signs(make_expr("ln_abs", ratio))
            return rewrite_sign(logarithm, self.prove_equal(logarithm.term, factor))
        if (box := self._get_narrow_box(factor)) is not None and is_enclosable(factor):
            enclosed = prove_enclosed_sign(factor, box, self.infer_factor)
            return meet_signs(fact, enclosed or self._infer_by_exponential(factor))
        if factor.head != GROUP:
            bounds = {side: self._bounds.get((factor, side)) for side in STRICT}
            for side, bound in bounds.items():
                if bound and get_sign(bound.value) == side:
                    return meet_signs(fact, bound.prove_atom_sign(factor, side))
            return fact
        ranges = {atom.term: (atom, *self._get_bounds(atom)) for atom in atoms}
        return meet_signs(
            fact, infer_from_bounds(factor, ranges) or self._infer_from_remainder(factor)
        )

    def _infer_by_exponential(self, factor: Expr) -> Fact | None:
        """A sum of logarithms may be zero because a product is one."""
        if factor.head != GROUP or any(
            atom.head != "ln_abs" for atom in list_atoms(open_group(factor))
        ):
            return None
        form, equation = self.normalize_term(make_expr("exp", factor) - 1)
        if form.constant:
            return None
        is_one = rewrite_sign(evaluate_sign(form.expr, []), flip_equation(equation))
        return apply_lemma(state_sign(ZERO, factor), "zero_from_exp", factor, is_one)

    def _infer_from_remainder(self, factor: Expr) -> Fact | None:
        """Return the signs of the remainder modulo a factor that is zero."""
        for zero in [fact for fact in self._known.values() if fact.signs == ZERO]:
            dividend, divisor = expand_polynomials([factor, zero.term])
            quotient, remainder = divmod(dividend.value, divisor.value)
            if not quotient.is_zero() and zero.term is not factor:
                multiple, offset = (
                    Polynomial(p, dividend.atoms).expr for p in (quotient, remainder)
                )
                atoms = map(self.infer_factor, dividend.atoms)
                fact = evaluate_sign(multiple * zero.term + offset, [*atoms, zero])
                return rewrite_sign(fact, prove_identity(fact.term, factor, opens_groups=True))
        return None

    def _get_narrow_box(self, factor: Expr) -> dict[Expr, tuple[Bound, Bound]] | None:
        """Return bounds on each variable of `factor`, if they are narrow and it has other atoms."""
        box = {}
        for x in sorted(factor.free, key=lambda variable: variable.serial):
            low, high = (self._bounds.get((x, side)) for side in (POSITIVE, NEGATIVE))
            if (
                not low
                or not high
                or high.value - low.value > _MAX_NARROW_WIDTH * (1 + abs(low.value))
            ):
                return None
            box[x] = low, high
        return None if box and list_atoms(open_group(factor)) == list(box) else box

    def _get_bounds(self, atom: Fact) -> tuple[Bound | None, Bound | None]:
        """Return the lower and the upper bound of the term of `atom`. None is unbounded."""
        candidates = [atom]
        if atom.term.head == "exp":
            exponent = self._infer_term(atom.term.args[0])
            statement = state_sign(exponent.signs, make_expr(GROUP, atom.term - 1))
            candidates.append(apply_lemma(statement, "exp_order", *exponent.lemma_arguments))
        bounds = {side: self._bounds.get((atom.term, side)) for side in (POSITIVE, NEGATIVE)}
        for candidate in candidates:
            for (_, side), bound in get_linear_bounds(candidate).items():
                bounds[side] = bound.select_tighter(bounds[side], side)
        return bounds[POSITIVE], bounds[NEGATIVE]


@cache
def _count_nodes(term: Expr) -> int:
    return len(list(iter_nodes(term)))


def _accept_fact(fact: Fact | None, signs: int) -> Fact | None:
    return weaken_sign(fact, signs) if fact and is_subset(fact.signs, signs) else None


def _prove_magnitude_sign(term: Expr, inner: Fact) -> Fact:
    """Return the signs of an absolute value or a root, from those of its argument."""
    statement = state_sign(get_power_signs(inner.signs, 2), term)
    lemma = "root_sign" if term.head == "root" else "sign_abs"
    return apply_lemma(statement, lemma, *term.args[:-1], *inner.lemma_arguments)
