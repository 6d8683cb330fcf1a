"""`nox` runs the ledger. `nox --list` shows the other sessions."""

from pathlib import Path

import nox

nox.options.sessions = ["ledger"]
nox.options.default_venv_backend = "uv|venv"
nox.options.reuse_venv = "yes"

PINNED = ("--constraint", "constraints.txt")


@nox.session
def ledger(session: nox.Session) -> None:
    """Give a verdict on every claim, and write report.html. Arguments after -- go to `verify`."""
    session.install(*PINNED, "--editable", ".")
    arguments = session.posargs or ["--summary"]
    session.run("oddsproof", "verify", "--html", "report.html", *arguments)


@nox.session
def tests(session: nox.Session) -> None:
    """Run the tests. Arguments after -- go to pytest."""
    session.install(*PINNED, "--editable", ".[dev]")
    environment = {"OPENBLAS_NUM_THREADS": "1"}  # each core already has a test to run
    session.run("pytest", "--numprocesses", "auto", *session.posargs, env=environment)


@nox.session
def slow(session: nox.Session) -> None:
    """Run the tests that `tests` omits for their run time."""
    session.install(*PINNED, "--editable", ".[dev]")
    session.run("pytest", "--numprocesses", "auto", "-m", "slow", *session.posargs)


@nox.session
def pytorch(session: nox.Session) -> None:
    """Test the PyTorch adapter. It is a separate session because PyTorch takes gigabytes."""
    session.install(*PINNED, "--editable", ".[dev]", "torch")
    session.run("pytest", "-m", "pytorch", *session.posargs)


@nox.session
def libraries(session: nox.Session) -> None:
    """Run the oracle on the latest third-party libraries, through examples/libraries. Needs npm."""
    session.install(*PINNED, "--editable", ".[dev]", "mlxtend", "pyndl", "river")
    directory = Path(session.create_tmp()).resolve()
    packages = "brain.js", "convnetjs", "synaptic"
    session.run(
        "npm", "install", "--prefix", directory, "--ignore-scripts", *packages, external=True
    )
    environment = {"NODE_PATH": str(directory / "node_modules")}
    session.run("pytest", "-m", "libraries", "tests/oracle", *session.posargs, env=environment)


@nox.session
def coq(session: nox.Session) -> None:
    """Have Coq replay every proof of the ledger. Arguments after -- go to `verify`."""
    session.install(*PINNED, "--editable", ".")
    session.run("oddsproof", "verify", "--replay", *(session.posargs or ["--summary"]))


@nox.session
def lint(session: nox.Session) -> None:
    """Run ruff on all the code, and strict mypy and the import contracts on the source."""
    session.install(*PINNED, "--editable", ".[dev]")
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")
    session.run("mypy")
    session.run("lint-imports")


@nox.session
def seeds(session: nox.Session) -> None:
    """Check that twenty other seeds give the verdicts on record."""
    session.install(*PINNED, "--editable", ".")
    for seed in range(1, 21):
        session.run("oddsproof", "verify", "--seed", str(seed), *session.posargs, silent=True)


@nox.session
def mutation(session: nox.Session) -> None:
    """Mutate the published values, and report what each claim detects. Select claims after --."""
    session.install(*PINNED, "--editable", ".")
    session.run("python", "-m", "oddsproof.ledger.mutation", *session.posargs)


@nox.session
def benchmarks(session: nox.Session) -> None:
    """Time oddsproof beside its peers. Name benchmarks after -- to run only those."""
    session.install(*PINNED, "--editable", ".[dev]")
    for script in sorted(Path("benchmarks").glob("[!_]*.py")):
        if script.stem in (session.posargs or [script.stem]):
            session.run("python", script)


@nox.session(python=["3.14", "3.15"], reuse_venv=False)
@nox.parametrize("source", ["wheel", "git"])
def installed(session: nox.Session, source: str) -> None:
    """Install as a user would, and run every command outside the checkout."""
    checkout, directory = Path.cwd(), Path(session.create_tmp()).resolve()
    if source == "wheel":
        session.install("build")
        session.run("python", "-m", "build", "--outdir", directory, silent=True)
        package = str(max(directory.glob("*.whl")))
    else:
        package = f"git+{checkout.as_uri()}"
    session.install(package, "pytest")
    session.chdir(directory)
    session.run("pytest", checkout / "tests" / "test_commands.py")
