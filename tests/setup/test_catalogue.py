import subprocess
import sys

import bodyself


def test_only_models_with_the_same_curves_share_a_family():
    families = bodyself.models().set_index("model")["family"]
    assert families["delay-hmm"] == families["psychometric"]
    assert families["bci"] == families["fixed-criterion"]
    assert families.nunique() == len(families) - 4


def test_one_model_is_described_whatever_the_spelling():
    table = bodyself.models("Delay_HMM").set_index("name")
    roles = table.loc[["delay", "detected", "lapse", "p_common", "threshold"], "role"]
    assert roles.tolist() == ["input", "response", "parameter", "fixed", "derived"]
    priors = table.loc[["lapse", "common_stay"], "prior"]
    assert priors.tolist() == ["Beta(1, 19)", "LogitNormal(0, 1.5)"]


def test_importing_and_calling_change_no_jax_setting():
    program = """
import sys, bodyself
assert "jax" not in sys.modules
import jax, pandas
before = dict(jax.config.values)
for name in bodyself.__all__:
    getattr(bodyself, name)
found = bodyself.predict("bias", pandas.DataFrame({"delay": [0, 100]}), set={"p_yes": 0.1})
print(found["detected"][0], [k for k in before if jax.config.values[k] != before[k]])
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout.strip() == "0.1 []", done.stderr
