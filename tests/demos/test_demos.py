from pathlib import Path


def test_the_demos(run):
    odors, xor, regions = (run(f"demo {name} --json") for name in ("odors", "xor", "regions"))
    assert min(odors["network"], odors["lda"]) > 0.95
    assert xor["accuracy"] == 1
    assert "no clean feature" not in xor["features"]
    none, one, two = list(regions.values())[:3]
    assert none < one < two > 0.93
    assert all(
        Path(demo["picture"]).read_bytes().startswith(b"\x89PNG") for demo in (odors, xor, regions)
    )


def test_the_spectra_demo(run):
    result = run("demo spectra --json")
    assert result["first"] < result["transferred"] < 0.4 * result["second"]
    assert Path(result["picture"]).read_bytes().startswith(b"\x89PNG")


def test_the_nose_demo(run):
    result = run("demo nose --json")
    assert min(result["accuracy"], result["small_accuracy"]) > 0.9
    assert result["known_flagged"] < 0.15 < 0.8 < result["strange_flagged"]
    assert Path(result["picture"]).read_bytes().startswith(b"\x89PNG")
