"""The papers that the built-in models come from."""

CHANCEL = "Chancel, Ehrsson & Ma (2022). eLife 11:e77221."
ECKERT = (
    "Eckert, Fuehrer, Schmitter, Straube, Fiehler & Endres (2025). Modelling sensory attenuation "
    "as Bayesian causal inference across two datasets. PLoS ONE 20(1): e0317924."
)
NOVICKY = (
    "Novický, Anil Meera, Zeldenrust & Lanillos (n.d.). Precision not prediction: Body-ownership "
    "illusion as a consequence of online precision adaptation under Bayesian inference."
)
KORDING = (
    "Körding, Beierholm, Ma, Quartz, Tenenbaum & Shams (2007). Causal inference in multisensory "
    "perception. PLoS ONE 2(9): e943."
)
LIDDELL = (
    "Liddell & Kruschke (2018). Analyzing ordinal data with metric models: What could possibly go "
    "wrong? Journal of Experimental Social Psychology 79: 328-348."
)
MANISCALCO = (
    "Maniscalco & Lau (2012). A signal detection theoretic approach for estimating metacognitive "
    "sensitivity from confidence ratings. Consciousness and Cognition 21(1): 422-430."
)
