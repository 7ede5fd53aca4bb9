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
