"""`diagnose` for the other families, against statsmodels and against the same problem stated another way."""

import pickle
from copy import copy

import numpy as np
import pandas as pd
import pytest
import riata
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import expit
from sklearn import linear_model
from statsmodels.tools.numdiff import approx_fprime, approx_hess

pytestmark = pytest.mark.filterwarnings("ignore::riata.Notice")

LOG = sm.families.links.Log()
GLMS = {
    "binomial": sm.families.Binomial(),
    "poisson": sm.families.Poisson(),
    "gamma": sm.families.Gamma(LOG),
    "tweedie": sm.families.Tweedie(LOG, var_power=1.5),
}
FAMILIES = [*GLMS, "huber", "multinomial", "cox"]


def agree(found, expected, rtol=1e-6):
    assert_allclose(found, expected, rtol=rtol, atol=1e-8)


def kinds(found):
    return [finding.kind for finding in found.findings]


def draw(rng, family, eta):
    """A target that follows the family, and the keywords that go with it."""
    n, mean = len(eta), np.exp(eta)
    if family == "cox":
        time, end = rng.exponential(1 / mean), rng.exponential(3, n)
        return np.minimum(time, end), {"family": family, "event": time <= end}
    targets = {
        "binomial": lambda: (rng.random(n) < expit(eta)) * 1.0,
        "poisson": lambda: rng.poisson(mean) * 1.0,
        "gamma": lambda: rng.gamma(3, mean / 3),
        "tweedie": lambda: rng.gamma(rng.poisson(2 * np.sqrt(mean)), np.sqrt(mean) / 2),
        "huber": lambda: eta + rng.normal(size=n),
        "multinomial": lambda: (np.outer(eta, [0, 1, -0.5]) + rng.gumbel(size=(n, 3))).argmax(axis=1),
    }
    return targets[family](), {"family": family}


def problem(rng, family, n=240):
    X = rng.normal(size=(n, 3)) + 0.4 * rng.normal(size=(n, 1))
    return X * [1, 20, 0.1] + [0, 100, 1], *draw(rng, family, 0.3 + X @ [0.6, -0.4, 0])


def with_ones(X):
    return sm.add_constant(X, prepend=False)


def table(found):
    """As statsmodels orders it for `with_ones`."""
    terms = np.c_[found.coef, found.std_errors, found.t_values, found.p_values, found.lower, found.upper]
    return np.r_[terms, [found.intercept]] if found.intercept else terms


def table_of(fit):
    return np.c_[fit.params, fit.bse, fit.tvalues, fit.pvalues, fit.conf_int()]


def glm(family, X, y, **keywords):
    return sm.GLM(y, X, copy(GLMS[family]), **keywords).fit(
        tol=1e-13, tol_criterion="params", use_t=family in ("gamma", "tweedie")
    )


def cluster_sums(scores, groups):
    count = len(set(groups))
    return pd.DataFrame(scores).groupby(groups).sum().to_numpy() * np.sqrt(count / (count - 1))


def sandwich(bread, scores):
    return np.linalg.norm(scores @ bread, axis=0)


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("family", GLMS)
def test_a_weighted_glm_with_an_offset(rng, family, intercept):
    X, y, keywords = problem(rng, family)
    weights, offset = rng.integers(1, 4, len(y)) * 1.0, rng.normal(size=len(y)) / 4
    found = riata.diagnose(X, y, sample_weight=weights, offset=offset, fit_intercept=intercept, **keywords)
    expected = glm(family, with_ones(X) if intercept else X, y, var_weights=weights, offset=offset)
    agree(table(found), table_of(expected))
    likelihood = expected.llf_scaled(expected.deviance / len(y) if family == "gamma" else 1)
    agree([found.deviance, found.log_likelihood], [expected.deviance, np.nan if family == "tweedie" else likelihood])
    agree(np.c_[found.ratios, found.ratio_lower, found.ratio_upper], np.exp(table_of(expected)[:3, [0, 4, 5]]))
    agree(np.c_[found.fitted, found.deviance_residuals], np.c_[expected.mu, expected.resid_deviance])
    null = (
        glm(family, np.ones(len(y)), y, var_weights=weights, offset=offset).mu
        if intercept
        else GLMS[family].fitted(offset)
    )
    agree(found.null_deviance, GLMS[family].deviance(y, null, weights))
    ratio = (found.null_deviance - expected.deviance) / expected.scale
    p_value = stats.f.sf(ratio / 3, 3, expected.df_resid) if expected.use_t else stats.chi2.sf(ratio, 3)
    assert_allclose(found.likelihood_ratio.p_value, p_value, rtol=1e-4)


@pytest.mark.parametrize("family", GLMS)
def test_a_glms_influence_and_robust_errors(rng, family):
    X, y, keywords = problem(rng, family)
    groups = rng.integers(30, size=len(y))
    fit = glm(family, with_ones(X), y)
    influence = fit.get_influence(observed=False)
    found = riata.diagnose(X, y, **keywords)
    agree(found.leverage, influence.hat_matrix_diag)
    agree(found.standardized_residuals, influence.resid_studentized)
    agree(found.cooks_distance, influence.cooks_distance[0])
    scores, left = fit.model.score_obs(fit.params, scale=1), 1 - influence.hat_matrix_diag[:, None]
    agree(np.c_[found.dfbetas, found.intercept_dfbetas], scores / left @ fit.normalized_cov_params / fit.bse)
    for covariance, rows in {"HC0": scores, "HC3": scores / left, "cluster": cluster_sums(scores, groups)}.items():
        robust = riata.diagnose(X, y, covariance=covariance, groups=groups, **keywords)
        agree(table(robust)[:, 1], sandwich(fit.normalized_cov_params, rows))


def test_proportions_with_trials_are_the_rows_they_stand_for(rng):
    x, trials = rng.normal(size=(40, 2)), rng.integers(2, 30, 40)
    successes = rng.binomial(trials, expit(x[:, 0]))
    found = riata.diagnose(x, successes / trials, family="binomial", sample_weight=trials)
    expected = glm("binomial", with_ones(x), np.c_[successes, trials - successes])
    agree(table(found), table_of(expected))
    agree([found.aic, found.dispersion], [expected.aic, expected.pearson_chi2 / expected.df_resid])
    assert not found.findings


@pytest.mark.parametrize("family", ["poisson", "multinomial", "cox"])
def test_storage_does_not_matter(rng, store, family):
    X, y, keywords = problem(rng, family, 120)
    X[rng.random(X.shape) < 0.6] = 0
    found, expected = (riata.diagnose(each, y, covariance="HC0", **keywords) for each in (store(X), X))
    agree(found.std_errors, expected.std_errors)
    agree(found.cooks_distance, expected.cooks_distance)


def test_a_text_column_and_incomplete_rows(rng):
    X, y, _ = problem(rng, "binomial")
    frame = pd.DataFrame(
        {"x": X[:, 0], "kind": rng.choice(list("abc"), len(y), p=[0.5, 0.3, 0.2]), "y": np.where(y, "sick", "fine")}
    )
    frame.loc[:9, "x"] = np.nan
    found = riata.diagnose(frame, "y")
    expected = glm("binomial", with_ones(np.c_[X[:, 0], frame.kind == "b", frame.kind == "c"])[10:], y[10:])
    assert (found.family, found.rows_incomplete, found.standing[1]) == ("binomial", 10, "reference")
    agree(np.delete(table(found), 1, axis=0), table_of(expected))
    agree(found.text_columns["kind"].p_value, expected.wald_test(np.eye(4)[1:3], scalar=True).pvalue)


def test_huber(rng):
    X, y, _ = problem(rng, "huber")
    y += rng.standard_t(2, len(y))
    expected = sm.RLM(y, with_ones(X)).fit(conv="coefs", tol=1e-13, maxiter=200)
    keywords = {"family": "huber", "huber_threshold": 1.345 * expected.scale}
    found = riata.diagnose(X, y, **keywords)
    agree(table(found)[:, :3], table_of(expected)[:, :3])
    pulls = np.clip(expected.resid, -keywords["huber_threshold"], keywords["huber_threshold"])
    inside = with_ones(X)[pulls == expected.resid]
    robust = riata.diagnose(X, y, covariance="HC0", **keywords)
    agree(table(robust)[:, 1], sandwich(np.linalg.inv(inside.T @ inside), with_ones(X) * pulls[:, None]))


@pytest.mark.parametrize("reference", [0, 2])
def test_multinomial(rng, reference):
    X, y, keywords = problem(rng, "multinomial")
    order = [reference, *sorted({0, 1, 2} - {reference})]
    fit = sm.MNLogit(np.argsort(order)[y], with_ones(X)).fit(disp=False, tol=1e-13)
    found = riata.diagnose(X, y, reference_class=reference, **keywords)
    assert found.classes == [str(label) for label in order[1:]]
    agree(np.r_[found.coef, [found.intercept.coefficient]], fit.params)
    agree(np.r_[found.p_values, [found.intercept.p_value]], fit.pvalues)
    agree([found.aic, found.bic, found.likelihood_ratio.statistic], [fit.aic, fit.bic, fit.llr])
    agree(found.leverage.sum(), 4)

    scores, groups = fit.model.score_obs(fit.params.ravel("F")), rng.integers(30, size=len(y))
    steps = scores @ fit.cov_params() / (1 - found.leverage[:, None])
    agree(found.dfbetas, (steps.reshape(-1, 2, 4).swapaxes(1, 2) / fit.bse)[:, :3])
    clustered = riata.diagnose(X, y, reference_class=reference, groups=groups, **keywords)
    agree(clustered.std_errors, sandwich(fit.cov_params(), cluster_sums(scores, groups)).reshape(2, 4).T[:3])


def test_two_classes_are_the_binomial_fit(rng):
    X, y, _ = problem(rng, "binomial")
    X = np.c_[X, X[:, 0] + X[:, 1]]
    found, expected = (riata.diagnose(X, y, family=family, covariance="HC1") for family in ("multinomial", "binomial"))
    for name in ("std_errors", "leverage", "cooks_distance"):
        agree(getattr(found, name).ravel(), getattr(expected, name))
    agree(found.f_test, expected.f_test)


def log_partial_likelihood(eta, time, event, strata, weights, efron):
    """`eta(t)` gives every row's linear predictor at time t."""
    total = 0
    for stratum, t in set(zip(strata[event], time[event], strict=True)):
        dead, risks = event & (strata == stratum) & (time == t), weights * np.exp(eta(t))
        spent = np.arange(dead.sum()) / dead.sum() * efron
        denominators = risks[(strata == stratum) & (time >= t)].sum() - spent * risks[dead].sum()
        total += weights[dead] @ eta(t)[dead] - weights[dead].mean() * np.log(denominators).sum()
    return total


@pytest.fixture
def survival(rng):
    X, time, keywords = problem(rng, "cox", 90)
    return (X - X.mean(axis=0)) / X.std(axis=0), np.ceil(4 * time), keywords["event"], rng.integers(2, size=90)


@pytest.mark.parametrize("ties", ["efron", "breslow"])
def test_cox(survival, ties):
    X, time, event, strata = survival
    found = riata.diagnose(X, time, family="cox", event=event, strata=strata, ties=ties)
    expected = sm.PHReg(time, X, event, strata=strata, ties=ties).fit(tol=1e-13)
    agree(table(found), table_of(expected))
    agree([found.log_likelihood, found.events], [expected.llf, event.sum()])
    agree(found.likelihood_ratio.statistic, 2 * (expected.llf - expected.model.loglike(np.zeros(3))))
    agree(X.T @ found.residuals, 0)


@pytest.mark.parametrize("ties", ["efron", "breslow"])
def test_cox_robust_errors_are_the_infinitesimal_jackknife(survival, rng, ties):
    X, time, event, strata = survival
    weights = rng.uniform(0.5, 2, len(time))
    keywords = {"family": "cox", "event": event, "strata": strata, "ties": ties}
    found = riata.diagnose(X, time, sample_weight=weights, covariance="HC0", **keywords)
    agree(
        found.log_likelihood,
        log_partial_likelihood(lambda _: X @ found.coef, time, event, strata, weights, ties == "efron"),
    )

    def coefficients(change):
        return riata.path(X, time, sample_weight=weights * (1 + change), lambdas=0, tol=1e-12, **keywords).model().coef

    # Tied events share their weights under Efron's rule, so they are moved together.
    groups = np.unique(np.c_[strata, time], axis=0, return_inverse=True)[1]
    moves = [
        (coefficients(1e-4 * (groups == g)) - coefficients(-1e-4 * (groups == g))) / 2e-4
        for g in range(groups.max() + 1)
    ]
    clustered = riata.diagnose(X, time, sample_weight=weights, groups=groups, **keywords)
    agree(clustered.std_errors, np.linalg.norm(cluster_sums(moves, np.arange(len(moves))), axis=0), rtol=1e-5)


def test_proportional_hazards_is_the_score_test_of_a_drift(survival):
    X, time, event, strata = survival
    found = riata.diagnose(X, time, family="cox", event=event, strata=strata)

    def failed_before(t):
        return 1 - np.prod([1 - (event & (time == s)).sum() / (time >= s).sum() for s in set(time[time < t])])

    drift = {t: failed_before(t) for t in set(time)}

    def likelihood(both):
        return log_partial_likelihood(
            lambda t: X @ (both[:3] + drift[t] * both[3:]), time, event, strata, np.ones(90), True
        )

    at = np.r_[found.coef, 0, 0, 0]
    score, information = approx_fprime(at, likelihood, 1e-5, centered=True), -approx_hess(at, likelihood, 1e-3)
    for test, own in zip(
        [*found.hazard_tests.values(), found.proportional_hazards], [[3], [4], [5], [3, 4, 5]], strict=True
    ):
        kept = [0, 1, 2, *own]
        agree(test.statistic, score[kept] @ np.linalg.solve(information[np.ix_(kept, kept)], score[kept]), rtol=1e-4)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_saved_model_has_p_values_only_if_it_is_unpenalised(rng, family):
    X, y, keywords = problem(rng, family)
    roles = {"event": keywords["event"]} if family == "cox" else {}
    exact, lasso = (riata.path(X, y, lambdas=value, **keywords).model() for value in (0, 0.03))
    agree(riata.diagnose(X, y, model=exact, **roles).p_values, riata.diagnose(X, y, **keywords).p_values, rtol=1e-4)
    found = pickle.loads(pickle.dumps(riata.diagnose(X, y, model=lasso, **roles)))
    assert np.isnan(found.p_values).all()
    agree(found.coef, lasso.coef)
    assert np.isfinite(found.cooks_distance).all()
    if family != "multinomial":
        agree(found.parameters, np.count_nonzero(lasso.coef) + (family != "cox"))


def test_a_ridges_leverage_is_the_slope_of_a_mean_in_its_own_target(rng):
    X, y, _ = problem(rng, "poisson", 60)

    def fit(y):
        return riata.path(X, y, family="poisson", lambdas=0.8, l1_ratio=0, tol=1e-12).model()

    slope = (fit(y + 1e-5 * (np.arange(60) == 0)).predict(X) - fit(y).predict(X))[0] / 1e-5
    agree(riata.diagnose(X, y, model=fit(y)).leverage[0], slope, rtol=1e-4)


@pytest.mark.parametrize(
    ("family", "estimator", "penalty"),
    [
        ("binomial", linear_model.LogisticRegression(C=0.05, solver="newton-cholesky", tol=1e-10), 1 / (0.05 * 240)),
        ("multinomial", linear_model.LogisticRegression(C=0.05, solver="newton-cholesky", tol=1e-10), 1 / (0.05 * 240)),
        ("poisson", linear_model.PoissonRegressor(alpha=0.3, solver="newton-cholesky", tol=1e-10), 0.3),
    ],
)
def test_an_estimator_is_the_model_of_the_same_penalty(rng, family, estimator, penalty):
    X, y, _ = problem(rng, family)
    same = riata.path(X, y, family=family, lambdas=penalty, l1_ratio=0, standardize=False, tol=1e-10).model()
    found, expected = (riata.diagnose(X, y, model=each) for each in (estimator.fit(X, y), same))
    agree(found.cooks_distance, expected.cooks_distance, rtol=1e-4)


@pytest.mark.parametrize("family", FAMILIES)
def test_clean_data_rarely_raises_an_alarm(rng, family):
    alarms = []
    for _ in range(25):
        X, y, keywords = problem(rng, family, 400)
        alarms += kinds(riata.diagnose(X, y, **keywords))
    assert len(alarms) <= 2, alarms


@pytest.mark.parametrize("family", GLMS)
def test_a_bend_is_found(rng, family):
    x = rng.uniform(-2, 2, 1500)
    y, keywords = draw(rng, family, x + 0.5 * x**2 - 1)
    assert "curvature" in kinds(riata.diagnose(x[:, None], y, **keywords))
    assert "curvature" not in kinds(riata.diagnose(x[:, None], y, squares=True, **keywords))


def test_overdispersion_calls_for_robust_errors_until_they_are_used(rng):
    X = rng.normal(size=(600, 2))
    y = rng.poisson(np.exp(2 + X[:, 0] / 3) * rng.gamma(8, 1 / 8, 600))
    classical, robust = (riata.diagnose(X, y, family="poisson", covariance=kind) for kind in ("classical", "HC3"))
    assert classical.findings[0].kind == "overdispersion"
    assert "HC3" in classical.findings[0].remedy
    assert [each.severity for each in robust.findings if each.kind == "overdispersion"] == ["note"]


def test_the_tests_of_small_counts_keep_their_level(rng):
    X = rng.normal(size=(300, 1))
    fits = [riata.diagnose(X, rng.poisson(np.exp(X[:, 0] / 2 - 0.7)), family="poisson") for _ in range(100)]
    for name in ("overdispersion", "excess_zeros"):
        assert stats.kstest([getattr(each, name).p_value for each in fits], "uniform").pvalue > 0.001


def test_excess_zeros(rng):
    X = rng.normal(size=(600, 2))
    y = rng.poisson(np.exp(1 + X[:, 0] / 3)) * (rng.random(600) < 0.8)
    assert "excess_zeros" in kinds(riata.diagnose(X, y, family="poisson"))


def test_a_variance_of_the_wrong_power(rng):
    x = rng.uniform(0, 3, 1500)
    found = riata.diagnose(x[:, None], rng.gamma(3 * np.exp(x)), family="gamma")
    assert any("lower power" in finding.remedy for finding in found.findings)


def test_hazards_that_cross(rng):
    frame = pd.DataFrame({"arm": rng.choice(["new", "old"], 400), "age": rng.normal(size=400)})
    frame["time"] = rng.weibull(np.where(frame.arm == "new", 0.7, 2))
    (finding,) = [each for each in riata.diagnose(frame, "time", family="cox").findings if "hazards" in each.kind]
    assert "'arm'" in finding.problem
    assert "age" not in finding.problem.replace("average", "")
    assert not riata.diagnose(frame, "time", family="cox", strata="arm").findings


def test_more_terms_than_events_leave_no_test_of_the_hazards(rng):
    X, time = rng.normal(size=(40, 60)), rng.exponential(size=40)
    found = riata.diagnose(X, time, model=riata.path(X, time, family="cox", lambdas=1, l1_ratio=0).model())
    assert np.isnan(found.proportional_hazards.p_value)


def test_few_events_and_weights_that_count_nothing(rng):
    X = rng.normal(size=(300, 6))
    y = np.arange(300) % 10 == 0
    assert kinds(riata.diagnose(X, y, family="binomial")) == ["few_events"]
    assert "not_counts" in kinds(riata.diagnose(X, y, family="binomial", sample_weight=rng.uniform(1, 2, 300)))


@pytest.mark.parametrize("family", ["binomial", "poisson", "tweedie", "multinomial", "cox"])
def test_a_separating_term_is_named_and_the_others_keep_their_errors(rng, family):
    X, y, keywords = problem(rng, family)
    rare = np.arange(len(y)) < 12
    if family == "cox":
        keywords["event"] = keywords["event"] & ~rare
    else:
        y[rare] = 0
    found = riata.diagnose(np.c_[X, rare], y, **keywords)
    assert found.findings[0].kind == "separation"
    assert "for 'x3'." in found.findings[0].problem
    assert np.isnan([found.std_errors[3], found.p_values[3], found.ratios[3]]).all()
    rest = {name: value[~rare] if name == "event" else value for name, value in keywords.items()}
    expected = riata.diagnose(X[~rare], y[~rare], **rest)
    agree(found.std_errors[:3] / found.sigma, expected.std_errors / expected.sigma, rtol=1e-4)


@pytest.mark.parametrize("family", ["binomial", "multinomial", "cox"])
def test_complete_separation_leaves_no_standard_error(rng, family):
    X = rng.normal(size=(60, 2))
    y = np.exp(X[:, 0]) if family == "cox" else np.digitize(X[:, 0], [0] if family == "binomial" else [-0.5, 0.5])
    found = riata.diagnose(X, y, family=family)
    assert found.findings[0].kind == "separation"
    assert np.isnan(found.std_errors).all()


def test_a_term_that_the_strata_determine(survival):
    X, time, event, strata = survival
    found, expected = (
        riata.diagnose(each, time, family="cox", event=event, strata=strata) for each in (np.c_[X, strata], X)
    )
    assert found.standing[3] == "uninformed"
    agree(found.std_errors[:3], expected.std_errors)
    agree(
        [found.aic, *found.f_test[:3], *found.proportional_hazards[:3]],
        [expected.aic, *expected.f_test[:3], *expected.proportional_hazards[:3]],
    )


@pytest.mark.parametrize("family", FAMILIES)
def test_the_summary_and_the_report_suit_the_family(rng, tmp_path, family):
    X, y, keywords = problem(rng, family)
    found = riata.diagnose(X, y, **keywords)
    text = repr(found)
    assert not any(word in text for word in ("Jarque", "undefined", "R²", "Kurtosis"))
    assert ("Proportional hazards" in text, "Breusch" in text) == (family == "cox", family == "huber")
    found.report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert ("Schoenfeld" in page, "Binned residuals" in page) == (family == "cox", family in GLMS)
    riata.cross_validate(X, y, folds=3, n_lambdas=5, **keywords).report(tmp_path / "fit.html")
    assert "Most influential rows" in (tmp_path / "fit.html").read_text()


@pytest.mark.parametrize(
    ("family", "keywords", "message"),
    [
        ("cox", {"covariance": "HC3"}, "not defined for the cox"),
        ("poisson", {"white": True}, "means nothing"),
        ("poisson", {"reference_class": "1"}, "only for the multinomial"),
        ("multinomial", {"reference_class": "7"}, "only the classes '0', '1'"),
    ],
)
def test_requests_that_do_not_suit_the_family(rng, family, keywords, message):
    X, y, own = problem(rng, family, 60)
    with pytest.raises(ValueError, match=message):
        riata.diagnose(X, y, **own, **keywords)
