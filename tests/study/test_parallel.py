import os
import sys
import time

import pytest
from distributed import LocalCluster

from fixtron.model import FixtronError, load
from fixtron.study import compare, map_jobs, parallel


def local_cluster(workers):
    return LocalCluster(
        n_workers=workers, threads_per_worker=2, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    )


@pytest.fixture(scope="module")
def scheduler():
    with local_cluster(1) as cluster:
        yield cluster.scheduler_address


@pytest.mark.parametrize("threads", [False, True])
def test_answers_come_in_the_order_of_the_jobs(threads):
    steps = []
    answers = map_jobs(
        lambda job: time.sleep(job / 20) or job,
        [3, 0, 1],
        threads=threads,
        progress=lambda *step: steps.append(step),
    )
    assert answers == [3, 0, 1]
    assert steps == [(1, 3), (2, 3), (3, 3)]


def test_a_cluster_does_the_work(scheduler):
    assert os.getpid() not in map_jobs(lambda _: os.getpid(), range(3), scheduler=scheduler, threads=True)


def test_a_cluster_gives_identical_results(scheduler):
    data = load("overlap", rows=60)
    options = {"input_format": "Q5.1,Q5.5", "weight_format": "Q3.2,Q9.5", "repeats": 2, "max_epochs": 9}
    assert compare(data, scheduler=scheduler, **options).as_dict() == compare(data, **options).as_dict()


def test_an_error_on_the_cluster_reaches_the_caller(scheduler):
    with pytest.raises(FixtronError, match="--rate"):
        compare(load("textbook"), input_format="Q4.0", rate=0.1, scheduler=scheduler)


def test_a_cluster_that_is_empty_or_gone_is_refused(monkeypatch):
    monkeypatch.setattr(parallel, "CONNECT_SECONDS", 2)
    with local_cluster(0) as cluster:
        address = cluster.scheduler_address
        with pytest.raises(FixtronError, match="no workers"):
            map_jobs(abs, [1], scheduler=address)
    with pytest.raises(FixtronError, match="no Dask scheduler answers"):
        map_jobs(abs, [1], scheduler=address)


def test_a_missing_dask_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(FixtronError, match=r"dask\[distributed\]"):
        map_jobs(abs, [1], scheduler="unused")
