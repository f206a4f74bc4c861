from distributed import Client

from orepan.parallel.cluster import local_cluster


def test_a_worker_is_never_paused_for_its_memory_not_even_after_a_restart():
    with local_cluster(1) as cluster, Client(cluster) as client:
        client.restart()
        pauses_at = client.run(lambda dask_worker: dask_worker.memory_manager.memory_pause_fraction)
    assert list(pauses_at.values()) == [False]
