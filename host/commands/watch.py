"""`eded watch`"""

import signal
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

import click

from eded.host.commands import options
from eded.host.commands.printing import say, say_event
from eded.host.live.feed import Feed
from eded.host.methods import load_trained


@click.command()
@options.model
@click.argument("source")
@click.option("--ends", is_flag=True, help="Print each event again, whole, when it has ended.")
@click.option("--duration", type=options.SECONDS, help="Stop after this many seconds.")
@options.patience
@options.min_score
@options.backend
@options.as_json
def watch(
    model_path: Path, ends: bool, min_score: float, backend: str, as_json: bool, **source: Any
) -> None:
    """Report actions as they happen in SOURCE, until it ends or you press Ctrl-C.

    SOURCE is a camera's number or device, a stream's URL, or a file to play at its own pace.
    """
    model, notify = load_trained(model_path, backend=backend), partial(say, error=True)
    with Feed(**source, rate=model.frame_rate, notify=notify) as feed:

        def stop(*_: object) -> None:
            feed.stop()
            signal.signal(signal.SIGINT, usual)  # a second Ctrl-C does not wait

        usual = signal.signal(signal.SIGINT, stop)
        try:
            announced: Counter[tuple[float, object]] = Counter()  # and not yet ended
            for event in model.watch(feed.connections()):
                key = Counter([(event.start, event.label)])
                is_repeat = not event.ongoing and key <= announced
                if event.score >= min_score and (ends or not is_repeat):
                    say_event(event, as_json, ongoing=event.ongoing, at=round(feed.seconds, 3))
                if not event.ongoing:
                    announced -= key
                elif event.score >= min_score:
                    announced += key
        finally:
            signal.signal(signal.SIGINT, usual)
            if feed.frames:
                notify(
                    f"{feed.name}: {feed.frames} frames, {feed.dropped} dropped, "
                    f"{feed.reconnections} reconnections"
                )
