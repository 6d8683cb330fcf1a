"""Random expressions keep their values through each notation, and through SymPy."""

import math
import random

import pytest
import sympy

from oddsproof.proofs.checker.api import DerivationError, parse_document
from oddsproof.proofs.language import syntax
from oddsproof.proofs.language.from_sympy import SympyConverter
from oddsproof.proofs.language.latex import typeset_node
from oddsproof.proofs.language.parser import parse
from oddsproof.proofs.language.parser.tokens import AmbiguityError
from oddsproof.proofs.language.printing import format_node

DECLARATIONS = ["integer n", "real a, b, theta, x[1..n]"]
VALUES = {"a": 0.7, "b": 1.3, "theta": 0.45, "n": 3}
FUNCTIONS = {"ln": math.log, "exp": math.exp, "sqrt": math.sqrt, "abs": abs, "tanh": math.tanh}
FUNCTIONS |= {"min": min, "max": max}


def evaluate(node, values):
    match node:
        case syntax.Number(text):
            return float(text)
        case syntax.Name(name):
            return values[name]
        case syntax.Element(_, (index,)):
            return 0.3 + evaluate(index, values) / 7
        case syntax.IndexedSum(variable, _, body) | syntax.IndexedProduct(variable, _, body):
            terms = [evaluate(body, values | {variable: index}) for index in (1, 2, 3)]
            return sum(terms) if isinstance(node, syntax.IndexedSum) else math.prod(terms)
    operands = [evaluate(child, values) for child in syntax.list_children(node)]
    match node:
        case syntax.Negation():
            return -operands[0]
        case syntax.Power():
            return math.pow(*operands)
        case syntax.Call(function):
            return FUNCTIONS[function](*operands)
    pairs = list(zip(node.operators, operands, strict=True))
    if isinstance(node, syntax.Sum):
        return sum(-value if sign == "-" else value for sign, value in pairs)
    return math.prod(1 / value if sign == "/" else value for sign, value in pairs)


def evaluate_or_none(node):
    try:
        return evaluate(node, VALUES)
    except ArithmeticError, ValueError:
        return None


def sample_tree(rng, depth, indices=()):
    def sample_children(count):
        return tuple(sample_tree(rng, depth - 1, indices) for _ in range(count))

    match rng.randrange(9) if depth else 0:
        case 0:
            elements = [syntax.Element("x", (syntax.Name(index),)) for index in indices] * 4
            names = map(syntax.Name, ["a", "b", "theta"])
            return rng.choice([*names, syntax.Number("2"), syntax.Number("12"), *elements])
        case 1:
            return syntax.Negation(*sample_children(1))
        case 2:
            signs = rng.choice(["++", "+-", "+-+"])
            return syntax.Sum(signs, sample_children(len(signs)))
        case 3 | 4 | 5:
            signs = rng.choice(["**", "**", "*/", "***", "*/*"])
            return syntax.Product(signs, sample_children(len(signs)))
        case 6:
            return syntax.Power(*sample_children(1), sample_tree(rng, min(depth - 1, 1), indices))
        case 7:
            return syntax.Call(rng.choice(["ln", "exp", "sqrt", "abs", "tanh"]), sample_children(1))
    index, cls = "ikl"[len(indices)], rng.choice([syntax.IndexedSum, syntax.IndexedProduct])
    body = sample_tree(rng, depth - 1, (*indices, index))
    return cls(index, syntax.Range(syntax.Number("1"), syntax.Name("n")), body)


def print_as_author(node, rng, is_last=True):
    """Print with few brackets. Only the last factor of a term may be an open operator."""

    def print_operand(child, looser=(), is_last=True):
        is_open = isinstance(child, syntax.IndexedSum | syntax.IndexedProduct)
        if isinstance(child, looser) or (is_open and not is_last):
            return rng.choice(["({})", r"\left[{}\right]"]).format(print_as_author(child, rng))
        return print_as_author(child, rng, is_last)

    signed = (syntax.Sum, syntax.Negation)
    match node:
        case syntax.Negation(operand):
            return "-" + print_operand(operand, signed, is_last)
        case syntax.Sum(signs, terms):
            texts = [print_operand(term, signed) for term in terms]
            return "".join(map(" {} {}".format, signs, texts, strict=True))[3:]
        case syntax.Product("*/", (numerator, denominator)) if rng.random() < 0.7:
            return rf"\frac{{{print_operand(numerator)}}}{{{print_operand(denominator)}}}"
        case syntax.Product(signs, factors):
            text = ""
            for index, (sign, factor) in enumerate(zip(signs, factors, strict=True)):
                is_end = is_last and index == len(factors) - 1
                operand = print_operand(factor, (*signed, syntax.Product), is_end)
                choices = [r" \cdot "] if operand[0].isdigit() else [" ", r"\,", r" \times "]
                text += ("/" if sign == "/" else rng.choice(choices)) * bool(index) + operand
            return text
        case syntax.Power(base, exponent):
            looser = (*signed, syntax.Product, syntax.Power, syntax.Call)
            return f"{print_operand(base, looser, is_last=False)}^{{{print_operand(exponent)}}}"
        case syntax.Call("abs", (argument,)):
            return f"|{print_operand(argument)}|"
        case syntax.Call("exp", (argument,)):
            return f"e^{{{print_operand(argument)}}}"
        case syntax.Call("sqrt", (argument,)):
            return rf"\sqrt{{{print_operand(argument)}}}"
        case syntax.Call(function, (argument,)):
            is_bare = isinstance(argument, syntax.Name | syntax.Element | syntax.Number)
            return rf"\{function} {print_operand(argument, () if is_bare else syntax.Node)}"
        case syntax.IndexedSum(index, _, body) | syntax.IndexedProduct(index, _, body):
            sign = r"\sum" if isinstance(node, syntax.IndexedSum) else r"\prod"
            # Brackets show that a product goes on past the last factor that has the index.
            is_open = isinstance(body, syntax.Product) and syntax.Name(index) in syntax.walk_tree(
                body.operands[-1]
            )
            looser = signed if is_open else (*signed, syntax.Product)
            return f"{sign}_{{{index}=1}}^n {print_operand(body, looser)}"
    return typeset_node(node)


def read_equation(latex):
    directives = "".join(f"% oddsproof: {line}\n" for line in [*DECLARATIONS, "show"])
    return parse_document(rf"{directives}\[ {latex} = 0 \]", "", "latex").steps[0].formula.left


def sample_defined_trees(seed, count=150):
    rng = random.Random(seed)
    trees = (sample_tree(rng, 3) for _ in range(count))
    return [(tree, value) for tree in trees if (value := evaluate_or_none(tree)) is not None]


@pytest.mark.parametrize("seed", range(2))
def test_plain_notation_round_trips(seed):
    for tree, _ in sample_defined_trees(seed):
        text = "\n".join([*DECLARATIONS, f"show {format_node(tree)} = 0"])
        assert parse(text)[-1].formula.left == tree


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("is_authored", [False, True])
def test_printed_notation_keeps_value_or_is_refused(seed, is_authored):
    rng, samples, refusal_count = random.Random(seed), sample_defined_trees(seed), 0
    for tree, expected in samples:
        latex = print_as_author(tree, rng) if is_authored else typeset_node(tree)
        try:
            actual = evaluate(read_equation(latex), VALUES)
        except DerivationError as failure:
            assert isinstance(failure.errors[0], AmbiguityError), latex
            refusal_count += 1
        else:
            assert actual == pytest.approx(expected, rel=1e-6, abs=1e-9), latex
    assert refusal_count < len(samples) / 3


def sample_sympy_tree(rng, depth):
    """Return an unevaluated SymPy tree and its value, which is computed without SymPy."""
    if not depth or rng.random() < 0.15:
        leaves = [(sympy.Symbol(name), VALUES[name]) for name in ("a", "b", "theta")]
        numbers = [(1, 1), (-1, 1), (2, 1), (-3, 1), (1, 2), (-1, 2), (1, 3), (-3, 2)]
        leaves += [(sympy.Rational(*pair), pair[0] / pair[1]) for pair in numbers]
        return rng.choice([*leaves, (sympy.Float(-2.5e-3), -2.5e-3), (sympy.E, math.e)])
    cls, count, function = rng.choice(
        [
            (sympy.Add, 3, lambda *terms: sum(terms)),
            *[(sympy.Mul, 3, lambda *factors: math.prod(factors))] * 2,
            *[(sympy.Pow, 2, math.pow)] * 3,
            (sympy.log, 1, math.log),
            (sympy.log, 2, math.log),
            (sympy.Abs, 1, abs),
            (sympy.exp, 1, math.exp),
        ]
    )
    trees, values = zip(*(sample_sympy_tree(rng, depth - 1) for _ in range(count)), strict=True)
    return cls(*trees, evaluate=False), function(*values)


@pytest.mark.parametrize("seed", range(2))
def test_sympy_tree_keeps_value(seed):
    rng, checked_count = random.Random(seed), 0
    for _ in range(500):
        try:
            tree, expected = sample_sympy_tree(rng, rng.choice([1, 2, 2, 3]))
        except ArithmeticError, ValueError:
            continue
        formula = SympyConverter().convert_formula(sympy.Eq(tree, 0, evaluate=False))
        assert evaluate(formula.left, VALUES) == pytest.approx(expected, rel=1e-6), sympy.srepr(
            tree
        )
        checked_count += 1
    assert checked_count > 150
