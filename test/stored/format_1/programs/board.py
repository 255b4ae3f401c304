import numpy as np

from beluga_mab.common.records import Command
from beluga_mab.link.session import Session
from beluga_mab.sim.board import SimulatedBoard

session, board = Session(), SimulatedBoard(rng=np.random.default_rng(0))
for now in np.arange(0, 1, 1 / 30):
    session.receive(board.poll(now, height=1.5), now)
    session.command(Command(now, thrust=100), now)
    board.receive(session.poll(now), now)
print(session.revision, session.take_height(), board.output(now).thrust)
