"""The DDS side of a launch: its domain, who may join it, and room for camera frames."""

import hashlib
import os
import socket
import sys
from contextlib import ExitStack
from pathlib import Path
from xml.etree import ElementTree

from beluga_mab.common.errors import InputError
from beluga_mab.common.share import SHARE
from beluga_mab.mission.config import Config

_SPARE_DOMAINS = range(10)
_XMLNS = "http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles"
_FAST_DDS = "rmw_fastrtps_cpp", "rmw_fastrtps_dynamic_cpp"
_LOOPBACK = "<locator><udpv4><address>127.0.0.1</address></udpv4></locator>"
_UDP = {
    "transport_descriptors": """
        <transport_descriptor>
          <transport_id>udp</transport_id>
          <type>UDPv4</type>
          <receiveBufferSize>4194304</receiveBufferSize>
          <maxInitialPeersRange>32</maxInitialPeersRange>
        </transport_descriptor>""",
    "userTransports": "<transport_id>udp</transport_id>",
    "rtps": "<useBuiltinTransports>false</useBuiltinTransports>",
}
"""What every node adds to each element of the profile."""

_LOOPBACK_ONLY = {
    "transport_descriptor": """
        <interfaceWhiteList><address>127.0.0.1</address></interfaceWhiteList>""",
    "builtin": f"""
        <metatrafficUnicastLocatorList><locator/></metatrafficUnicastLocatorList>
        <initialPeersList>{_LOOPBACK}</initialPeersList>""",
}
"""What a local graph adds to that."""


class Domain:
    """Claims a ROS domain for one launch.

    Two launches cannot share a namespace, whose services would answer for both, nor two
    simulations a domain, which has one /clock. A second simulation moves to a free domain, unless
    ROS_DOMAIN_ID names one.
    """

    def __init__(self, config: Config) -> None:
        self._local = config.network == "localhost"
        self._locks = ExitStack()
        self._middleware = _middleware(config)
        named = os.environ.get("ROS_DOMAIN_ID")
        simulated = config.backend == "sim"
        claims = ["/clock"] * simulated + [f"{config.root}/"]
        candidates = [named] if named else [str(n) for n in _SPARE_DOMAINS] if simulated else ["0"]
        for self.id in candidates:
            taken = next((claim for claim in claims if not self._claim(claim)), None)
            if taken is None:
                if self.id != candidates[0]:
                    print(f"domain 0 is busy; using ROS_DOMAIN_ID={self.id}", file=sys.stderr)
                return
            self.release()
        raise InputError(
            f"another launch is using {taken} in ROS domain {self.id}; set another ROS_DOMAIN_ID"
        )

    def _claim(self, name: str) -> bool:
        """An abstract socket's name is held until its process ends, and leaves nothing behind."""
        claim = self._locks.enter_context(socket.socket(socket.AF_UNIX))
        try:
            claim.bind(f"\0beluga_mab:claim:{self.id}:{hashlib.sha256(name.encode()).hexdigest()}")
        except OSError:
            return False
        return True

    def release(self) -> None:
        """Give the claims up."""
        self._locks.close()

    def environment(self, scratch: Path, *, frames: bool) -> dict[str, str]:
        """The variables for a node. Only one that handles `frames` gets shared memory."""
        profile = scratch / ("frames.xml" if frames else "plain.xml")
        profile.write_bytes(_profile(frames=frames, local=self._local))
        variables = {
            "ROS_DOMAIN_ID": self.id,
            "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST" if self._local else "SUBNET",
            "FASTRTPS_DEFAULT_PROFILES_FILE": str(profile),
            "FASTDDS_DEFAULT_PROFILES_FILE": str(profile),
        }
        if self._local:
            variables |= {"ROS_STATIC_PEERS": "", "ROS_DISCOVERY_SERVER": ""}
        if self._local and self._middleware in _FAST_DDS:
            # LOCALHOST would add a transport that listens on every interface to the profile's own.
            variables |= {
                "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT",
                "ROS_LOCALHOST_ONLY": "",
            }
            variables |= {"RMW_IMPLEMENTATION": self._middleware}
        return variables


def _middleware(config: Config) -> str:
    """The nodes' middleware. Only Fast DDS is known here to keep a graph on this machine."""
    name = os.environ.get("RMW_IMPLEMENTATION") or _FAST_DDS[0]
    if config.network == "localhost" and name not in _FAST_DDS:
        problem = f"network:=localhost cannot keep other computers out under {name}"
        if config.backend == "tank":
            raise InputError(
                f"{problem}; set RMW_IMPLEMENTATION={_FAST_DDS[0]}, for the camera drivers too, "
                "or accept that with network:=subnet"
            )
        print(f"warning: {problem}", file=sys.stderr)
    return name


def _profile(*, frames: bool, local: bool) -> bytes:
    """config/fastdds.xml, cut to a node's needs.

    Fast DDS rebuilds the shared-memory port of a process that has stood still for a second, and
    some senders may then never reach it again. So a node that handles no frames has only UDP.

    A local graph has its UDP sockets on the loopback interface alone. That keeps out a host that
    names this one as a static peer, whatever addresses this machine gains or loses.
    """
    ElementTree.register_namespace("", _XMLNS)
    root = ElementTree.parse(SHARE / "config" / "fastdds.xml").getroot()

    def last(tag: str) -> ElementTree.Element:
        return root.findall(f".//{tag}", {"": _XMLNS})[-1]

    if not frames:
        last("transport_descriptors").clear()
        last("userTransports").clear()
    for parent, text in (_UDP | _LOOPBACK_ONLY if local else _UDP).items():
        last(parent).extend(ElementTree.fromstring(f'<all xmlns="{_XMLNS}">{text}</all>'))
    profile: bytes = ElementTree.tostring(root)
    return profile
