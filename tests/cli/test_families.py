"""The command fits each family from a file as statsmodels does, and names what it refuses."""

import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

LOG = sm.families.links.Log()
ROLES = ("claims", "cost", "size", "sold", "colour", "days", "status", "clinic", "years", "shift", "w")


@pytest.fixture
def rows(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"a": rng.normal(size=200), "b": rng.normal(size=200), "w": rng.uniform(1, 2, 200)})
    eta = 0.5 * table.a - 0.3 * table.b
    table = table.assign(years=rng.uniform(0.5, 2, 200), shift=rng.normal(0, 0.2, 200))
    table["claims"] = rng.poisson(table.years * np.exp(eta))
    table = table.assign(cost=rng.gamma(table.claims, 3), size=rng.gamma(3, np.exp(eta)))
    table["sold"] = np.where(rng.logistic(eta) > 0, "yes", "no")
    table["colour"] = np.array(["blue", "green", "red"])[rng.gumbel(np.c_[eta, -eta, 0 * eta]).argmax(axis=1)]
    table["days"] = np.ceil(10 * rng.exponential(np.exp(-eta)))
    table = table.assign(status=rng.choice([1, 2, 2], 200), clinic=rng.choice(["north", "south"], 200))
    table.to_csv(tmp_path / "t.csv", index=False)
    return table


def fit(riata, target, *flags, status=0):
    """Of the target on a and b."""
    others = ",".join(name for name in ROLES if name != target)
    return riata("fit", "t.csv", "--target", target, "--drop", others, "--lambda", 0, *flags, "--json", status=status)


def coefficients(done):
    found = {each["term"]: each["coefficient"] for each in json.loads(done.stdout)["coefficients"]}
    return [found.pop("a"), found.pop("b"), *found]


@pytest.mark.parametrize(
    ("target", "flags", "family"),
    [
        ("claims", ("--family", "poisson"), sm.families.Poisson()),
        ("size", ("--family", "gamma"), sm.families.Gamma(LOG)),
        ("cost", ("--power", 1.2, "--family", "tweedie"), sm.families.Tweedie(LOG, var_power=1.2)),
    ],
)
def test_counts_and_costs_with_weights_an_offset_and_exposure(riata, rows, target, flags, family):
    done = fit(riata, target, *flags, "--weights", "w", "--offset", "shift", "--exposure", "years")
    given = {"offset": rows["shift"], "exposure": rows.years, "var_weights": rows.w}
    expected = sm.GLM(rows[target], sm.add_constant(rows[["a", "b"]]), family, **given).fit(tol=1e-13)
    assert coefficients(done) == pytest.approx(list(expected.params[1:]), abs=1e-6)


@pytest.mark.parametrize("ties", ["efron", "breslow"])
def test_cox_with_strata_and_a_marked_event(riata, rows, ties):
    done = fit(riata, "days", "--family", "cox", "--event", "status=2", "--strata", "clinic", "--ties", ties)
    expected = sm.PHReg(rows.days, rows[["a", "b"]], rows.status == 2, strata=rows.clinic, ties=ties).fit()
    assert coefficients(done) == pytest.approx(list(expected.params), abs=1e-6)


def test_hubers_clipped_residuals_are_orthogonal_to_the_terms(riata, rows):
    done = fit(riata, "size", "--family", "huber", "--huber-threshold", 1, "--offset", "shift")
    X = sm.add_constant(rows[["a", "b"]])
    residuals = rows["size"] - rows["shift"] - X @ [json.loads(done.stdout)["intercept"], *coefficients(done)]
    assert list(X.T @ residuals.clip(-1, 1) / len(X)) == pytest.approx([0, 0, 0], abs=1e-6)


@pytest.mark.parametrize(
    ("target", "family", "code", "words"),
    [
        ("sold", "binomial", "chosen_family", "chance of 'yes'"),
        ("colour", "multinomial", "chosen_family", "3 labels"),
        ("claims", "gaussian", "other_family", "--family poisson"),
    ],
)
def test_the_default_family_follows_the_target_and_says_so(riata, rows, target, family, code, words):
    done = fit(riata, target)
    found = json.loads(done.stdout)
    assert (found["family"], [notice["code"] for notice in found["notices"]]) == (family, [code])
    assert done.stderr.count(words) == 1
    assert fit(riata, target, "--family", family).stderr == ""


@pytest.mark.parametrize(
    ("target", "flags", "status", "words"),
    [
        ("cost", ("--family", "gamma"), 1, "with --family gamma it must be above 0"),
        ("sold", ("--family", "poisson"), 1, "needs --family to be binomial or multinomial"),
        ("colour", ("--family", "binomial"), 1, "3 different values"),
        ("claims", ("--exposure", "years"), 1, "needs a log link"),
        ("claims", ("--family", "poisson", "--exposure", "shift"), 1, "an exposure must be above 0"),
        ("claims", ("--family", "poisson", "--offset", "claims"), 1, "cannot be the offset too"),
        ("claims", ("--family", "poisson", "--offset", "shaft"), 1, "the nearest name is 'shift'"),
        ("days", ("--family", "cox", "--event", "status"), 1, "--event 'status=2'"),
        ("days", ("--family", "cox", "--event", "status=3"), 1, "no row has an event"),
        ("days", ("--event", "status=2"), 2, "--event has no effect without --family cox"),
        ("cost", ("--power", 1.5), 2, "--power has no effect without --family tweedie"),
        ("cost", ("--power", 2, "--family", "tweedie"), 2, "above 1 and below 2"),
        ("size", ("--family", "huber", "--huber-k", 2, "--huber-threshold", 1), 2, "--huber-k has no effect"),
    ],
)
def test_refusals_name_the_cause(riata, rows, target, flags, status, words):
    assert words in fit(riata, target, *flags, status=status).stderr
