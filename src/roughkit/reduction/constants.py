"""The constants that change what `NeighborhoodReducer` returns under its default criterion."""

# The subsample. More rows show smaller effects, at a cost that grows with their square.
ROWS_PER_SAMPLED_ROW = 16
MIN_SAMPLED_ROWS = 2048
MAX_SAMPLED_ROWS = 8192
MIN_ROWS_PER_CLASS = 20  # fewer are not each other's neighbours; more crowd out the common classes

# The loss.
SMOOTHING = 0.3  # the prior's vote, beside the nearest row's 1; lower trusts a lone neighbour
CATEGORY_DISTANCE = 1.2  # in standard deviations; higher weighs categories above numbers
FEW_CATEGORIES = 16  # more lie further apart, or the few rows that match would be outvoted
MIN_DEVIATION = 0.3  # that of evenly spread values; lower stretches nearly constant columns
# Votes fade at a sharpness of 2 to a level. A wider range costs time.
FIRST_LEVEL, MIN_LEVEL, MAX_LEVEL = 0, -2, 7
SHARP_LEVEL = 4  # at which a column is scored again, to show classes that alternate along it
SHARP_ADVANTAGE = 2  # how many times more it must gain there; lower lets noise in

# When a column is worth keeping.
MIN_GAIN = 0.002  # as a share of the loss plus its floor; lower keeps more columns
LOSS_FLOOR = 0.1  # as a share of the loss on no columns; lower chases the last few rows
PATIENCE = 1  # columns tried past one that gains nothing; each costs a step of the search
# A column's penalty, in nats, falls from the first figure to the second as its evidence alone
# grows. Higher keeps noise out of small tables; lower keeps columns that help only in company.
NO_EVIDENCE_PENALTY, FULL_EVIDENCE_PENALTY = 6.0, -1.5
CONVINCING_NATS = 3  # the evidence over which that fall is 63% complete
COPY_CORRELATION = 0.85  # with a chosen column, from which one is left out; lower loses real ones

# Columns that help only together.
MIN_GROUP_GAIN = 0.05  # as a share of the loss; lower admits groups that fit by chance
MAX_GROUP_SIZE = 5  # each size up to this costs a pass over the rows

# Wide tables, where some column fits any labels by chance. Higher limits admit more of those;
# lower ones miss columns that show little alone.
MIN_SCREENED, SCREENED_PER_ROW = 200, 2  # a table with more columns than both is wide
MIN_WIDE_CANDIDATES, ROWS_PER_WIDE_CANDIDATE = 30, 2  # of which so many compete in one step
MIN_LOG_ODDS = 1  # of a signal over none; higher warns of more tables that hold a weak one

# Estimates and successive halving. More rows or survivors miss the best column less often, and
# take longer.
ESTIMATE_ROWS = 400
MIN_ROWS_SAVED = 1.5  # an estimate takes every row unless they are this many times its sample
HALVING_ROWS, HALVING_ROW_FACTOR = 128, 4  # the first round's rows, and their growth
HALVING_FACTOR = 5  # one candidate in so many survives a round
SURVIVORS = 2  # are scored on every row
PAIRS_WORTH_HALVING = 2e6

# Stand-ins. Lower thresholds name more, and worse, ones.
STAND_IN_CORRELATION = 0.6
STAND_IN_GAIN = 0.8  # as a share of the kept column's gain
MAX_STAND_INS = 50
MIN_PAIRS, MAX_PAIRS = 500, 4000  # of rows, for a correlation; more are steadier and slower
