import os
import subprocess
import sys


def test_a_second_command_compiles_nothing_new(root, tmp_path):
    def compiled(hash_seed):
        cache = {"JAX_COMPILATION_CACHE_DIR": str(tmp_path), "PYTHONHASHSEED": hash_seed}
        arguments = ["fit", root / "examples" / "delay-detection.csv", "--model", "fusion"]
        command = [sys.executable, "-m", "bodyself", *arguments]
        subprocess.run(command, env=os.environ | cache, check=True, capture_output=True)
        return {path.name for path in tmp_path.iterdir()}

    first = compiled("1")
    assert first
    assert compiled("2") == first
