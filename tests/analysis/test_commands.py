import json
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import oddsproof
from oddsproof.cli import main

EXAMPLES = Path(__file__).parents[2] / "examples"
AND = str(EXAMPLES / "and.csv")


@pytest.fixture
def run_command(capsys):
    def run(*arguments):
        status = main([*map(str, arguments)])
        return status, *capsys.readouterr()

    return run


def test_predict_prints_json_alone_and_its_notes_apart(run_command, tmp_path):
    path = tmp_path / "rats.csv"
    path.write_text("id;Licht;won\n7;an;1\n8;aus;0\n9;an;0\n10;aus;1\n11;an;1\n")
    status, out, err = run_command(
        "predict", path, "--reward", "won", "--present", "licht=an", "--json"
    )
    assert status == 0
    assert json.loads(out)["observed"] == [1 / 2, 2 / 3]
    assert err.startswith("Left out column 'id'")


def test_train_converges_to_predicted_equilibrium(run_command):
    networks = json.loads(run_command("train", AND, "--networks", 8, "--json")[1])["networks"]
    predicted = json.loads(run_command("predict", AND, "--json")[1])["models"]["perceptron"]
    assert len(networks) == 8
    for key in ("weights", "bias", "responses"):
        mean = np.mean([network[key] for network in networks], axis=0)
        assert mean == pytest.approx(predicted[key], abs=0.02)


def test_training_depends_on_the_seed_and_not_on_the_jobs(run_command):
    def train_json(*options):
        return run_command("train", AND, "--networks", 40, "--epochs", 20, "--json", *options)[1]

    assert train_json("--jobs", 1) == train_json("--jobs", 2) != train_json("--seed", 1)


def test_short_training_is_compared_with_the_flow_and_the_equilibrium():
    training = oddsproof.train(AND, epochs=50, networks=8)
    weights = training.weights()
    assert weights["mean"].to_numpy() == pytest.approx(weights["flow"].to_numpy(), abs=0.05)
    assert weights["sd"].to_numpy() == pytest.approx(training.ensemble.parameters.std(0, ddof=1))
    assert abs(weights["flow"] - weights["equilibrium"]).min() > 0.3
    assert "has not settled" in repr(training)


def test_training_on_a_saddle_says_that_the_mean_misleads():
    training = oddsproof.train(oddsproof.Table.of([11, 2, 2, 11], [1, 1, 1, 1]), networks=8)
    assert "flow" not in training.responses()
    assert "depends on the start" in " ".join(repr(training).split())


@pytest.mark.parametrize("command", ["predict", "train"])
def test_names_stay_text_in_a_plot(run_command, tmp_path, command):
    names = ["$x^$", "_a<b>&"]
    path, plot = tmp_path / "odd.csv", tmp_path / "plot.SVG"
    path.write_text(Path(AND).read_text().replace("X,Y", ",".join(names)))
    assert run_command(command, path, "--epochs", 30, "--plot", plot)[0] == 0
    assert set(names) <= set(ElementTree.parse(plot).getroot().itertext())


def test_table_without_weights_or_with_many_patterns_can_be_plotted(tmp_path):
    separated = oddsproof.predict(EXAMPLES / "malaria_vaccine.csv", "delta")
    assert len(separated.plot(tmp_path / "a.png").axes) == 1
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    many = oddsproof.predict(oddsproof.Table.of(40, np.arange(1, 33)), "delta").plot()
    assert many.axes[0].lines[1].get_xdata() == pytest.approx(np.arange(1, 33) / 40)
    assert "<svg" in many._repr_svg_()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["predict", "missing.csv"], "missing.csv: cannot be read"),
        (["predict", EXAMPLES], "cannot be read"),
        (["predict", AND, "--plot", "plot.txt"], "must end in .png"),
        (["train", AND, "--plot", "no/such/plot.png"], "no/such/plot.png"),
        (["train", AND, "--networks", 10**7], "networks must be"),
        (["train", AND, "--rule", "rescorla-wagner", "--learning-rate", 5], "diverges"),
    ],
)
def test_bad_input_gets_one_message(run_command, arguments, message):
    status, out, err = run_command(*arguments)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


def list_imported_modules(code):
    script = f"import sys; {code}; print(*sys.modules, file=sys.stderr)"
    process = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    return set(process.stderr.split())


def test_predict_imports_nothing_heavy():
    loaded = list_imported_modules(f"from oddsproof.cli import main; main(['predict', {AND!r}])")
    assert "numpy" in loaded
    assert loaded.isdisjoint({"statsmodels", "numba", "pandas", "matplotlib", "sympy", "jinja2"})


def test_package_imports_its_names_on_first_use():
    assert "numpy" not in list_imported_modules("import oddsproof")
    assert all(getattr(oddsproof, name) for name in oddsproof.__all__)
    assert not hasattr(oddsproof, "predcit")
