"""From the models in use to the rules by which their table is read."""

from collections.abc import Iterable, Mapping
from dataclasses import fields, replace

from bodyself.data.rules import Rule, Rules
from bodyself.data.units import factors
from bodyself.errors import InputError
from bodyself.model import Column, Model
from bodyself.observers.columns import STANDARD


def with_standard_columns(model: Model) -> Model:
    """The model, with the built-in rules for each of its standard columns that declares none."""

    def completed(name: str, own: Column) -> Column:
        usual = STANDARD.get(name)
        if not usual or own.kind != usual.kind or len({own.unit, usual.unit} - {""}) > 1:
            return own
        unset = [field.name for field in fields(Rule) if getattr(own, field.name) == field.default]
        return replace(own, **{name: getattr(usual, name) for name in unset})

    return replace(
        model,
        inputs={name: completed(name, own) for name, own in model.inputs.items()},
        responses={name: completed(name, own) for name, own in model.responses.items()},
    )


def combined(each: Iterable[Model | Rules]) -> Rules:
    """The columns of all, with the complements and stand-ins that they name."""
    each = list(each)
    inputs, responses = _merged(x.inputs for x in each), _merged(x.responses for x in each)
    for name, rule in list(responses.items()):
        if rule.complement:
            opposite = STANDARD.get(rule.complement, Rule("yes/no"))
            responses.setdefault(rule.complement, replace(opposite, complement=name))
    spare = {x.otherwise: STANDARD.get(x.otherwise, Rule()) for x in inputs.values() if x.otherwise}
    # In one order whichever model comes first, so that a table with two opposites keeps the same.
    return Rules(inputs, dict(sorted(responses.items())), spare)


def _merged(each: Iterable[Mapping[str, Rule]]) -> dict[str, Rule]:
    merged: dict[str, Rule] = {}
    for name, rule in (item for columns in each for item in columns.items()):
        first = merged.setdefault(name, rule)
        units = [factors(x.unit) for x in (first, rule)]
        empties = {str(float(x.empty)) for x in (first, rule) if x.empty is not None}
        if (all(units) and units[0] != units[1]) or len(empties) > 1:
            raise InputError(
                f"The models differ on the unit of {name}, or on what an empty cell there means. "
                "Make them agree, or use them separately."
            )
        fuller = rule if first.empty is None and rule.empty is not None else first
        synonyms = tuple(dict.fromkeys([*first.synonyms, *rule.synonyms]))
        merged[name] = replace(fuller, synonyms=synonyms, unit=first.unit or rule.unit)
    return merged
