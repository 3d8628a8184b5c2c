# guests: nvdimm memmap
"""run health on a namespace, and on a mount of it. No emulated memory has a range."""

from support import CHECK_FAILED, DESTROY, pmbench, tool

BRIEF = "--runtime=50ms", "--ramp_time=0", "--repeat=1", "--size=8m", "--output-format=json"


def test_a_namespace_is_measured_and_put_back():
    before = tool("ndctl", "list")
    words = "run", "health", "--namespace=namespace0.0", "--filesystem=ext4", DESTROY, *BRIEF
    outcome = pmbench(*words, status=CHECK_FAILED)
    own = outcome.json["pmbench"]
    assert [curve["verdict"] for curve in own["health"]["curves"]] == ["no-range"] * 3
    assert own["audit"]["bad_sectors"] == 0 and tool("ndctl", "list") == before
    assert "emulated" in [finding["id"] for finding in own["audit"]["findings"]]
    assert all(job["pmbench"]["dax"] for job in outcome.jobs)
