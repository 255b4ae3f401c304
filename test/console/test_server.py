"""Who may talk to the console, and what a slow, dead or odd page can and cannot do."""

import asyncio
import http.client
import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial, wraps

import aiohttp
import psutil
import pytest

from beluga_mab.bringup.console_address import ConsoleAddress
from beluga_mab.common.errors import InputError
from beluga_mab.console import visitor
from beluga_mab.console.frames import Frames
from beluga_mab.console.requests import Requests
from beluga_mab.console.server import MAX_PAGES, Server
from beluga_mab.mission.lab import Lab

UPGRADE = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13"}
UPGRADE["Sec-WebSocket-Key"] = "AAAAAAAAAAAAAAAAAAAAAA=="


class Noted(list):
    """Controls that note what they are told."""

    def __getattr__(self, name):
        return lambda *arguments: self.append((name, *arguments)) or (True, "")


@pytest.fixture
def served(tmp_path):
    address, noted, lab = ConsoleAddress.fresh(), Noted(), Lab(tmp_path)
    lab.write("frames/camera1.png", b"picture")
    (tmp_path / "outside.png").write_bytes(b"secret")
    requests = partial(Requests, noted, 2, {})
    server = Server(address, new_requests=requests, frames=Frames(), find_file=lab.find_file)
    server.address, server.noted = address, noted
    yield server
    server.close()


def status(server, path, headers):
    connection = http.client.HTTPConnection("127.0.0.1", server.address.port, timeout=10)
    try:
        connection.request("GET", path, headers=headers)
        return connection.getresponse().status
    finally:
        connection.close()


def with_a_session(test):
    """Runs a coroutine as a test, in a thread that has no event loop yet."""

    @wraps(test)
    def run(served, **fixtures):
        async def main():
            async with aiohttp.ClientSession() as session:
                url = served.address.url.replace("/?", "/socket?")
                served.connect = partial(session.ws_connect, url)
                await asyncio.wait_for(test(served, **fixtures), 30)

        with ThreadPoolExecutor() as pool:
            pool.submit(asyncio.run, main()).result()

    return run


async def ask(page, name, *, seen=None, **values):
    seen = time.monotonic() if seen is None else seen
    await page.send_str(json.dumps({"do": name, "with": values, "id": 1, "seen": seen}))


async def until(condition):
    while not condition():
        await asyncio.sleep(0.01)


@pytest.mark.parametrize("path", ["/", "/socket", "/camera/1", "/file/frames/camera1.png"])
def test_no_token_a_wrong_origin_or_a_wrong_host_is_refused(served, path):
    port, token = served.address
    good = f"{path}?token={token}"
    for host in (f"127.0.0.1:{port}", f"localhost:{port}"):
        assert status(served, good, UPGRADE | {"Host": host, "Origin": f"http://{host}"}) < 300
    for query in ("", "?token=", f"?token={token[:-1]}", f"?token={token}x", "?token=%C3%A9%FF"):
        assert status(served, path + query, UPGRADE) == 403
    for origin in ("http://example.org", "null", "", f"http://127.0.0.1:{port + 1}"):
        assert status(served, good, UPGRADE | {"Origin": origin}) == 403
    for host in (f"example.org:{port}", f"127.0.0.1.example.org:{port}", "127.0.0.1", ""):
        assert status(served, good, UPGRADE | {"Host": host, "Origin": f"http://{host}"}) == 403


def test_it_listens_on_loopback_alone_and_a_busy_port_is_named(served):
    port = served.address.port
    own = [c for c in psutil.Process().net_connections() if c.laddr.port == port]
    assert [(c.family, c.laddr.ip) for c in own] == [(socket.AF_INET, "127.0.0.1")]
    with pytest.raises(InputError, match=f"console_port: {port}: address already in use"):
        ConsoleAddress.fresh(port)


@pytest.mark.parametrize("name", ["..%2Foutside.png", "%2Fetc%2Fpasswd", "a%00.png", "x" * 300])
def test_no_file_outside_the_labs_is_served(served, name):
    assert status(served, f"/file/{name}?token={served.address.token}", {}) == 404


@with_a_session
async def test_a_page_that_does_not_read_gets_nothing_queued_and_holds_up_no_other(served):
    slow, quick = await served.connect(), await served.connect()
    for count in range(50):
        served.show({"count": str(count), "same": "[]"})
        news = await quick.receive_json()
        assert (news["count"], "same" in news) == (count, count == 0)
        await quick.send_json({"seen": news["time"]})
    first = await slow.receive_json()
    await slow.send_json({"seen": first["time"]})
    assert (first["count"], (await slow.receive_json())["count"]) == (0, 49)


@with_a_session
async def test_driving_ends_when_its_page_closes_or_freezes(served, monkeypatch):
    monkeypatch.setattr(visitor, "BEHIND_S", 0.5)
    onlooker, closing, freezing = [await served.connect() for _ in range(3)]
    await ask(closing, "drive", vehicle=0, forward=9, turn=-0.5, up=0)
    await until(lambda: served.noted)
    await ask(freezing, "go_to", vehicle=1, x=1, y=2)
    await until(lambda: len(served.noted) == 2)
    await onlooker.close()
    await closing.close()
    await until(lambda: len(served.noted) == 3)
    served.show({"now": "0"})
    await until(lambda: len(served.noted) == 4)
    stops = [("drive", vehicle, 0, 0, 0) for vehicle in (0, 1)]
    assert served.noted == [("drive", 0, 1, -0.5, 0), ("go_to", 1, 1, 2), *stops]


@with_a_session
async def test_every_vehicle_stops_with_the_page_that_had_them_hold_their_places(served):
    page = await served.connect()
    await ask(page, "manual")
    await page.receive_json()
    await page.close()
    await until(lambda: len(served.noted) == 3)
    assert sorted(served.noted[1:]) == [("drive", vehicle, 0, 0, 0) for vehicle in (0, 1)]


@with_a_session
async def test_a_late_request_can_only_stop(served):
    page = await served.connect()
    for name, values in (("resume", {}), ("go_to", {"vehicle": 0, "x": 1, "y": 1})):
        await ask(page, name, seen=time.monotonic() - 2, **values)
        assert "fallen behind" in (await page.receive_json())["reply"]["text"]
    await ask(page, "emergency_stop", seen=0)
    assert (await page.receive_json())["reply"]["granted"]
    assert served.noted == [("press_stop",), ("call", "emergency_stop")]


@with_a_session
async def test_an_odd_request_is_refused_by_name_and_does_nothing(served):
    page = await served.connect()
    for text in ("", "[", "[]", '{"do": 1}', "[" * 5000):
        await page.send_str(text)
    for cause, name, values in (
        ("no request", "__init__", {}),
        ("vehicle", "go_to", {"vehicle": -1, "x": 0, "y": 0}),
        ("finite", "go_to", {"vehicle": 0, "x": "nan", "y": 0}),
        ("up", "drive", {"vehicle": 0, "forward": 1, "turn": 0}),
        ("less than or equal to 2", "set_gain", {"vehicle": 0, "name": "max_speed", "value": 3}),
        ("unknown key", "set_gain", {"vehicle": 0, "name": "use_sim_time", "value": 1}),
    ):
        await page.send_json({"do": name, "with": values, "seen": time.monotonic()})
        reply = (await page.receive_json())["reply"]
        assert not reply["granted"] and cause in reply["text"]
    assert served.noted == []


@with_a_session
async def test_too_many_pages_are_refused(served):
    pages = [await served.connect() for _ in range(MAX_PAGES)]
    with pytest.raises(aiohttp.WSServerHandshakeError, match="503"):
        await served.connect()
    await asyncio.gather(*(page.close() for page in pages))
