import ctypes
import json
from concurrent.futures import ThreadPoolExecutor

import bridgestan
import numpy as np
import pytest
from drivers import assert_mean, example
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats

import ppl

CRATE = """
fn rust_fragile(x: f64) -> (f64, [f64; 1]) {
    assert!(x.abs() < 1e6, "too large for me");
    (x, [1.0])
}

ppl::library! {
    pub mod parts {
        pub submodel Spread(scale: f64) -> f64 {
            tau ~ HalfNormal(scale);
            tau
        }
    }
}

ppl::model! {
    use crate::parts;
    extern fn fragile(x: f64) -> f64 = rust_fragile;

    model Awkward<const N: usize, const J: usize, const K: usize>(
        group: [Idx<J>; N], centre: [[f64; K]; J],
        #[observed] x: [Option<f64>; N], #[observed] y: [f64; N],
    ) {
        b: [[f64; K]; J] ~ Normal(centre, 1.0);
        doubled = 2.0 * b;
        noise ~ parts::Spread(1.0);
        shares: [f64; K] ~ Dirichlet([2.0; K]);
        kind ~ Categorical(shares);
        picked = shares[kind];
        x ~ Normal(0.0, 1.0);
        for n in 0..N {
            y[n] ~ Normal(b[group[n]][kind] + fragile(x[n]), noise);
        }
    }
}

ppl::export!(Awkward);
"""
DATA = {
    "group": [2, 1, 1],
    "centre": [[1, 2, 3], [-1, -2, -3]],
    "x": [0.5, np.nan, -1],
    "y": [-1.0, 2.0, 0.5],
}
VALUES = {
    "b": [[1, 2, 2.5], [-1.5, -2, -1]],
    "noise_tau": 0.7,
    "shares": [0.2, 0.3, 0.5],
    "x_missing": [0.4],
}
FLAT = np.array([1, -1.5, 2, -2, 2.5, -1, 0.7, 0.2, 0.3, 0.5, 0.4])
B = ["1.1", "2.1", "1.2", "2.2", "1.3", "2.3"]

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(scope="module")
def library():
    # The attribute switches off the partial export that the package appends.
    return ppl.compile(CRATE + "#[cfg(false)]\n")._program.library("fitting").path


@pytest.fixture(scope="module")
def stan(library):
    return bridgestan.StanModel(library, DATA, warn=False)


@pytest.fixture
def position(stan):
    return stan.param_unconstrain(FLAT)


def terms(flat):
    """The log density of the constrained parameters, together with each kind."""
    b, tau, shares, x = (
        flat[:6].reshape((2, 3), order="F"),
        flat[6],
        flat[7:10],
        np.array([0.5, flat[10], -1]),
    )
    prior = (
        stats.norm.logpdf(b, DATA["centre"]).sum()
        + stats.halfnorm.logpdf(tau)
        + stats.norm.logpdf(x).sum()
    )
    likelihood = stats.norm.logpdf(DATA["y"], b[[1, 0, 0]].T + x, tau).sum(axis=1)
    return prior + stats.dirichlet.logpdf(shares, [2, 2, 2]) + np.log(shares) + likelihood


def differences(function, position):
    return np.array(
        [
            (function(position + step) - function(position - step)) / 2e-5
            for step in 1e-5 * np.eye(10)
        ]
    )


def test_the_manual_runs(library, stan):
    names = {"library": library, "data": DATA, "np": np}
    with pytest.warns(UserWarning, match="already been loaded"):
        exec(example("BridgeStan"), names)
    assert names["logp"] == stan.log_density(np.zeros(10))


def test_names_are_stans(stan):
    parameters = [
        *(f"b.{at}" for at in B),
        "noise_tau",
        "shares.1",
        "shares.2",
        "shares.3",
        "x_missing.1",
    ]
    transformed = [*(f"doubled.{at}" for at in B), "noise", "x.1", "x.2", "x.3"]
    for tp, gq in np.ndindex(2, 2):
        names = parameters + tp * transformed + gq * ["kind", "picked"]
        assert stan.param_names(include_tp=tp, include_gq=gq) == names
        assert stan.param_num(include_tp=tp, include_gq=gq) == len(names)
    assert stan.param_unc_names() == [name for name in parameters if name != "shares.3"]
    assert (stan.name(), stan.param_unc_num()) == ("Awkward", 10)
    assert "ppl" in stan.model_info()


def test_values_go_there_and_back_in_column_major_order(stan, position):
    assert_allclose(position[[0, 1, 2, 3, 4, 5, 6, 9]], [*FLAT[:6], np.log(0.7), 0.4])
    assert_array_equal(stan.param_unconstrain_json(VALUES | {"ignored": 1}), position)
    assert_allclose(
        stan.param_constrain(position, include_tp=True),
        [*FLAT, *2 * FLAT[:6], 0.7, 0.5, 0.4, -1],
    )


@pytest.mark.parametrize("propto", [False, True])
def test_the_density_has_its_jacobian_only_if_asked(stan, position, propto):
    plain = special.logsumexp(terms(FLAT))
    # The last share follows from the others.
    volume = np.linalg.slogdet(
        differences(lambda q: np.delete(stan.param_constrain(q), 9), position)
    )[1]
    assert stan.log_density(position, propto=propto, jacobian=False) == pytest.approx(
        plain, rel=1e-12
    )
    assert stan.log_density(position, propto=propto, jacobian=True) == pytest.approx(
        plain + volume, rel=1e-8
    )


@pytest.mark.parametrize("jacobian", [False, True])
def test_derivatives_agree_with_differences(stan, position, jacobian):
    value, gradient, hessian = stan.log_density_hessian(position, jacobian=jacobian)
    assert value == stan.log_density(position, jacobian=jacobian)
    assert_allclose(
        gradient,
        differences(lambda q: stan.log_density(q, jacobian=jacobian), position),
        atol=1e-7,
    )
    expected = differences(
        lambda q: stan.log_density_gradient(q, jacobian=jacobian)[1], position
    )
    assert_allclose(hessian, expected, atol=1e-7)
    assert_array_equal(hessian, hessian.T)
    for vector in [np.arange(10.0) * 1e6, np.ones(10) * 1e-12, np.zeros(10)]:
        same, product = stan.log_density_hessian_vector_product(
            position, vector, jacobian=jacobian
        )
        assert same == value
        assert_allclose(product, hessian @ vector, atol=1e-7 * vector.max())


def test_an_output_may_be_the_input(stan, position):
    expected = stan.log_density_gradient(position)[1]
    assert_array_equal(stan.log_density_gradient(position, out=position)[1], expected)


def test_generated_quantities_follow_the_generator(stan, position):
    def draws(seed, count):
        rng = stan.new_rng(seed)
        return np.array(
            [
                stan.param_constrain(position, include_gq=True, rng=rng)[-2:]
                for _ in range(count)
            ]
        )

    kind, picked = draws(1, 4000).T
    for number, chance in enumerate(special.softmax(terms(FLAT)), start=1):
        assert_mean((kind == number).astype(float), chance, error_at_most=0.01)
    assert_allclose(picked, FLAT[6 + kind.astype(int)])
    assert_array_equal(draws(1, 50)[:, 0], kind[:50])
    assert (draws(2, 50)[:, 0] != kind[:50]).any()


def test_a_start_keeps_what_is_given_and_scatters_the_rest(stan):
    rng = stan.new_rng(1)
    starts = np.array(
        [
            stan.param_initialize(rng, {"noise_tau": 9}, init_radius=0.5)
            for _ in range(300)
        ]
    )
    assert_allclose(starts[:, 6], np.log(9))
    assert (
        stats.kstest(
            np.delete(starts, 6, axis=1).ravel(), stats.uniform(-0.5, 1).cdf
        ).pvalue
        > 1e-3
    )
    assert_array_equal(stan.param_initialize(rng, init_radius=0), np.zeros(10))


def test_threads_share_a_model(stan):
    def evaluate(position):
        return [
            *stan.log_density_gradient(position, jacobian=False)[1],
            *stan.param_constrain(position),
        ]

    positions = np.random.default_rng(1).normal(size=(2000, 10))
    with ThreadPoolExecutor(8) as threads:
        assert_array_equal(
            list(threads.map(evaluate, positions)),
            [evaluate(position) for position in positions],
        )


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (None, "`group`"),
        ("{}", "`group`"),
        ("[1, 2]", "JSON object"),
        ('{"group": [1,', "line 1"),
        (DATA | {"group": [0, 1, 1]}, r"1\.\.=2"),
        (
            {name: value for name, value in DATA.items() if name != "y"},
            "needs observed data",
        ),
    ],
)
def test_bad_data_is_an_error(library, data, message):
    with pytest.raises(RuntimeError, match=message):
        bridgestan.StanModel(library, data, warn=False)


def test_bad_calls_are_errors(stan, position):
    rng, nowhere = stan.new_rng(1), np.full(10, np.nan)
    for message, call in {
        "no value for the parameter `noise_tau`": lambda: stan.param_unconstrain_json(
            {"b": VALUES["b"]}
        ),
        r"shape \[2, 3\]": lambda: stan.param_unconstrain_json(
            VALUES | {"b": np.transpose(VALUES["b"])}
        ),
        "noise.tau": lambda: stan.param_unconstrain_json(VALUES | {"noise_tau": -1}),
        "shares": lambda: stan.param_unconstrain_json(
            VALUES | {"shares": [0.5, 0.5, 0.5]}
        ),
        "must be finite": lambda: stan.param_unconstrain(FLAT * np.nan),
        "in 3 tries": lambda: stan.param_initialize(rng, {"noise_tau": -1}, max_tries=3),
        "radius": lambda: stan.param_initialize(rng, init_radius=-1),
        "no Hessian": lambda: stan.log_density_hessian(nowhere),
        "no Hessian here": lambda: stan.log_density_hessian_vector_product(
            nowhere, position
        ),
        "vector": lambda: stan.log_density_hessian_vector_product(position, nowhere),
    }.items():
        with pytest.raises(RuntimeError, match=message):
            call()
    assert stan.log_density(nowhere) == -np.inf


def test_a_panic_is_an_error_and_the_model_lives_on(stan, position):
    before = stan.log_density(position)
    with pytest.raises(RuntimeError, match="too large for me"):
        stan.log_density(np.array([*position[:9], 1e9]))
    assert stan.log_density(position) == before


def test_the_functions_for_r_give_the_same_answers(library, stan, position, tmp_path):
    def call(name, *arguments):
        """As R's `.C` does: every argument by a pointer to a copy."""
        types = {int: ctypes.c_int, bytes: ctypes.c_char_p, type(None): ctypes.c_void_p}
        copies = [
            types[type(own)](own) if type(own) in types else own for own in arguments
        ]
        pointers = [
            own.ctypes if isinstance(own, np.ndarray) else ctypes.byref(own)
            for own in copies
        ]
        getattr(ctypes.CDLL(library), f"bs_{name}_R")(*pointers)
        return [getattr(own, "value", own) for own in copies]

    def outputs(name, *arguments):
        *results, code, message, owner = call(name, model, *arguments, -1, b"", None)
        assert (code, message, owner) == (0, b"", None)
        return results

    (tmp_path / "data.json").write_text(json.dumps(DATA))
    model = ctypes.c_void_p(
        call("model_construct", bytes(tmp_path / "data.json"), 1, None, b"", None)[2]
    )
    rng = ctypes.c_void_p(call("rng_construct", 7, None, b"", None)[1])
    assert tuple(call("version", 0, 0, 0)) == stan.model_version()
    assert call("name", model, b"")[1].decode() == stan.name()
    assert call("model_info", model, b"")[1].decode() == stan.model_info()
    assert call("param_names", model, 0, 1, b"")[3].decode().split(
        ","
    ) == stan.param_names(include_gq=True)
    assert (
        call("param_unc_names", model, b"")[1].decode().split(",")
        == stan.param_unc_names()
    )
    assert (call("param_num", model, 1, 0, 0)[3], call("param_unc_num", model, 0)[1]) == (
        21,
        10,
    )

    assert_allclose(outputs("param_constrain", 0, 0, position, np.empty(11), 0)[-2], FLAT)
    drawn = stan.param_constrain(position, include_gq=True, rng=stan.new_rng(7))
    assert_array_equal(
        outputs("param_constrain", 0, 1, position, np.empty(13), rng)[-2], drawn
    )
    assert_array_equal(outputs("param_unconstrain", FLAT, np.empty(10))[-1], position)
    assert_array_equal(
        outputs("param_unconstrain_json", json.dumps(VALUES).encode(), np.empty(10))[-1],
        position,
    )
    value, gradient, hessian = stan.log_density_hessian(position, jacobian=False)
    start = (1, 0, position)
    assert outputs("log_density", *start, np.empty(1))[-1] == value
    assert_array_equal(
        outputs("log_density_gradient", *start, np.empty(1), np.empty(10))[-1], gradient
    )
    assert_array_equal(
        outputs(
            "log_density_hessian", *start, np.empty(1), np.empty(10), np.empty((10, 10))
        )[-1],
        hessian,
    )
    product = outputs(
        "log_density_hessian_vector_product", *start, FLAT[:10], np.empty(1), np.empty(10)
    )[-1]
    assert_allclose(product, hessian @ FLAT[:10], atol=1e-6)

    *_, code, message, owner = call(
        "param_unconstrain_json", model, b"{}", np.empty(10), 0, b"", None
    )
    assert (code, message) == (-1, b"the JSON has no value for the parameter `b`")
    call("free_error_msg", ctypes.c_void_p(owner))
    call("rng_destruct", rng)
    call("model_destruct", model)
