"""Evaluates the Python inside a formula's term, with the meanings of `Operators`."""

import ast
import re
from collections.abc import Mapping
from typing import Any

import pandas as pd

from novikoff.regression.formulas.operators import Operators, is_text
from novikoff.regression.formulas.text import with_backticks

COMPARISONS = {
    ast.Eq: "eq",
    ast.NotEq: "ne",
    ast.Lt: "lt",
    ast.LtE: "le",
    ast.Gt: "gt",
    ast.GtE: "ge",
}
OPERANDS = {ast.BitAnd: "truth", ast.BitOr: "truth", ast.Invert: "truth"}
_QUOTED_NAME = r"""`(.+?)`|\bQ\(['"](.+?)['"]\)|'[^']*'|"[^"]*\""""


def _call(method: str, *arguments: ast.expr) -> ast.Call:
    owner = ast.Name("_operators", ast.Load())
    return ast.Call(ast.Attribute(owner, method, ast.Load()), list(arguments), [])


class _Rewriter(ast.NodeTransformer):
    """Hands each operator's operands to `Operators`."""

    def __init__(self, operators: Operators, columns: dict[str, str]) -> None:
        """`columns` gives the name of the column that an identifier stands for."""
        self.operators, self.columns = operators, columns

    def _is_column(self, node: ast.expr) -> bool:
        return isinstance(node, ast.Name) and node.id in self.columns

    def _beside(self, other: ast.expr, node: ast.expr) -> ast.expr:
        """`node`, as a time if `other` is a column of dates."""
        column = self.columns.get(other.id) if isinstance(other, ast.Name) else None
        return (
            _call("time", node, ast.Constant(column)) if column in self.operators.clocks else node
        )

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        if isinstance(node.op, ast.BitXor):
            raise self.operators.refusal(
                "^ is a power in R and exclusive or in Python; write ** or != instead"
            )
        method = OPERANDS.get(type(node.op), "number")
        left, right = self.visit(node.left), self.visit(node.right)
        return ast.BinOp(_call(method, left), node.op, _call(method, right))

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.expr:
        method = OPERANDS.get(type(node.op), "number")
        return ast.UnaryOp(node.op, _call(method, self.visit(node.operand)))

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        name = COMPARISONS.get(type(node.ops[0]))
        if name and len(node.ops) == 1:
            left, right = self.visit(node.left), self.visit(node.comparators[0])
            return _call(
                "compare", self._beside(right, left), ast.Constant(name), self._beside(left, right)
            )
        if not any(map(self._is_column, [node.left, *node.comparators])):
            return self.generic_visit(node)
        if name:
            raise self.operators.refusal("comparisons are chained; write (a < x) & (x < b)")
        raise self.operators.refusal(
            "'in' and 'is' do not go row by row; write x.isin([a, b]) or x.isna()"
        )

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        if self._is_column(node.value) and isinstance(node.slice, ast.Constant):
            raise self.operators.refusal(
                "R would count the row from 1 and Python from 0; write x.iloc[0] for the first"
            )
        return self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.func, ast.Name) and node.func.id == "i":  # a column may be called i too
            node.func.id = "_indicators"
        if not isinstance(node.func, ast.Attribute) or node.keywords:
            return node
        owner, name = node.func.value, node.func.attr
        if name in ("isin", "between", *COMPARISONS.values()):
            node.args[:2] = [self._beside(owner, argument) for argument in node.args[:2]]
        if ast.unparse(node.func) == "np.isin" and len(node.args) == 2:
            return _call("isin", *node.args)
        if name in ("isin", "eq", "ne") and len(node.args) == 1:
            return _call("method", owner, ast.Constant(name), *node.args)
        return node


def _holds_text(node: ast.AST, names: Mapping[str, Any]) -> bool:
    """Of a mapping, only the keys are what a column is matched with."""
    if isinstance(node, ast.Dict):
        return any(key and _holds_text(key, names) for key in node.keys)
    if isinstance(node, ast.Constant):
        return isinstance(node.value, str)
    if isinstance(node, ast.Name):
        return is_text(names.get(node.id))
    return any(_holds_text(child, names) for child in ast.iter_child_nodes(node))


def _wanted_as_labels(node: ast.AST, names: Mapping[str, Any]) -> list[ast.expr]:
    """Those of its operands that stand beside text, or where levels are wanted."""
    match node:
        case ast.Expression(ast.Call(ast.Name("I"), [column]) | (ast.Name() as column)):
            return [column]
        case ast.Attribute(column, "str" | "cat"):
            return [column]
        case ast.Call(ast.Attribute(column, "astype"), [ast.Name("str")]):
            return [column]
        case ast.Call(ast.Name("C" | "factor" | "i"), [column, *_]):
            constants = [n.value for n in ast.walk(node) if isinstance(n, ast.Constant)]
            names_a_code = any(type(value) in (int, float) for value in constants)
            return [column] if _holds_text(node, names) or not names_a_code else []
        case ast.Compare(left, _, [right]) | ast.BinOp(left, _, right):
            operands = [left, right]
        case ast.Call(ast.Attribute(ast.Name() as owner), arguments) if owner.id != "np":
            operands = [owner, *arguments[:1]]
        case ast.Call(_, arguments):
            operands = arguments[:2]
        case _:
            return []
    return operands if any(_holds_text(operand, names) for operand in operands) else []


def evaluate_expression(
    operators: Operators,
    columns: Mapping[str, pd.Series],
    labels: Mapping[str, pd.Series],
    context: Mapping[str, Any],
) -> Any:
    """A column that has `labels` is its codes in `columns`."""
    aliases: dict[str, str] = {}

    def as_identifier(match: re.Match[str]) -> str:
        if not (name := match[1] or match[2]):
            return match[0]
        if name not in columns:
            raise NameError(f"there is no column {name!r}")
        return aliases.setdefault(name, f"_column_{len(aliases)}")

    code = with_backticks(operators.expression, columns)
    tree = ast.parse(re.sub(_QUOTED_NAME, as_identifier, code), mode="eval")
    spelled = {**{name: name for name in columns}, **{alias: n for n, alias in aliases.items()}}
    names = {**context, **{word: columns[name] for word, name in spelled.items()}}
    for node in ast.walk(tree) if labels else ():
        for operand in _wanted_as_labels(node, names):
            if isinstance(operand, ast.Name) and spelled.get(operand.id) in labels:
                names[f"_labels_{operand.id}"] = labels[spelled[operand.id]]
                operand.id = f"_labels_{operand.id}"
    tree = ast.fix_missing_locations(_Rewriter(operators, spelled).visit(tree))
    return eval(compile(tree, "<formula>", "eval"), {**names, "_operators": operators})
