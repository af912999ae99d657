"""The constants that change what `NeighborhoodClassifier` learns by default."""

# Samples. Larger ones give steadier weights, and take longer.
MAX_ROWS = 30_000
MAX_COLUMNS = 1000
MAX_LEFT_OUT, MIN_LEFT_OUT = 2500, 256  # rows that are left out in turn
MAX_SEARCHED_DIFFERENCES = 6e9  # sets their number between those two
LEFT_OUT_PER_CLASS = 50  # join them, or a rare class would have no say
SHORTLIST = 48  # a left-out row's nearest rows, which stand in for all

# The columns' weights.
MIN_COUNT = 5  # rows that a category or a missing indicator needs; lower fits single rows
MERIT_FLOOR = 0.3  # of the mean merit, added to each; lower hides columns that help only together
FIRST_FADE = 4.0  # the last of a shortlist starts with e⁻⁴ of the first's vote; lower is smoother
MIN_SPREAD = 0.01  # of the mean distance; stands in for a shortlist's spread among duplicates
SHARE_FLOOR = 0.02  # bounds a mislabelled row's loss; higher also ignores hard rows
# Ridge penalties on the log-weights. Higher stays nearer to what each column says alone.
COLUMN_PENALTY = 4.0
COMMON_PENALTY = 5.0  # on moves that all weights make together
LASSO = 0.04  # per root of the left-out rows; higher mutes noise, and weak columns too
LASSO_KNEE = 0.7  # the weight past which it levels off; higher holds strong columns back
# More rounds and steps, or lower tolerances, fit the training rows closer and take longer.
MAX_ROUNDS, STEPS_PER_ROUND, WEIGHT_TOLERANCE = 4, 10, 3e-4
SETTLED_SHARE = 0.25  # of the distance; a round that moves less is the last

# Directions. More terms and directions catch more contrasts, and overfit few rows.
MAX_TERMS, ROWS_PER_TERM, MAX_CATEGORIES = 128, 2, 16
MAX_DISCRIMINANTS, MAX_AXES = 12, 12
RIDGE = 2.0  # higher turns the discriminants towards the plain differences of class means
# The ridge bears harder on a term of small unit: a category, or a column of little importance.
CATEGORY_UNIT, IMPORTANCE_POWER = 0.5, 0.25
# A direction's first weight, in units of the column at a quantile of importance. Higher favours
# directions over columns.
DISCRIMINANT_PRIOR, AXIS_PRIOR, PRIOR_QUANTILE = 1.5, 0.5, 0.8

# The vote. Its sharpness starts from `FIRST_FADE`. A higher precision holds the logarithm of a
# parameter nearer to its start, which suits few rows.
SHARPNESS_PRECISION, TEMPERATURE_PRECISION, FLOOR_PRECISION, BIAS_PRECISION = 10, 30, 0.5, 4
VOTE_STEPS, VOTE_TOLERANCE = 20, 1e-4
MIN_VOTE_SPREAD = 1e-3  # as `MIN_SPREAD`
# A neighbourhood ends where votes have faded, or sooner where this share of the rows have a whole
# shortlist. Higher values take in more rows, which slows `predict`.
FADED, FULL_SHORTLISTS = 6.0, 0.7
TRIED_SIZES = (1, 2, 3, 5, 8, 12, 18, 27)  # the typical neighbourhoods among which w is chosen
