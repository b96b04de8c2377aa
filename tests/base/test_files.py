import subprocess
import sys


def test_a_kill_during_a_write_leaves_the_old_file(tmp_path):
    (tmp_path / "m").write_text("old")
    code = "import os\nfrom ceptron.base.files import atomic_write\n"
    code += "with atomic_write('m') as f: f.write(b'new'); f.flush(); os._exit(9)"
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path).returncode == 9
    assert (tmp_path / "m").read_text() == "old"
