"""Each family's fits, against statsmodels and against optimality conditions in plain NumPy."""

import warnings

import numpy as np
import pandas as pd
import pytest
import riata
import scipy.sparse as sp
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy.special import expit, softmax

ROWS, TERMS = 150, 5
LOG = sm.families.links.Log()
GLMS = {
    "gaussian": ({}, sm.families.Gaussian()),
    "binomial": ({}, sm.families.Binomial()),
    "poisson": ({}, sm.families.Poisson()),
    "gamma": ({}, sm.families.Gamma(LOG)),
    "tweedie": ({"power": 1.3}, sm.families.Tweedie(LOG, var_power=1.3)),
}
SETTINGS = {name: own for name, (own, _) in GLMS.items()} | {
    "multinomial": {},
    "huber": {"huber_threshold": 0.8},
    "cox": {"ties": "breslow"},
}


def problem(family):
    """X with many zeros, y, and the keywords that hold a value for each row."""
    rng = np.random.default_rng(3)
    X = rng.normal(size=(ROWS, TERMS)) * (rng.random((ROWS, TERMS)) < 0.6) * [1, 2, 0.5, 1, 3]
    per_row = {"sample_weight": rng.uniform(0.5, 2, ROWS), "offset": rng.normal(0, 0.3, ROWS)}
    eta = 0.2 + X @ [0.6, -0.3, 0.8, 0, 0] + per_row["offset"]
    if family == "multinomial":
        del per_row["offset"]
    if family == "cox":
        per_row |= {"event": rng.random(ROWS) < 0.7, "strata": rng.choice(["north", "south"], ROWS)}
    y = {
        "gaussian": lambda: rng.normal(eta),
        "huber": lambda: eta + rng.standard_t(2, ROWS),
        "binomial": lambda: 1.0 * (rng.logistic(eta) > 0),
        "multinomial": lambda: rng.gumbel(np.c_[eta, -eta, X[:, 3]]).argmax(axis=1),
        "poisson": lambda: rng.poisson(np.exp(eta)),
        "gamma": lambda: rng.gamma(2, np.exp(eta) / 2),
        "tweedie": lambda: rng.gamma(rng.poisson(np.exp(eta)), 1),
        "cox": lambda: np.ceil(8 * rng.exponential(np.exp(-eta))),
    }[family]()
    return X, y, per_row


def derivatives(family, y, eta, per_row):
    """Of the weighted sum of the losses, with respect to η. Both have a column for each output."""
    weights, first = per_row["sample_weight"], eta[:, 0]
    if family == "multinomial":
        return weights[:, None] * (softmax(eta, axis=1) - np.eye(3)[y])
    if family == "cox":
        at_risk = (y[:, None] <= y) & (per_row["strata"][:, None] == per_row["strata"])
        risks, events = weights * np.exp(first), weights * per_row["event"]
        return (risks * (at_risk.T @ (events / (at_risk @ risks))) - events)[:, None]
    if family in ("poisson", "gamma", "tweedie"):
        power = {"poisson": 1, "gamma": 2, "tweedie": 1.3}[family]
        return (weights * (np.exp(first) - y) * np.exp((1 - power) * first))[:, None]
    slope = {"gaussian": first - y, "huber": np.clip(first - y, -0.8, 0.8), "binomial": expit(first) - y}[family]
    return (weights * slope)[:, None]


def frame(X):
    return pd.DataFrame(X, columns=list("abcde"))


def last_fit(path):
    return np.r_[path.intercepts[-1], path.coefs.toarray()[-1]]


@pytest.mark.parametrize("family", GLMS)
def test_unpenalised_fits_match_statsmodels(family):
    X, y, per_row = problem(family)
    own, theirs = GLMS[family]
    path = riata.path(X, y, family=family, lambdas=0, **own, **per_row)
    glm = sm.GLM(y, sm.add_constant(X), theirs, offset=per_row["offset"], var_weights=per_row["sample_weight"])
    expected = glm.fit(tol=1e-13)
    assert path.converged
    assert_allclose(last_fit(path), expected.params, atol=1e-6)
    assert path.deviance[0] == pytest.approx(expected.deviance / per_row["sample_weight"].sum())


def test_multinomial_matches_statsmodels():
    X, y, _ = problem("multinomial")
    fit = last_fit(riata.path(X, y, family="multinomial", lambdas=0)).reshape(-1, 3)
    assert_allclose(fit[:, 1:] - fit[:, :1], sm.MNLogit(y, sm.add_constant(X)).fit(disp=0).params, atol=1e-6)


@pytest.mark.parametrize("ties", ["efron", "breslow"])
def test_cox_matches_statsmodels(ties):
    X, y, per_row = problem("cox")
    del per_row["sample_weight"]
    path = riata.path(X, y, family="cox", lambdas=0, ties=ties, **per_row)
    expected = sm.PHReg(y, X, per_row["event"], strata=per_row["strata"], offset=per_row["offset"], ties=ties).fit()
    assert_allclose(last_fit(path), [0, *expected.params], atol=1e-6)


@pytest.mark.parametrize("family", SETTINGS)
@pytest.mark.parametrize("store", [np.asarray, sp.csr_array], ids=["dense", "sparse"])
def test_paths_are_optimal_with_weights_offsets_factors_and_bounds(family, store):
    X, y, per_row = problem(family)
    factors, mix = np.array([1, 2, 0.5, 0, 1]), 0.7
    lower, upper = np.array([-9, -0.1, -9, -0.5, -9]), np.array([0.3, 9, 9, 0.5, 9])
    penalty = {"l1_ratio": mix, "penalty_factor": factors, "lower": lower, "upper": upper, "n_lambdas": 6}
    path = riata.path(store(X), y, family=family, tol=1e-9, **penalty, **SETTINGS[family], **per_row)
    shares = per_row["sample_weight"] / per_row["sample_weight"].sum()
    scales = np.sqrt(shares @ (X - shares @ X) ** 2)[:, None]
    assert path.converged and len(path.lambdas) == 6
    first, second = (np.abs(coefs.reshape(TERMS, -1)[factors > 0]).max() for coefs in path.coefs.toarray()[:2])
    assert first < 1e-9 < second
    for lam, intercept, coefs in zip(path.lambdas, path.intercepts, path.coefs.toarray(), strict=True):
        beta = coefs.reshape(TERMS, -1)
        eta = intercept + X @ beta + per_row.get("offset", np.zeros(ROWS))[:, None]
        slopes = derivatives(family, y, eta, per_row) / per_row["sample_weight"].sum()
        assert_allclose(slopes.sum(axis=0), 0, atol=1e-7)
        # At the optimum a proximal gradient step goes nowhere.
        moved = beta - X.T @ slopes - lam * (1 - mix) * factors[:, None] * scales**2 * beta
        shrunk = np.sign(moved) * np.maximum(np.abs(moved) - lam * mix * factors[:, None] * scales, 0)
        assert_allclose(np.clip(shrunk, lower[:, None], upper[:, None]), beta, atol=1e-6)
    assert (beta == upper[:, None]).any()


@pytest.mark.parametrize("family", SETTINGS)
def test_a_table_gives_the_fit_of_its_arrays_and_no_role_is_a_predictor(family):
    X, y, per_row = problem(family)
    per_row["sample_weight"][:4] = 0
    table = frame(X).assign(y=y, **per_row)
    keywords = {"family": family, "lambdas": 0.01, **SETTINGS[family]}
    expected = last_fit(riata.path(X, y, **keywords, **per_row))
    by_name = riata.path(table, "y", **keywords, **{role: role for role in per_row})
    series = {role: table[role] for role in per_row}
    by_values = riata.path(table.drop(columns="sample_weight"), table.y, **keywords, **series)
    for path in by_name, by_values:
        assert path.names == list("abcde")
        assert_allclose(last_fit(path), expected, atol=1e-6)


def test_exposure_is_the_offset_of_its_logarithm():
    X, y, per_row = problem("poisson")
    offset, years = per_row["offset"], per_row["sample_weight"]
    keywords = {"family": "poisson", "n_lambdas": 4, "folds": 3}
    expected = riata.cross_validate(X, y, offset=offset + np.log(years), **keywords)
    table = frame(X).assign(y=y, shift=offset, years=years)
    for fit in (
        riata.cross_validate(X, y, offset=offset, exposure=years, **keywords),
        riata.cross_validate(table, "y", offset="shift", exposure="years", **keywords),
    ):
        assert_allclose([fit.lambda_, fit.deviance, *fit.coef], [expected.lambda_, expected.deviance, *expected.coef])


@pytest.mark.parametrize(
    "measure",
    [
        lambda *data, **more: last_fit(riata.lars_path(*data, **more)),
        lambda *data, **more: last_fit(riata.path(*data, lambdas=0.1, solver="gd", **more)),
        lambda *data, **more: last_fit(riata.paths(*data, lambdas=0.1, **more)[0]),
        lambda *data, **more: riata.path(*data, n_lambdas=4, **more).criteria.aic,
        lambda *data, **more: riata.leave_one_out(*data, n_lambdas=4, **more).mse,
        lambda *data, **more: riata.cross_validate(*data, n_lambdas=4, folds=3, **more).curve.mse,
        lambda *data, **more: riata.cross_validate(*data, n_lambdas=4, criterion="bic", **more).choice.scores,
        lambda *data, **more: riata.plot_cost(*data, (0, 1), **more).to_dict()["layout"]["xaxis"]["range"],
        lambda *data, **more: riata.compare(*data, n_lambdas=4, folds=3, l1_ratio=0.5, **more).best.mse,
    ],
)
def test_every_job_of_least_squares_takes_the_offset_off_the_target(measure):
    X, y, per_row = problem("gaussian")
    assert_allclose(measure(X, y, offset=per_row["offset"]), measure(X, y - per_row["offset"]))


def test_with_a_log_target_exposure_divides_it():
    X, y, per_row = problem("gamma")
    years, keywords = per_row["sample_weight"], {"log_target": True, "lambdas": 0}
    assert_allclose(
        last_fit(riata.path(X, y, exposure=years, **keywords)), last_fit(riata.path(X, y / years, **keywords))
    )


@pytest.mark.parametrize(
    ("censored", "happened", "event"),
    [
        (0, 1, "status"),
        ("no", "yes", "status"),
        ("Alive", "Dead", "status"),
        (1, 2, "status=2"),
        (2, 1, "status=1"),
        ("a=b", "c=d", "status=c=d"),
    ],
)
def test_spellings_of_an_event(censored, happened, event):
    X, y, per_row = problem("cox")
    table = frame(X).assign(days=y, status=np.where(per_row["event"], happened, censored))
    expected = riata.path(X, y, family="cox", lambdas=0, event=per_row["event"])
    assert_allclose(last_fit(riata.path(table, "days", family="cox", lambdas=0, event=event)), last_fit(expected))


def test_the_column_that_an_event_came_from_is_no_predictor():
    X, y, per_row = problem("cox")
    table = frame(X).assign(days=y, status=1 + per_row["event"])
    with pytest.warns(riata.Notice, match="event: 'status'"):
        assert riata.path(table, "days", family="cox", lambdas=0.1, event=per_row["event"]).names == list("abcde")


def notices_of(X, y, **keywords):
    with warnings.catch_warnings(record=True) as seen:
        warnings.simplefilter("always")
        fit = riata.cross_validate(X, y, lambdas=0.05, folds=0, **keywords)
    assert [str(each.message) for each in seen] == fit.notices
    return fit, [(note.code, note.facts["family"]) for note in fit.notices]


@pytest.mark.parametrize(("family", "labels"), [("binomial", ["no", "yes"]), ("multinomial", ["ash", "elm", "oak"])])
def test_text_labels_choose_the_family_and_say_so(family, labels):
    X, codes, _ = problem(family)
    y = np.array(labels)[codes.astype(int)]
    expected, _ = notices_of(X, codes, family=family)
    for data in (X, y), (X, list(y)), (X, pd.Categorical(y)), (frame(X).assign(y=y), "y"):
        fit, notices = notices_of(*data)
        assert (fit.family, fit.classes, notices) == (family, labels, [("chosen_family", family)])
        assert_allclose(fit.coef, expected.coef, atol=1e-6)


def test_labels_get_the_folds_of_the_family_that_they_chose():
    X, codes, _ = problem("binomial")
    y, keywords = np.where(codes, "yes", "no"), {"lambdas": 0.1, "folds": 3}
    with pytest.warns(riata.Notice):
        chosen = riata.cross_validate(X, y, **keywords)
    named = riata.cross_validate(X, y, family="binomial", **keywords)
    assert [list(test) for _, test in chosen.splits] == [list(test) for _, test in named.splits]


@pytest.mark.parametrize("family", ["binomial", "poisson", "gamma", "tweedie"])
def test_numbers_stay_gaussian_with_a_word_on_a_better_family(family):
    X, y, _ = problem(family)
    fit, notices = notices_of(X, y)
    assert (fit.family, notices) == ("gaussian", [("other_family", family)])
    assert notices_of(X, y, family="gaussian")[1] == []


def test_booleans_and_numbers_in_strings_stay_gaussian():
    X, y, _ = problem("gaussian")
    assert notices_of(X, y > 0)[0].family == "gaussian"
    for same in y + 100, y.astype(str), y.astype(object):
        fit, notices = notices_of(X, same)
        assert notices == []
        assert_allclose(fit.coef, notices_of(X, y)[0].coef)


def third_is(value, others=1.0):
    return [others, others, value, *[others] * (ROWS - 3)]


COUNTS = list(range(ROWS))


@pytest.mark.parametrize("as_table", [False, True])
@pytest.mark.parametrize(
    ("y", "keywords", "words"),
    [
        (third_is(-1), {"family": "poisson"}, "is -1 in row 3 .* 0 or more"),
        (third_is(-1), {"family": "tweedie"}, "is -1 in row 3"),
        (third_is(0), {"family": "gamma"}, "is 0 in row 3 .* above 0"),
        (third_is(-2), {"family": "cox"}, "is -2 in row 3 .* time"),
        (third_is(0, 0), {"family": "poisson"}, "0 in every row"),
        (third_is("a", "a"), {}, "same in every row"),
        (third_is(1), {"family": "multinomial"}, "same in every row"),
        (COUNTS, {"family": "binomial"}, "150 different values"),
        (np.linspace(0.1, 9, ROWS), {"family": "multinomial"}, "measurements"),
        ([f"name {k}" for k in COUNTS], {}, "150 different values"),
        (["1.5", "2", "oops"] * (ROWS // 3), {}, "'oops' in row 3"),
        (third_is("b", "a"), {"log_target": True}, "no log"),
        (third_is("b", "a"), {"solver": "lars"}, "only for least squares"),
        (third_is(2), {"family": "poisson", "log_target": True}, "log_target cannot"),
        (COUNTS, {"event": third_is(0)}, "event has no effect without family=.cox"),
        (COUNTS, {"family": "poisson", "strata": third_is(0)}, "strata has no effect"),
        (third_is(0), {"family": "multinomial", "offset": COUNTS}, "offset cannot"),
        (COUNTS, {"exposure": 2}, "log link"),
        (COUNTS, {"family": "poisson", "exposure": third_is(0)}, r"(row 3|\[2\]).* above 0"),
        (COUNTS, {"family": "poisson", "offset": third_is(np.nan)}, r"row 3|offset\[2\]"),
        (COUNTS, {"family": "poisson", "offset": [1, 2]}, "offset has 2 values"),
        (COUNTS, {"family": "cox", "event": third_is(2)}, "holds '2' in row 3.*event=2"),
        (COUNTS, {"family": "cox", "event": third_is("b", "no")}, "holds 'b' in row 3"),
        (COUNTS, {"family": "cox", "event": third_is(np.nan)}, r"row 3|event\[2\]"),
        (COUNTS, {"family": "cox", "event": third_is(0, 0)}, "no row has an event"),
        (COUNTS, {"family": "cox", "strata": third_is(None, "a")}, r"row 3|strata\[2\]"),
        (COUNTS, {"family": "tweedie", "power": 2}, "power is 2; it must be above 1 and below 2"),
        (COUNTS, {"family": "poisson", "power": 1.5}, "no effect without family=.tweedie"),
        (COUNTS, {"ties": "breslow"}, "no effect without family=.cox"),
    ],
)
def test_what_does_not_suit_the_family_is_refused_with_its_cause(y, keywords, words, as_table):
    X = problem("gaussian")[0]
    with pytest.raises(ValueError, match=words), warnings.catch_warnings(action="ignore"):
        riata.path(pd.DataFrame(X) if as_table else X, y, **keywords)


def test_an_absent_row_may_hold_anything():
    X, y, _ = problem("gamma")
    found = riata.path(
        X, np.where(third_is(1, 0), -1, y), exposure=third_is(0), sample_weight=third_is(0), family="gamma", lambdas=0
    )
    expected = riata.path(np.delete(X, 2, axis=0), np.delete(y, 2), family="gamma", lambdas=0)
    assert_allclose(last_fit(found), last_fit(expected), atol=1e-6)


def test_power_is_still_that_of_the_decay_schedule():
    X, y, _ = problem("gaussian")

    def fit(**power):
        return last_fit(riata.path(X, y, **power, lambdas=0.1, solver="sgd", schedule="decay", epochs=2))

    assert_allclose(fit(power=0.5), fit(decay_power=0.5), rtol=0)
    assert not np.allclose(fit(power=0.5), fit())
