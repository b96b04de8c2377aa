"""The app reads an upload in its own process, so a compressed one counts by what it expands to."""

import gzip

from tab import Tab

from ceptron.app.uploads import MOST_BYTES


def test_a_small_file_that_expands_past_the_limit_is_refused(tmp_path):
    megabyte = gzip.compress(b"1,2\n" * 250_000)
    content = gzip.compress(b"a,b\n") + megabyte * (MOST_BYTES // 10**6 + 20)
    assert "expands to more than 200 MB" in Tab(tmp_path).upload({"t.csv.gz": content}).text
