# SPDX-License-Identifier: GPL-2.0
"""The judgements of the shard "debian"."""

from rig import debian
from rig.distro import read_records

STOCK = """\
# record: load edu_io ok
# record: load acpi_call ok
# record: load bbswitch No such device
# record: answer acpi_call 0x30ad041
"""


def differences(stock, hardened):
    return list(debian.differences(read_records(stock), read_records(hardened)))


def test_external_modules_must_do_as_on_stock():
    assert not differences(STOCK, STOCK)
    assert differences(STOCK, STOCK.replace("No such device", "Exec format error"))
    assert differences(STOCK, STOCK.replace("0x30ad041", "Error"))


def test_failing_on_both_is_no_pass():
    broken = STOCK.replace("edu_io ok", "edu_io No such file")
    assert "nothing was compared" in differences(broken, broken)[0]


def test_a_lost_core_option_is_named():
    theirs = dict.fromkeys(debian.CORE_OPTIONS, "y")
    assert not list(debian.lost_options(theirs, theirs))
    (problem,) = debian.lost_options(theirs | {"LIVEPATCH": "n"}, theirs)
    assert "CONFIG_LIVEPATCH is n here" in problem
