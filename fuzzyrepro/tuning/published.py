"""The numbers that the first paper prints, to set beside ours.

Source: H. Nobahari and S. H. Pourtakdoust, "Optimization of fuzzy rule bases using continuous
ant colony system", Tables 1-3. Misprints are kept.
"""

from fuzzyrepro.models.takagi_sugeno import TakagiSugeno

# Table 1, a typical solution: a, b and w of each rule.
TABLE_1 = (
    (8.6764e-1, 1.9741e-1, 9.4789e-1),
    (2.2114e-1, 5.5777e-1, 9.7425e-1),
    (1.1545e-1, 7.6909e-1, 9.9999e-1),
    (4.4422e-1, 1.1154e-1, 6.5026e-1),
    (8.5869e-1, 6.8881e-2, 1.0000),
    (9.7924e-1, 2.3847e-1, 8.5670e-2),
    (7.7044e-1, 1.5910e-1, 1.9014e-1),
    (1.0698e-1, 2.5976e-1, 8.2945e-1),
    (1.1711e-1, 7.8577e-1, 7.7188e-3),
    (3.3332e-1, 9.7053e-2, 1.4092e-2),
    (6.7999e-1, 3.3998e-1, 2.6516e-2),
    (3.3141e-1, 2.6843e-1, 1.6909e-1),
    (1.3771e-1, 2.8344e-1, 9.9999e-1),
    (6.1318e-2, 8.3735e-1, 1.8681e-1),
    (9.2448e-1, 1.2144e-1, 1.0708e-2),
    (1.8369e-3, 3.2331e-1, 1.0901e-1),
    (1.4764e-1, 5.0060e-1, 1.4603e-2),
    (2.5121e-1, 4.9751e-1, 9.1718e-1),
    (3.2334e-1, 3.3079e-1, 7.6551e-2),
    (8.1307e-2, 7.7487e-2, 5.4206e-1),
)
TABLE_1_ERROR = "0.0098"  # its E as printed in section 4
DECIMALS = 4  # of every E in the text and in Tables 2 and 3
MAX_EVALS = 200_000
SGA_SETTINGS = {"population": 500, "bits": 8, "mutation": 0.005, "crossover": 0.6}

# Means of 10 runs, each with its standard deviation. "best" is E_best, "evals" is Eval(E_best)
# and "tenth" is Eval(E_ave/10).
RUNS = 10
TABLE_2 = {
    5: {"best": (0.6032, 0.0678), "evals": (36980, 5938), "tenth": (3184, 2023)},
    10: {"best": (0.0098, 0.0053), "evals": (126740, 16151), "tenth": (1042, 141)},
    20: {"best": (0.0244, 0.0082), "evals": (173851, 9048), "tenth": (4738, 1318)},
    50: {"best": (0.1573, 0.0271), "evals": (155130, 12431), "tenth": (41708, 18758)},
}
TABLE_3 = {
    "CACS": {"best": (0.0098, 0.0053), "evals": (126740, 5938), "tenth": (1042, 2023)},
    "SGA": {"best": (0.0067, 0.0013), "evals": (183000, 11683), "tenth": (21000, 1871)},
}


def table_1_model() -> TakagiSugeno:
    """Return the rule base of Table 1."""
    centers, widths, outputs = zip(*TABLE_1, strict=True)
    return TakagiSugeno(centers, widths, outputs)
