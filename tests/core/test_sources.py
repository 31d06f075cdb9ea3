import gc
import time
from concurrent.futures import ThreadPoolExecutor

import rlcourse as rl
from rlcourse.engine.sources import definition


def test_workers_can_read_definitions_at_once():
    code = rl.epsilon_greedy.__code__

    def read(depth):
        return read(depth - 1) if depth else definition(code).name

    def switch_threads(phase, info):  # as a finaliser can, in the middle of building a tree
        time.sleep(1e-4)

    gc.callbacks.append(switch_threads)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert set(pool.map(read, range(40))) == {"epsilon_greedy"}
    finally:
        gc.callbacks.remove(switch_threads)
