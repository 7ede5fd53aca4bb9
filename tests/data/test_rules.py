"""The reader applies the rules of the models in use, and no others."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpyro.distributions import BernoulliProbs
from toys import COIN

import bodyself
from bodyself import Column, InputError
from bodyself.data.reader import interpret
from bodyself.data.rules import Rules
from bodyself.data.sources import load
from bodyself.observers import BUILT_IN, TYPICAL
from bodyself.setup.naming import build, declared
from bodyself.setup.prepare import prepare

TRIALS = pd.DataFrame(
    {"Subject": list("aabb"), "SOA (s)": [0, 0.1, 0.2, 0.4], "detected": [0, 0, 1, 1]}
)


def model_of(responses=COIN.responses, **inputs):
    def predict(values, design):
        return dict.fromkeys(responses, BernoulliProbs(values["rate"]))

    return replace(COIN, inputs=inputs, responses=responses, predict=predict)


@pytest.mark.parametrize("drift", [[1.5, None, 2, None], ["slow", None, "fast", None]])
def test_an_unrelated_drift_column_drops_no_trials(drift):
    table = pd.DataFrame({"felt": [1, 0, 0, 1], "drift": drift})
    setup = prepare(table, [model_of({"felt": Column("yes/no")})], {})
    assert setup.answers("felt").tolist() == [1, 0, 0, 1]
    assert setup.reading["left_out"] == {}


@pytest.mark.parametrize("as_builder", [False, True])
@pytest.mark.parametrize("lags", [[0.5, 1.5], [1, 2]])
def test_an_input_called_lag_keeps_its_name_and_values(lags, as_builder):
    model = model_of(lag=Column())

    def builder(table):
        return replace(model, settings={"longest": table["lag"].max()})

    table = pd.DataFrame({"lag": lags, "detected": [0, 1]})
    setup = prepare(table, [builder if as_builder else model], {})
    assert setup.design["lag"].tolist() == lags
    assert "delay" not in setup.table
    assert setup.models[0].settings == ({"longest": lags[1]} if as_builder else {})


@pytest.mark.parametrize("answer", ["detected", "same"])
@pytest.mark.parametrize(
    "through",
    [
        lambda table: table.merge(pd.DataFrame({"participant": ["a", "b"], "age": [20, 30]})),
        lambda table: pd.read_csv(io.StringIO(table.to_csv(index=False))),
    ],
    ids=["merge", "to_csv"],
)
def test_a_table_keeps_its_models_and_stimulus_through_pandas(through, answer):
    trials = TRIALS.rename(columns={"detected": answer})
    table = through(bodyself.read(trials))
    setup = prepare(table.assign(delay=table["delay"] + 7), None, {})
    assert [x.name for x in setup.models] == [x.name for x in prepare(trials, None, {}).models]
    assert setup.design["stimulus"].tolist() == [7, 107, 207, 407]


def test_columns_named_like_delays_are_left_alone_beside_a_stimulus():
    frame = pd.DataFrame({"stimulus": [1, 2], "soa": [0.1, 0.2], "lag": "x", "detected": [0.0, 1]})
    for given in frame, frame.drop(columns="lag"):
        table = bodyself.read(given, column={"stimulus": "stimulus"})
        assert table[list(given)].to_dict("list") == given.to_dict("list")


def test_the_words_of_a_choice_stay_and_only_empty_rows_go():
    rules = Rules({}, {"moved": Column("choice", levels=("left", "none", "right"))})
    frame = pd.DataFrame({"Moved": ["Left", "none", None, "n/a", "up"], "block": 1})
    table, reading = interpret(load(frame, rules, {}), rules)
    assert table["moved"].tolist() == ["Left", "none", "up"]
    assert reading.left_out == {"no answer": 2}


def test_no_column_is_a_copy_of_another():
    table = bodyself.read(TRIALS.assign(stimulus=TRIALS["SOA (s)"], same=[1, 1, 0, 0]))
    assert list(table) == ["participant", "delay", "same", "trials"]


@pytest.mark.parametrize("as_builder", [False, True])
def test_a_users_standard_columns_are_read_as_the_built_in_ones(as_builder):
    model = model_of({"same": Column("yes/no")}, delay=Column(unit="ms"))

    def builder(table):
        return replace(model, settings={x: table[x].sum() for x in ("stimulus", "same")})

    setup = prepare(TRIALS, [builder if as_builder else model], {})
    assert setup.design["delay"].tolist() == [0, 100, 200, 400]
    assert setup.answers("same").tolist() == [1, 1, 0, 0]
    assert setup.models[0].settings == ({"stimulus": 700, "same": 2} if as_builder else {})
    assert setup.column("soa (s)") == setup.column("stimulus") == "delay"


def test_a_model_declares_synonyms_units_and_complements():
    model = model_of(
        {"left": Column("yes/no", complement="right")}, reach=Column(unit="cm", synonyms=("span",))
    )
    table = pd.DataFrame({"Span (mm)": [15, 30, 45], "Right": ["r", "l", None]})
    setup = prepare(table, [model], {"yes": "r"})
    assert setup.design["reach"].tolist() == [1.5, 3]
    assert setup.answers("left").tolist() == [0, 1]
    assert list(bodyself.read(table, models=model, yes="r"))[1:3] == ["reach", "right"]


def test_only_the_response_that_holds_the_users_codes_is_read_by_them():
    model = model_of({"detected": Column("yes/no"), "felt": Column("yes/no")})
    setup = prepare(pd.DataFrame({"detected": ["j", "f"], "felt": [0, 1]}), [model], {"yes": "j"})
    assert [setup.answers(x).tolist() for x in model.responses] == [[1, 0], [0, 1]]


@pytest.mark.parametrize("empty", [0, np.nan, None])
def test_an_input_may_be_empty_where_the_model_says_so(empty):
    table, model = TRIALS.assign(Cue=[1, None, 2, 3]), model_of(cue=Column(empty=empty))
    if empty is None:
        with pytest.raises(InputError, match="row 1: column 'Cue' is empty"):
            prepare(table, [model], {})
    else:
        np.testing.assert_array_equal(prepare(table, [model], {}).design["cue"], [1, empty, 2, 3])


def test_models_that_differ_on_a_unit_are_refused():
    with pytest.raises(InputError, match="differ on the unit of delay"):
        prepare(TRIALS, ["delay-hmm", model_of(delay=Column(unit="s"))], {})


@pytest.mark.parametrize("own", [{}, {"stimulus": [1, 2, 3, 4]}, {"stimulus": "<p>"}])
@pytest.mark.parametrize("model", ["bias", "delay-hmm"])
def test_the_stimulus_is_the_same_whichever_model_reads_the_table(model, own):
    options = {"column": {"stimulus": "stimulus"}} if isinstance(own.get("stimulus"), list) else {}
    setups = (prepare(TRIALS.assign(**own), [x], options) for x in (model, "psychometric"))
    np.testing.assert_array_equal(*(setup.stimulus for setup in setups))


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_built_in_model_reads_what_it_declares(name):
    model, rules = build(name, TYPICAL), declared(name)
    assert model.inputs.keys() == rules.inputs.keys()
    assert model.responses.keys() <= rules.responses.keys()
