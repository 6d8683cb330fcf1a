"""Chunks on a real Dask cluster, of two worker processes on this machine."""

import os
import signal
import socket
import sys

import numpy as np
import pytest
from distributed import Client, LocalCluster

from oddsproof import falsify, law
from oddsproof.cli import main
from oddsproof.common import parallel
from oddsproof.common.errors import InputError
from oddsproof.perceptron.rules import Rule
from oddsproof.perceptron.table import Table
from oddsproof.perceptron.training import train
from oddsproof.perceptron.variant import Variant
from oddsproof.properties.census import census

AND = Table.of(10, [3, 3, 3, 7])
LOOPBACK_OPTIONS = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}


@pytest.fixture(scope="module")
def client():
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK_OPTIONS) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def make_worker_killer(client, killed_pids):
    """Return a progress callback that kills the first worker that it finds executing a task."""

    def on_progress(fraction):
        if not killed_pids:
            busy_pids = client.run(
                lambda dask_worker: dask_worker.state.executing_count and os.getpid()
            )
            killed_pids.extend([pid for pid in busy_pids.values() if pid][:1])
            for pid in killed_pids:
                os.kill(pid, signal.SIGKILL)

    return on_progress


def test_census_is_unchanged_when_worker_is_killed(client):
    killed_pids = []
    on_progress = make_worker_killer(client, killed_pids)
    remote = census(2, 5, scheduler=client.scheduler.address, on_progress=on_progress)
    assert killed_pids
    assert repr(remote) == repr(census(2, 5))


def test_ensemble_is_unchanged_when_worker_is_killed(client):
    killed_pids, options = [], {"networks": 130, "epochs": 100_000, "snapshots": [10]}
    on_progress = make_worker_killer(client, killed_pids)
    remote = train(AND, scheduler=client.scheduler.address, on_progress=on_progress, **options)
    local = train(AND, **options)
    assert killed_pids
    np.testing.assert_array_equal(remote.parameters, local.parameters)
    np.testing.assert_array_equal(remote.history, local.history)


def test_user_rule_and_variant_train_on_cluster(client):
    rule = Rule("clipped", lambda target, response: np.clip(target - response, -0.5, 0.5))
    options = {"variant": Variant(momentum=0.5, salience={"x1": 0.2}), "networks": 1, "epochs": 9}
    remote, local = train(AND, rule, scheduler=client, **options), train(AND, rule, **options)
    np.testing.assert_array_equal(remote.parameters, local.parameters)


def test_census_command_output_is_unchanged_on_cluster(client, capsys):
    argv = ["census", "--cells", "3", "--json"]
    assert main([*argv, "--scheduler", client.scheduler.address]) == 0
    remote = capsys.readouterr().out
    main(argv)
    assert remote == capsys.readouterr().out


def test_worker_input_error_propagates(client):
    with pytest.raises(InputError, match="diverges"):
        train(AND, "rescorla-wagner", learning_rate=3, scheduler=client.scheduler.address)


@pytest.mark.parametrize("pass_client", [False, True])
def test_interrupt_cancels_worker_tasks(client, pass_client):
    def raise_interrupt(fraction):
        if all(client.run(lambda dask_worker: dask_worker.state.executing_count).values()):
            raise KeyboardInterrupt

    scheduler = client if pass_client else client.scheduler.address
    with pytest.raises(KeyboardInterrupt):
        train(AND, networks=240, epochs=10**9, scheduler=scheduler, on_progress=raise_interrupt)
    assert client.submit(abs, -1).result(timeout=120) == 1


def test_unreachable_scheduler_raises_input_error(monkeypatch):
    monkeypatch.setattr(parallel, "CONNECT_TIMEOUT_SECONDS", 0.2)
    with socket.socket() as unlistening_socket:
        unlistening_socket.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match=r"127\.0\.0\.1"):
            train(AND, scheduler=f"tcp://127.0.0.1:{unlistening_socket.getsockname()[1]}")


@pytest.mark.parametrize("scheduler", ["", 8786])
def test_invalid_scheduler_raises_input_error(scheduler):
    with pytest.raises(InputError, match="scheduler"):
        train(AND, scheduler=scheduler)


def test_train_accepts_client_and_leaves_it_open(client):
    remote = train(AND, epochs=5, scheduler=client)
    np.testing.assert_array_equal(remote.parameters, train(AND, epochs=5).parameters)
    assert client.submit(abs, -1).result(timeout=120) == 1


def test_closed_client_raises_input_error(client):
    closed_client = Client(client.scheduler.address, set_as_default=False)
    closed_client.close()
    with pytest.raises(InputError, match="scheduler"):
        train(AND, scheduler=closed_client)


@pytest.mark.parametrize("worker_count", [0, 1])
def test_cluster_without_workers_raises_input_error(monkeypatch, worker_count):
    monkeypatch.setattr(parallel, "NO_WORKER_TIMEOUT_SECONDS", 0.3)
    options = {"processes": False, "protocol": "tcp", **LOOPBACK_OPTIONS}
    with (
        LocalCluster(n_workers=worker_count, **options) as cluster,
        pytest.raises(InputError, match="no workers"),
    ):
        address = cluster.scheduler_address
        train(AND, epochs=10**9, scheduler=address, on_progress=lambda _: cluster.scale(0))


def test_missing_dask_error_names_the_extra(client, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"oddsproof\[dask\]"):
        train(AND, scheduler=client.scheduler.address)


def test_falsify_on_cluster_matches_local_result(client):
    bound = law(max_cues=2)(lambda tables: (tables.g, 1.38 * tables.presented.sum(axis=1)))
    assert falsify(bound, max_tables=30_000, scheduler=client) == falsify(bound, max_tables=30_000)
