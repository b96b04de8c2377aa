import threading

import matplotlib

from ceptron.plots.canvas import styled


def test_two_threads_that_draw_leave_the_users_style_as_it_was():
    """Unlocked, the second would take the first one's style for the user's, and restore that."""
    before = matplotlib.rcParams["legend.frameon"]
    entered, left = threading.Event(), threading.Event()

    def second():
        with styled():
            entered.set()
            left.wait(5)

    thread = threading.Thread(target=second)
    with styled():
        thread.start()
        entered.wait(0.1)
    left.set()
    thread.join()
    assert matplotlib.rcParams["legend.frameon"] == before
