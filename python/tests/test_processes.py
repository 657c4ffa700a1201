import multiprocessing
import os
import signal
import sys
import threading
import time
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest
import xarray as xr
from distributed import Client, LocalCluster

import ppl
from ppl._progress import Progress

SHORT = dict(draws=50, tune=100, seed=4, quiet=True)


def test_ctrl_c_returns_the_draws_so_far(schools, monkeypatch, capsys):
    show, pressed = Progress.show, []

    def press(self, done, *rest):
        show(self, done, *rest)
        if done > 1000 and "sampling" in capsys.readouterr().err and not pressed:
            pressed.append(done)
            os.kill(os.getpid(), signal.SIGINT)

    monkeypatch.setitem(sys.modules, "ipykernel", sys)
    monkeypatch.setattr(Progress, "show", press)
    options = dict(tune=100, seed=4, variables="mu", chains=1)
    with pytest.warns(ppl.PplWarning, match="incomplete"):
        fit = schools.sample(draws=3_000_000, time_limit=60, **options)
    assert pressed
    whole = schools.sample(draws=500, quiet=True, **options)
    assert fit.posterior["mu"][:, :500].equals(whole.posterior["mu"])
    assert ppl.verdict(fit.isel(draw=slice(200))).problems[0].kind == "IncompleteChain"


def test_ctrl_c_ends_the_work_of_any_other_request(schools):
    schools.explain()
    before = set(threading.enumerate())
    threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        schools.calibration(simulations=100_000, draws=100_000, seed=1)
    for thread in set(threading.enumerate()) - before:
        thread.join(60)
        assert not thread.is_alive()


def test_ctrl_c_with_an_executor_returns_the_chains_that_ended(schools, monkeypatch):
    class Slow(ThreadPoolExecutor):
        def submit(self, work, parcel, number):
            return super().submit(work, parcel, number) if number < 2 else Future()

    def press(self, done, *rest):
        if done == 2 and threading.current_thread() is threading.main_thread():
            os.kill(os.getpid(), signal.SIGINT)

    monkeypatch.setattr(Progress, "show", press)
    with Slow(1) as pool, pytest.warns(ppl.PplWarning) as warned:
        fit = schools.sample(executor=pool, **SHORT | {"quiet": False})
    assert "lacks the chains [2, 3]" in str(warned[0].message)
    whole = schools.sample(**SHORT)
    assert fit.posterior["theta"].equals(whole.posterior["theta"][:2])


def test_a_fork_after_sampling_does_not_hang(Schools, schools):
    rows = 200_000
    long = Schools.bind(sigma=np.ones(rows), y=np.zeros(rows))
    position = np.zeros(long.dim)
    logp, fit = long.logp_grad(position)[0], schools.sample(**SHORT)

    def child():
        assert long.logp_grad(position)[0] == logp
        assert schools.sample(**SHORT).equals(fit)

    process = multiprocessing.get_context("fork").Process(target=child, daemon=True)
    process.start()
    process.join(60)
    assert process.exitcode == 0


def test_an_executor_gives_the_draws_of_one_machine(schools):
    with ProcessPoolExecutor(2, multiprocessing.get_context("fork")) as pool:
        fit = schools.sample(chains=5, executor=pool, **SHORT)
        with pytest.raises(ppl.Error, match="tua"):
            schools.sample(executor=pool, initvals={"tua": 1.0})
        with pytest.raises(ppl.RequestError, match=r"(?i)chees"):
            schools.sample(executor=pool, sampler="chees", chains=8)
    xr.testing.assert_equal(fit, schools.sample(chains=5, **SHORT))


def test_a_pool_that_breaks_leaves_the_chains_that_ended(schools):
    class Mortal(ProcessPoolExecutor):
        def submit(self, work, parcel, number):
            call = (os._exit, 1) if number == 2 else (work, parcel, number)
            return super().submit(*call)

    with (
        Mortal(1, multiprocessing.get_context("fork")) as pool,
        pytest.raises(ppl.RunError, match=r"chains \[2, 3\]") as caught,
    ):
        schools.sample(executor=pool, **SHORT)
    rest = schools.sample(chain_numbers=[2, 3], **SHORT)
    xr.testing.assert_equal(
        ppl.merge([caught.value.trace, rest]), schools.sample(**SHORT)
    )


def test_dask_workers_need_no_rust_and_one_may_die(schools, tmp_path):
    bare = {"PATH": "", "CARGO_HOME": str(tmp_path), "PPL_CACHE": str(tmp_path)}
    options = dict(SHORT, chains=24)
    with (
        LocalCluster(2, 1, host="127.0.0.1", dashboard_address=None, env=bare) as cluster,
        Client(cluster) as client,
    ):
        pids, killed = client.run(os.getpid), []

        def kill_a_busy_worker():
            for _ in range(3000):
                for worker, tasks in client.processing().items():
                    if any("run_chain" in str(task) for task in tasks) and any(
                        tmp_path.iterdir()
                    ):
                        return killed.append(os.kill(pids[worker], signal.SIGKILL))
                time.sleep(0.01)

        killer = threading.Thread(target=kill_a_busy_worker)
        killer.start()
        fit = schools.sample(executor=client, **options)
        killer.join()
    assert killed
    xr.testing.assert_equal(fit, schools.sample(**options))
