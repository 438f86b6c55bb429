# SPDX-License-Identifier: GPL-2.0
"""The benchmark's host side: what it refuses, its sums and its verdicts."""

import json
import re
import subprocess
from pathlib import Path

import bench
import pytest
from bench import __main__ as command
from bench import native, plot
from bench.measure import config_differences
from bench.printing import as_json, as_text
from bench.profile import at_home, attribute
from bench.results import Figure, Results
from bench.tables import COLUMNS, COMPARISONS, CONFINED_MODULES, HEADLINE, ROWS
from bench.transcript import Transcript, script
from rig.errors import RigError

COLUMN = {column.name: column for column in COLUMNS}
UDP = [row for row in ROWS if row.name == "udp"]
NO_KEYS = "pks off (the CPU has no supervisor protection keys)"
STOCK = """\
kbench: samples counter 1.00005 1.00005 1.2
kbench: samples idle 0.006
kbench: samples labelled 0
kbench: mitigation mds Not affected
kbench: mitigation spectre_v2 Mitigation: Retpolines; BHI: Not affected
"""
HARDENED = f"""\
{STOCK.replace("labelled 0", "labelled 3")}
kbench: feature ret2usr on
kbench: feature slab on
kbench: feature cfi on
kbench: feature cfi-returns on
kbench: feature caps on
kbench: feature pic on
kbench: feature {NO_KEYS}
kbench: violations ret2usr 0
kbench: domain kbench ret2usr
kbench: domain kbench cfi
kbench: domain kbench cfi-returns
kbench: domain kbench slab
kbench: domain kbench pic
kbench: domain e1000 ret2usr
kbench: domain e1000 cfi
kbench: domain e1000 cfi-returns
kbench: domain e1000 slab
kbench: domain e1000 caps
kbench: domain e1000 pic
""" + "".join(
    f"kbench: feature {name} on\nkbench: domain kbench {name}\nkbench: domain e1000 {name}\n"
    for name in ("rerand", "rerand-stack", "rerand-retaddr")
)
KEYED = HARDENED.replace(NO_KEYS, "pks on") + "kbench: domain e1000 pks\n"


def results(**scales):
    """Every row costs 100 on stock, and 100 times its scale in another column."""
    made = Results()
    for name, scale in ({"stock": 1} | scales).items():
        made.add(name.replace("_", "-"), {row.name: Figure.of([[100 * scale]]) for row in ROWS})
    return made


def test_sound_boots_are_accepted():
    Transcript(STOCK).verify(COLUMN["stock"], UDP)
    Transcript(HARDENED).verify(COLUMN["hardened"], UDP)
    Transcript(KEYED).verify(COLUMN["hardened"], UDP)
    Transcript(KEYED).verify(COLUMN["pks"], UDP)
    assert list(Transcript(STOCK).mitigations()) == ["spectre_v2"]


@pytest.mark.parametrize(
    ("column", "output", "message"),
    [
        ("hardened", STOCK, "has no kisolate"),
        ("stock", STOCK + "kbench: feature slab off (not built)", "has kisolate"),
        ("off=slab", HARDENED, "the kernel has"),
        ("hardened", HARDENED.replace("slab on", "slab off (kisolate.off)"), "the kernel has"),
        ("hardened", HARDENED.replace(NO_KEYS, "pks off (not built)"), "the kernel has"),
        ("pks", HARDENED, "the kernel has"),
        ("off=pks", KEYED, "the kernel has"),
        ("pks", KEYED.replace("e1000 pks", "other pks"), "e1000 has"),
        ("hardened", HARDENED.replace("e1000 caps", "other caps"), "e1000 has"),
        ("hardened", HARDENED.replace("e1000 slab", "other slab"), "e1000 has"),
        ("hardened", HARDENED.replace("labelled 3", "labelled 2"), "2 of 3"),
        ("stock", STOCK.replace("labelled 0", "labelled 3"), "3 of 3"),
        ("hardened", HARDENED.replace("ret2usr 0", "ret2usr 7"), "7 ret2usr violations"),
        ("stock", STOCK.replace("1.00005", "2.4"), "counter advances by 2.4"),
        ("stock", STOCK.replace("0.006", "1.0"), "of a sleep"),
        ("stock", STOCK.replace("0.006", "-0.5"), "of a sleep"),
        ("stock", STOCK.replace("idle 0.006", "idle"), "no samples for idle"),
    ],
)
def test_unsound_boot_is_refused(column, output, message):
    with pytest.raises(RigError, match=message):
        Transcript(output).verify(COLUMN[column], UDP)


def test_only_our_own_symbols_may_differ():
    stock = {"SMP": "y", "HZ": "250", "KASAN": "n"}
    assert not config_differences(stock, {"SMP": "y", "HZ": "250", "KISOLATE_SLAB": "y"})
    assert config_differences(stock, {"HZ": "100", "KASAN": "y"}) == ["HZ", "KASAN", "SMP"]


def test_figure_ignores_ticks_and_reports_spread():
    figure = Figure.of([[100, 100, 100, 100, 9000], [90, 99, 110, 121, 130], [105]])
    assert figure.value == 105
    assert figure.drift == pytest.approx(10 / 105)
    assert figure.scatter == pytest.approx(22 / 110)


def test_headline_is_the_geometric_mean_of_all_twelve_calls():
    figures = {row.name: Figure.of([[1]]) for row in ROWS}
    figures |= {"null": Figure.of([[2**12]]), "udp": Figure.of([[999]])}
    made = Results()
    made.add("stock", figures)
    assert made.columns["stock"]["mean"].value == pytest.approx(2)
    del figures["read"]
    made.add("stock", figures)
    assert "mean" not in made.columns["stock"]


def test_targets_stand_beside_their_figures():
    made = results(slab_only=1.7, ret2usr_only=1.06)
    text = as_text(made)
    assert re.search(r"geometric mean +1\.060x +target 1\.07x: met", text)
    assert re.search(r"constant size +1\.700x +target 1\.05x: MISSED", text)
    assert re.search(r"geometric mean +not measured +target 1\.14x\n", text)
    assert re.search(r"no allocator +\+70\.0 KiB +target 64 KiB: MISSED", text)
    assert "five modules  not measured" in text
    [ret2usr] = [c for c in json.loads(as_json(made))["comparisons"] if c["target"] == 1.07]
    assert (ret2usr["ratio"], ret2usr["met"]) == (pytest.approx(1.06), True)


def test_confined_drivers_are_measured_against_cfi_alone():
    verdicts = results(cfi_only=2, caps_only=2.4).verdicts()
    met = {v.row.name: v.met for v in verdicts if v.comparison.column == "caps-only"}
    assert [met[row] for row in ("nvme", "dm-crypt", "can", "rds")] == [False, False, True, True]


def test_labels_and_keys_are_measured_on_one_cpu_model():
    text = as_text(results(stock_max=2, pks=2.6, **{"off=pks": 2.25}))
    assert re.search(r"\(pks / stock-max\)\n.*pd_free.* 1\.300x +target 1\.25x: MISSED", text)
    assert len(re.findall(r"\+35\.0 instructions target 40 instructions: met", text)) == 2
    for comparison in COMPARISONS:
        assert COLUMN[comparison.column].cpu == COLUMN[comparison.baseline].cpu


@pytest.mark.parametrize(
    ("name", "driver"),
    [("nvme", "nvme"), ("dm-crypt", "dm_crypt"), ("can", "can_bcm"), ("rds", "rds")],
)
def test_a_row_whose_driver_ran_unconfined_is_refused(name, driver):
    [row] = [row for row in ROWS if row.name == name]
    hardened = COLUMN["hardened"]
    output = HARDENED + "".join(
        f"kbench: domain {module} {feature}\n"
        for module in row.modules
        for feature in hardened.features - {"pks"}
        if feature != "caps" or module in CONFINED_MODULES
    )
    Transcript(output).verify(hardened, [row])
    with pytest.raises(RigError, match=f"{driver} has"):
        Transcript(output.replace(f"{driver} caps", "other caps")).verify(hardened, [row])


@pytest.mark.parametrize(("kcfi", "outcome"), [(0.55, "0.955x .*met"), (0.51, "1.029x .*MISSED")])
def test_kcfi_is_measured_against_its_own_compilers_stock(kcfi, outcome):
    text = as_text(results(cfi_only=1.05, stock_clang=0.5, kcfi=kcfi))
    assert re.search(rf"null.* 50\.0 +{100 * kcfi:.1f} {2 * kcfi:.3f}x", text)
    assert re.search(rf"kCFI's.*\n.*geometric mean +{outcome}", text)


@pytest.mark.parametrize(
    ("scale", "arguments", "status"),
    [(1.08, ["--check"], 1), (1.08, [], 0), (1.06, ["--check"], 0)],
)
def test_exit_status(monkeypatch, scale, arguments, status):
    monkeypatch.setattr(command, "measure", lambda *_: results(ret2usr_only=scale))
    monkeypatch.setattr(command, "write_plot", lambda *_: False)
    assert command.main(arguments) == status


def test_selection(monkeypatch, capsys):
    def measure(columns, rows, *_):
        raise RigError(" ".join(item.name for item in (*columns, *rows)))

    monkeypatch.setattr(command, "measure", measure)
    assert command.main(["--row", "devices", "--row", "null", "--column", "slab-only"]) == 2
    devices = "udp udp-receive udp-round-trip tcp nvme dm-crypt"
    assert capsys.readouterr().err == f"bench: slab-only null {devices}\n"


@pytest.mark.parametrize("arguments", [["--row", "nul"], ["--column", "x"], ["--boots", "0"]])
def test_bad_arguments(arguments, capsys):
    with pytest.raises(SystemExit):
        command.main(arguments)
    assert f"{arguments[0]}" in capsys.readouterr().err.splitlines()[-1]


def test_tables_agree_with_each_other_and_with_the_driver():
    package = Path(bench.__file__).parent
    for comparison in COMPARISONS:
        assert {comparison.column, comparison.baseline} <= COLUMN.keys()
        assert set(comparison.rows) <= {row.name for row in (*ROWS, HEADLINE)}
    for column in COLUMNS:
        assert all(
            (package / f"../configs/{name}.config").exists()
            for name in {*column.fragments} - {"hardening"}
        )
    driver = "".join(source.read_text() for source in package.glob("driver/*.c"))
    commands = script([row for row in ROWS if not row.from_build])
    subprocess.run(["sh", "-n"], input=commands, text=True, check=True)
    assert set(re.findall(r"\./kbench (\S+)", commands)) == set(re.findall(r'\{ "(.+)", ', driver))


def test_profile_tells_the_guards_apart():
    symbols = [
        "ffffffff81000000 T vfs_read",
        "ffffffff81000100 T __kisolate_check_store",
        "ffffffff81000200 D some_variable",
        "ffffffffc0000000 t e1000_clean [e1000]",
        "ffffffffc0000100 t __pfx_kisolate_import_kfree [e1000]",
        "ffffffffc0000110 t kisolate_import_kfree [e1000]",
    ]
    counts = [
        *("ffffffff81000010 7 6bc020", "ffffffff81000013 7 c1e811"),
        "ffffffff81000020 9 c1e811",
        *("ffffffff81000100 2 50", "ffffffff81000101 2 6bd120", "ffffffff81000104 2 c1ea11"),
        *("ffffffffc0000010 3 446bc020", "ffffffffc0000014 3 41c1e811"),
        *("ffffffffc0000030 2 83e20f", "ffffffffc0000033 2 850495804ea381"),
        *("ffffffffc0000110 1 53", "ffffffffc0000110 4 53", "ffffffffc0000111 5 c3"),
    ]
    profile = attribute(counts, symbols, {"e1000"})
    assert {
        kind: (profile.guards[kind], cost) for kind, cost in profile.guard_instructions.items()
    } == {
        "origin guard, in line": (7, 35),
        "store check, in line": (3, 41),
        "store check, out of line": (2, 6),
        "gate out of the module": (5, 10),
    }
    assert profile.functions["vfs_read"] == 23


def test_all_together_has_each_of_its_targets():
    verdicts = results(hardened=1.18).verdicts()
    met = {v.row.name: v.met for v in verdicts if v.comparison.column == "hardened"}
    assert {row for row in met if met[row]} == {"udp", "tcp", "text", "build-time", "memory-100"}
    assert {row for row in met if not met[row]} == {"mean", "compile"}


def test_a_row_that_a_column_lacks_has_no_figure():
    made = results(slab_only=1.5)
    del made.columns["slab-only"]["build-time"]
    assert re.search(r"building the kernel \(CPU seconds\) +100 +- ", as_text(made))
    assert made.ratio("slab-only", "build-time") is None


def test_times_stand_apart_from_instructions():
    made = results(hardened=1.1)
    assert "Wall TIME" not in as_text(made)
    for column, wall, system in (("stock", 200, 0), ("hardened", 260, 50)):
        made.wall.add(column, {"null": Figure.of([[wall]])})
        made.system.add(column, {"null": Figure.of([[system]])})
    assert re.search(r"Wall TIME.*\nnull.* 200 +260 1\.300x", as_text(made))
    assert re.search(r"System TIME.*\nnull.* 0\.0 +50\.0 ", as_text(made))
    assert json.loads(as_json(made))["wall_nanoseconds"]["hardened"]["null"]["value"] == 260


def test_a_timed_boot_needs_no_calibration_but_the_same_features():
    assert "./kbench --time udp" in script(UDP, timed=True)
    uncalibrated = HARDENED.replace("1.00005", "2.4")
    Transcript(uncalibrated, timed=True).verify(COLUMN["hardened"], UDP)
    with pytest.raises(RigError, match="has kisolate"):
        Transcript(uncalibrated, timed=True).verify(COLUMN["stock"], UDP)


def test_the_plot_has_each_column_against_its_own_stock():
    text = plot.commands(results(hardened=1.25, stock_clang=2, kcfi=3))
    assert re.findall(r"title '([\w-]+)'", text) == ["hardened", "kcfi"]
    assert set(re.findall(r"^(\d\.\d+) ", text, re.MULTILINE)) == {"1.25", "1.5"}
    assert plot.commands(results()) is None


def test_every_guard_runs_natively_on_its_fast_path():
    """A slow path ends the program."""
    assert len({guard.name for guard in native.time_guards()}) == 8


def test_a_moving_modules_instructions_count_at_its_home():
    aliases = Transcript("kbench: alias 4096 8192 -4000\nkbench: alias 16384 20480 16").aliases()
    counts = ["1010 3 c3", "2000 4 c3", "4000 5 90"]
    assert list(at_home(counts, aliases)) == ["70 3 c3", "2000 4 c3", "4010 5 90"]
