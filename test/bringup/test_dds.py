"""The Fast DDS profile that a launch gives each of its nodes."""

from xml.etree import ElementTree

import pytest

from beluga_mab.bringup.dds import Domain
from beluga_mab.mission.arguments import load_config


@pytest.mark.parametrize("frames", [False, True])
@pytest.mark.parametrize("network", ["localhost", "subnet"])
def test_only_frames_use_shared_memory_and_a_local_graph_only_loopback(
    network, frames, tmp_path, monkeypatch
):
    monkeypatch.setenv("ROS_DOMAIN_ID", "39")
    domain = Domain(load_config([f"network:={network}", f"namespace:={tmp_path.name}"]))
    domain.release()
    profile = ElementTree.parse(
        domain.environment(tmp_path, frames=frames)["FASTRTPS_DEFAULT_PROFILES_FILE"]
    )

    declared = {
        transport.findtext("{*}transport_id"): transport
        for transport in profile.findall(".//{*}transport_descriptor")
    }
    used = [declared[name.text] for name in profile.find(".//{*}userTransports")]
    assert [transport.findtext("{*}type") for transport in used] == ["SHM"] * frames + ["UDPv4"]
    assert profile.findtext(".//{*}useBuiltinTransports") == "false"
    allowed = [address.text for address in used[-1].findall("{*}interfaceWhiteList/{*}address")]
    assert allowed == (["127.0.0.1"] if network == "localhost" else [])
