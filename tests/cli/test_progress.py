from concurrent.futures import ThreadPoolExecutor

from relprior.cli.progress import progress_in_stages


def test_a_job_shows_progress_only_once_it_is_long_and_threads_share_one_bar(capsys):
    now = 0
    with progress_in_stages(3, lambda: now) as progress, ThreadPoolExecutor(4) as pool:
        list(pool.map(progress, ["Early"] * 9, [0.5] * 9))
        now = 4
        list(pool.map(progress, ["Late"] * 9, [0.5] * 9))
    assert capsys.readouterr().err == "Late: 50%\n"
