"""Tcl's `expr`, for the arithmetic and tests that project scripts use."""

import ast
import math
import operator
import re
from collections.abc import Callable
from typing import Any

MAX_LENGTH = 1000

_Value = int | float | str
_TRUTH = {"true": 1, "yes": 1, "on": 1, "false": 0, "no": 0, "off": 0}
_SPELLING = {"&&": " and ", "||": " or ", "!": " not ", "eq": "==", "ne": "!="}
_TOKEN = re.compile(r'"([^"]*)"|\{([^{}]*)\}|!=|&&|\|\||!|\b(?:eq|ne)\b')
_FUNCTIONS: dict[str, Callable[..., _Value]] = {
    "abs": abs,
    "ceil": lambda x: float(math.ceil(x)),
    "double": float,
    "floor": lambda x: float(math.floor(x)),
    "int": int,
    "max": max,
    "min": min,
    "round": lambda x: int(x + math.copysign(0.5, x)),
}
_OPERATORS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: lambda x, y: x // y if isinstance(x, int) and isinstance(y, int) else x / y,
    ast.Mod: operator.mod,
    ast.USub: operator.neg,
    ast.Not: operator.not_,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}


def evaluate(text: str, operands: dict[str, str | None]) -> _Value | None:
    """The value of `text`, whose names stand for `operands`; None where it cannot be known."""

    def respell(match: re.Match[str]) -> str:
        literal = match[1] if match[1] is not None else match[2]
        if literal is None:
            return _SPELLING.get(match[0], match[0])
        parts = [operands.get(part, part) for part in re.split(r"(__\d+__)", literal)]
        known = [part for part in parts if part is not None]
        return repr("".join(known)) if known == parts else "unknown"

    def value(node: ast.AST) -> _Value:
        match node:
            case ast.Constant(int() | float() as number):
                return number
            case ast.Constant(str() as string):
                return _typed(string)
            case ast.Name(name) if (operand := operands.get(name, name)) is not None:
                return _typed(operand) if name in operands else _TRUTH[name]
            case ast.BoolOp(ast.And(), values):
                return all(map(value, values))
            case ast.BoolOp(ast.Or(), values):
                return any(map(value, values))
            case ast.UnaryOp(op, only):
                return _apply(op, _number(value(only)))
            case ast.BinOp(left, op, right):
                return _apply(op, _number(value(left)), _number(value(right)))
            case ast.Compare(left, [op], [right]):
                return _apply(op, value(left), value(right))
            case ast.Call(ast.Name(name), arguments):
                return _FUNCTIONS[name](*(_number(value(each)) for each in arguments))
        raise ValueError(node)

    if len(text) > MAX_LENGTH:
        return None
    try:
        source = " ".join(_TOKEN.sub(respell, text).split("\n")).strip()
        result = value(ast.parse(source, mode="eval").body)
    except (SyntaxError, ValueError, TypeError, KeyError, ArithmeticError, RecursionError):
        return None
    return int(result) if isinstance(result, bool) else result


def _apply(op: ast.AST, *values: _Value) -> _Value:
    result: _Value = _OPERATORS[type(op)](*values)
    if abs(_number(result)) > 1e18:
        raise OverflowError
    return result


def _number(value: _Value) -> int | float:
    if isinstance(value, str):
        raise TypeError(value)
    return value


def _typed(text: str) -> _Value:
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            continue
    return _TRUTH.get(text.lower(), text)
