"""`--compute`: arithmetic on columns.

Python's parser gives a formula's tree, and only what is listed here is done with it. Nothing is
run as code, and a cell is only ever a number or a word.
"""

import ast
import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from bodyself.data.cells import MISSING, distinct, doubtful_thousands, key
from bodyself.errors import InputError

LONGEST = 500  # characters
OPERATIONS: dict[Any, Callable[..., Any]] = {
    **{ast.Add: np.add, ast.Sub: np.subtract, ast.Mult: np.multiply, ast.Div: np.divide},
    **{ast.FloorDiv: np.floor_divide, ast.Mod: np.mod, ast.Pow: np.power},
    **{ast.USub: np.negative, ast.UAdd: np.positive, ast.Not: np.logical_not},
    **{ast.Lt: np.less, ast.LtE: np.less_equal, ast.Gt: np.greater, ast.GtE: np.greater_equal},
    **{ast.And: np.logical_and, ast.Or: np.logical_or},
    **{"abs": np.abs, "round": np.round, "sqrt": np.sqrt, "exp": np.exp},
    **{"log": np.log, "log10": np.log10},
}
_ALLOWED = (
    "A formula has columns (in `backticks` if the name is odd), numbers, 'words', + - * / // % **, "
    "comparisons, and, or, not, and abs, round, sqrt, exp, log, log10, previous and filled."
)


def operand(values: pd.Series, missing: list[str]) -> pd.Series:
    """A column as numbers, with NaN for nothing, and any words as they stand."""
    codes, cells = distinct(values)
    empty, doubtful = MISSING - {"none"} | set(map(key, missing)), set(doubtful_thousands(cells))
    found: list[Any] = [np.nan if key(cell) in empty else key(cell) for cell in cells]
    if values.dtype.kind == "O":
        pairs = zip(cells, found, strict=True)
        found = [cell if cell in doubtful or isinstance(x, str) else x for cell, x in pairs]
    return pd.Series(found, dtype=object).infer_objects().iloc[codes].reset_index(drop=True)


def computed(formula: str, column: Callable[[str], pd.Series], people: pd.Series) -> pd.Series:
    """A formula's value in each row, from the `operand` of each column that it names.

    `people` tells whose trial each row is, and is empty in rows that are no trials. A word that
    meets arithmetic passes through, so that it is refused by its row, and only if that row is used.
    """
    quoted = re.findall(r"`(.*?)`", formula)
    names = {f"_{at}_": name for at, name in enumerate(quoted)}
    plain = re.sub(r"`(.*?)`", lambda found: f"_{quoted.index(found[1])}_", formula)

    def value(node: ast.expr) -> pd.Series:
        match node:
            case ast.Constant(str() | int() | float() as given):
                return pd.Series(given if isinstance(given, str) else float(given), people.index)
            case ast.Name() | ast.Attribute():  # PsychoPy's names have dots.
                return column(names.get(ast.unparse(node), ast.unparse(node)))
            case ast.Call(ast.Name("previous"), [one], []):
                return value(one).groupby(people).shift()
            case ast.Call(ast.Name("filled"), [one], []):
                return value(one).ffill()
            case ast.Call(ast.Name(name), [one], []):
                return _applied(OPERATIONS[name], value(one))
            case ast.UnaryOp(sign, one):
                return _applied(OPERATIONS[type(sign)], value(one))
            case ast.Compare(left, [ast.Eq() | ast.NotEq() as sign], [right]):
                return _equal(value(left), value(right), isinstance(sign, ast.Eq))
            case (
                ast.BinOp(left, sign, right)
                | ast.Compare(left, [sign], [right])
                | ast.BoolOp(sign, [left, right])
            ):
                return _applied(OPERATIONS[type(sign)], value(left), value(right))
            case ast.BoolOp(sign, [left, *others]):
                return value(ast.BoolOp(sign, [left, ast.BoolOp(sign, others)]))
        raise SyntaxError

    if len(formula) > LONGEST:
        raise InputError(f"A formula has at most {LONGEST} characters. Compute it in steps.")
    try:
        return value(ast.parse(plain.strip(), mode="eval").body)
    except InputError:
        raise
    except (SyntaxError, KeyError, ValueError, OverflowError, RecursionError, MemoryError):
        raise InputError(f"--compute cannot work out {formula!r}. {_ALLOWED}") from None


def _applied(operation: Callable[..., Any], *operands: pd.Series) -> pd.Series:
    words = [
        x.where(x.map(lambda cell: isinstance(cell, str))) for x in operands if x.dtype != float
    ]
    numbers = [x if x.dtype == float else x.map(_number).astype(float) for x in operands]
    with np.errstate(all="ignore"):
        result = operation(*numbers).astype(float)
    # An empty operand gives an empty result. What has no value, such as log(-1), is no number.
    result = result.fillna(np.inf).where(pd.concat(numbers, axis=1).notna().all(axis=1))
    for each in words:
        result = result.astype(object).mask(each.notna(), each)
    return result


def _number(cell: Any) -> float:
    return np.nan if isinstance(cell, str) else cell


def _equal(left: pd.Series, right: pd.Series, wanted: bool) -> pd.Series:
    """As `--where` compares: 1 is 1.0, and J is j."""
    first, second = (x.map(lambda y: key(y) if isinstance(y, str) else y) for x in (left, right))
    same = first.to_numpy(object) == second.to_numpy(object)
    return pd.Series(1.0 * (same == wanted)).where(left.notna() & right.notna())
