"""The constants that change which evidence rules are learned. Losses are in log-likelihood."""

# What a condition costs
PENALTY_PER_CONDITION = 0.6  # lower gives longer models that overfit small tables
PENALTY_ROWS, PENALTY_BY_ROWS = 1000, 0.8  # growth by log rows past these: shorter on long tables
PENALTY_COLUMNS, PENALTY_BY_COLUMNS = 20, 0.5  # the same by log columns: less noise when wide
ROWS_PER_PENALISED_COLUMN = 5  # higher spares wide, short tables that growth, and admits noise
LOSS_SHARE = 0.2  # of the loss left for each condition; higher is shorter where classes overlap
LOSS_SHARE_CAP, LOSS_SHARE_CAP_GROWTH = 4, 0.0015  # higher keeps real rules off long tables
CONDITIONS_BEFORE_LOSS_SHARE = 3  # for each class; fewer mistakes unexplained signal for noise

# The weights
RIDGE = 1.5  # higher shrinks the weights of rules on few rows, and blunts exact ones
RIDGE_KNEE = 1.5  # the weight past which the ridge straightens; higher favours split rules
TRIAL_TOLERANCE = 0.05  # of a condition's cost; lower judges a trial better, and more slowly

# The search for one rule
BEAM_WIDTH = 3  # wider finds more conditions that pay only together, in proportional time
SEARCH_RIDGE = 0.5  # higher steers the search away from rules on few rows
LEAST_ODDS_RATIO = 1.1  # of a rule's class on its rows; lower fits better and reads worse
OTHER_CLASS_PENALTY = 0.05  # on a second try, per row of another class; higher gives purer rules
SUBSAMPLE_FLOOR = 0.02  # of the cost; rows of less gradient are sampled, faster and less exactly

# Rounds of adding and revising
LONG_TABLE_ROWS = 4000  # past these a third round is skipped: it gains little for its time
HOPELESS_DROP = 15  # in costs; lower gives up sooner on making up for a dropped rule

# The test for any signal
BEYOND_DOUBT = 6  # the lead over chance that lifts the limit on rules; lower admits more noise
TOY_ROWS = 24  # smaller tables count as this many rows, so that they get rules, noise or not

# Bins and columns
ROWS_PER_BIN, FEWEST_BINS, MOST_BINS = 6, 32, 128  # more bins: finer thresholds, slower search
MOST_CATEGORIES = 20_000  # rarer values count as missing, which bounds the histograms
MOST_COLUMNS = 500  # kept of a wide table; more is slower, fewer may lose joint effects

# Jitter, which favours wide margins on few rows
JITTER = 0.04  # its deviation, as a share of a column's scale; more smears sharp boundaries
JITTERED_ROWS, MOST_COPIES = 3000, 20  # more copies: steadier thresholds, slower search
UNJITTERED_MARGIN = 2.0  # what a new shape must gain on the true rows; lower undoes the jitter
UNJITTERED_COST_SHARE = 0.5  # of its cost that a rule must still earn there; higher drops more
CRISP_LEAD = 4  # times chance, per condition, to prefer a crisp list; lower prefers it on noise
CRISP_ERRORS = 0.2  # the errors that such a list may add for each condition that it saves
