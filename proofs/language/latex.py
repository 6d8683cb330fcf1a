"""Typeset statements as LaTeX from the syntax tree, so that none of the user's text is markup."""

import re
from collections.abc import Iterable

from oddsproof.proofs.language import syntax
from oddsproof.proofs.language.names import GREEK
from oddsproof.proofs.language.syntax import Node, Statement

_RELATIONS = {"!=": r"\ne", "<=": r"\le", ">=": r"\ge"}
_DOMAINS = {
    "real": r"\in \mathbb{R}",
    "positive": "> 0",
    "nonnegative": r"\ge 0",
    "probability": r"\in (0, 1)",
    "integer": r"\in \mathbb{Z}",
    "binary": r"\in \{0, 1\}",
}
# From the loosest binding to the tightest. Any other node binds tighter than all of these.
_PRECEDENCE: dict[type[Node], int] = {
    syntax.ForAll: 0,
    syntax.Equivalence: 1,
    syntax.Implication: 2,
    syntax.Conjunction: 3,
    syntax.Union: 4,
    syntax.Intersection: 5,
    syntax.Sum: 6,
    syntax.Negation: 7,
    syntax.IndexedSum: 8,
    syntax.IndexedProduct: 8,
    syntax.Limit: 8,
    syntax.Derivative: 8,
    syntax.Product: 9,
    syntax.Complement: 10,
}
_ATOM_PRECEDENCE = 11
# LaTeX has no command for a Greek letter that looks like a Latin one.
_COMMANDS = {name for name in GREEK.values() if name.islower() and name != "omicron"} | set(
    re.findall(r"\w+", "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega")
)


def typeset_statement(statement: Statement) -> str:
    match statement:
        case syntax.EventDeclaration(events, allows_zero_cells):
            return (
                rf"{_join_nodes(events)} \text{{ events{' with zero cells' * allows_zero_cells}}}"
            )
        case syntax.VariableDeclaration(domain, variables):
            return f"{_join_nodes(variables)} {_DOMAINS[domain]}"
        case syntax.IndexDeclaration(names, index_range):
            return rf"{_join_nodes(names)} \in \{{{typeset_node(index_range)}\}}"
        case syntax.Definition(name, _) | syntax.EventDefinition(name, _):
            head = _typeset_name(name)
        case syntax.FunctionDefinition(name, parameters, _):
            head = f"{_typeset_name(name)}({', '.join(map(_typeset_name, parameters))})"
        case syntax.IndexedDefinition(name, parameters, _):
            head = _add_subscript(name, ", ".join(map(_typeset_name, parameters)))
        case syntax.RecurrenceBase(name, index, _):
            head = _add_subscript(name, str(index))
        case syntax.RecurrenceStep(name, variable, offset, _):
            head = _add_subscript(name, _typeset_name(variable) + f" + {offset}" * bool(offset))
        case syntax.Assumption(formula) | syntax.Show(formula):
            return typeset_node(formula)
        case _:
            return ""
    return f"{head} = {typeset_node(statement.body)}"


def typeset_node(node: Node) -> str:
    match node:
        case syntax.Number(text):
            digits, _, exponent = text.lower().partition("e")
            return rf"{digits} \times 10^{{{exponent}}}" if exponent else digits
        case syntax.Name(name) | syntax.EventName(name) | syntax.Variable(name, ()):
            return _typeset_name(name)
        case syntax.Element(name, indices):
            return _add_subscript(name, _join_nodes(indices))
        case syntax.Variable(name, ranges):
            return _add_subscript(name, _join_nodes(ranges, "; "))
        case syntax.Range(lower, upper):
            return rf"{typeset_node(lower)}, \ldots, {typeset_node(upper)}"
        case syntax.Negation(operand):
            return "-" + _typeset_operand(operand, syntax.IndexedSum)
        case syntax.Sum(operators, (first, *rest)):
            terms = (_typeset_operand(term, syntax.IndexedSum) for term in rest)
            tail = "".join(map(" {} {}".format, operators[1:], terms, strict=True))
            return _typeset_operand(first, syntax.Sum) + tail
        case syntax.Product():
            return _typeset_product(node)
        case syntax.Power(base, exponent):
            is_atom = isinstance(
                base, syntax.Name | syntax.Element | syntax.Probability | syntax.Count
            )
            is_atom |= isinstance(base, syntax.Number) and base.text.isdigit()
            base_text = typeset_node(base) if is_atom else _add_brackets(base)
            return f"{{{base_text}}}^{{{typeset_node(exponent)}}}"
        case syntax.Call("sqrt", arguments):
            return rf"\sqrt{{{_join_nodes(arguments)}}}"
        case syntax.Call("abs", arguments):
            return rf"\left|{_join_nodes(arguments)}\right|"
        case syntax.Call(function, arguments):
            head = rf"\mathrm{{{function}}}" if function.startswith("logi") else rf"\{function}"
            return rf"{head}\left({_join_nodes(arguments)}\right)"
        case syntax.Application(name, arguments):
            return rf"{_typeset_name(name)}\left({_join_nodes(arguments)}\right)"
        case syntax.Conditional(condition, if_true, if_false):
            first_case = rf"{typeset_node(if_true)} & \text{{if }} {typeset_node(condition)}"
            last_case = rf"{typeset_node(if_false)} & \text{{otherwise}}"
            return rf"\begin{{cases}} {first_case} \\ {last_case} \end{{cases}}"
        case syntax.Derivative(syntax.Name() | syntax.Element() as body, variable):
            return rf"\frac{{\partial {typeset_node(body)}}}{{\partial {typeset_node(variable)}}}"
        case syntax.Derivative(body, variable):
            return rf"\frac{{\partial}}{{\partial {typeset_node(variable)}}}{_add_brackets(body)}"
        case syntax.IndexedSum(index, bounds, body) | syntax.IndexedProduct(index, bounds, body):
            sign = r"\sum" if isinstance(node, syntax.IndexedSum) else r"\prod"
            lower_text = f"{_typeset_name(index)} = {typeset_node(bounds.lower)}"
            return f"{sign}_{{{lower_text}}}^{{{typeset_node(bounds.upper)}}} {_typeset_body(body)}"
        case syntax.Limit(index, target, body, side):
            approach = rf"{_typeset_name(index)} \to {typeset_node(target)}"
            approach += f"{{}}^{{{side}}}" if side else ""
            return rf"\lim_{{{approach}}} {_typeset_body(body)}"
        case syntax.Infinity(is_negative):
            return "-" * is_negative + r"\infty"
        case syntax.Probability():
            return f"P({_join_nodes(syntax.list_children(node), r' \mid ')})"
        case syntax.Count():
            return f"N({_join_nodes(syntax.list_children(node))})"
        case syntax.Complement(event):
            return rf"\neg {_typeset_operand(event, syntax.Complement)}"
        case syntax.Intersection(events) | syntax.Union(events):
            sign = r" \cap " if isinstance(node, syntax.Intersection) else r" \cup "
            return sign.join(_typeset_operand(event, syntax.Intersection) for event in events)
    return _typeset_formula(node)


def _typeset_formula(node: Node) -> str:
    match node:
        case syntax.Relation(operator, left, right):
            return _join_nodes((left, right), f" {_RELATIONS.get(operator, operator)} ")
        case syntax.Independence(events, condition):
            texts = [_typeset_operand(event, syntax.Complement) for event in events]
            text = r" \perp ".join(texts)
            if len(events) > 2:
                text = rf"{', '.join(texts)} \text{{ independent}}"
            # `\mid Z` would also state independence given ~Z.
            return text + (rf" \text{{ given }} {typeset_node(condition)}" if condition else "")
        case syntax.ForAll(variable, bounds, body):
            quantifier = rf"\forall {_typeset_name(variable)} \in \{{{typeset_node(bounds)}\}}"
            return rf"{quantifier}: {typeset_node(body)}"
    signs = {syntax.Conjunction: r"\land", syntax.Implication: r"\implies"}
    operands = (
        _add_brackets(child)
        if _get_precedence(child) <= _get_precedence(node)
        else typeset_node(child)
        for child in syntax.list_children(node)
    )
    return f" {signs.get(type(node), r'\iff')} ".join(operands)


def _get_precedence(node: Node) -> int:
    match node:
        case syntax.Derivative(syntax.Name() | syntax.Element()):
            return _ATOM_PRECEDENCE
    return _PRECEDENCE.get(type(node), _ATOM_PRECEDENCE)


def _join_nodes(nodes: Iterable[Node], separator: str = ", ") -> str:
    return separator.join(map(typeset_node, nodes))


def _add_brackets(node: Node) -> str:
    return rf"\left({typeset_node(node)}\right)"


def _typeset_operand(node: Node, loosest: type[Node]) -> str:
    """Typeset `node`, in brackets if it binds more loosely than the class `loosest`."""
    is_looser = _get_precedence(node) < _PRECEDENCE[loosest]
    return _add_brackets(node) if is_looser else typeset_node(node)


def _typeset_body(body: Node) -> str:
    is_open_product = isinstance(body, syntax.Product) and "/" not in body.operators
    return _add_brackets(body) if is_open_product else _typeset_operand(body, syntax.IndexedSum)


def _typeset_product(product: syntax.Product) -> str:
    def typeset_factors(sign: str) -> str:
        pairs = zip(product.operators, product.operands, strict=True)
        factors = [factor for operator, factor in pairs if operator == sign]
        if len(factors) == 1:
            return typeset_node(factors[0])
        return r" \cdot ".join(_typeset_operand(factor, syntax.Product) for factor in factors)

    numerator, denominator = map(typeset_factors, "*/")
    return rf"\frac{{{numerator}}}{{{denominator}}}" if denominator else numerator


def _add_subscript(name: str, subscript: str) -> str:
    text = _typeset_name(name)
    return (
        f"{{{text}}}_{{{subscript}}}" if "_" in text or "'" in text else f"{text}_{{{subscript}}}"
    )


def _typeset_name(name: str) -> str:
    unprimed = name.rstrip("'")
    stem, _, subscript = re.sub(r"^([^\W\d_]+)(\d+)$", r"\1_\2", unprimed).partition("_")
    accent, _, rest = subscript.partition("_")
    if stem and accent in ("hat", "bar", "tilde"):
        text, subscript = rf"\{accent}{{{_typeset_word(stem)}}}", rest
    elif stem and subscript:
        text = _typeset_word(stem)
    else:
        text, subscript = _typeset_word(unprimed), ""
    return text + f"_{{{_typeset_word(subscript)}}}" * bool(subscript) + name[len(unprimed) :]


def _typeset_word(word: str) -> str:
    if word in _COMMANDS:
        return rf"\{word}"
    if word.isdigit() or (len(word) == 1 and word != "_"):
        return word
    return r"\mathit{" + re.sub(r"\W", "", word).replace("_", r"\_") + "}"
