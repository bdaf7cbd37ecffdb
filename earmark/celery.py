"""Jobs on several machines: `celery -A earmark worker` and `celery -A earmark beat`.

A message only wakes a worker, which then claims jobs from the table. So a message that is lost,
or delivered twice, does no harm.
"""

import os
from typing import Any

from celery import Celery, signals
from django.conf import settings

from earmark import sweeping
from earmark.jobs import scheduler

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "earmark.settings")

app = Celery("earmark", broker=settings.REDIS_URL)
app.conf.update(
    beat_schedule={
        "tick": {
            "task": "earmark.celery.tick",
            "schedule": scheduler.TICK_SECONDS,
            "options": {"expires": scheduler.TICK_SECONDS},
        }
    },
    beat_schedule_filename=str(settings.HOME / "beat-schedule"),
    broker_connection_max_retries=None,
    broker_connection_retry_on_startup=True,
    # A page that queues a job must not hang while Redis is down.
    broker_transport_options={"max_retries": 0, "socket_connect_timeout": 1},
    task_ignore_result=True,
    worker_prefetch_multiplier=1,
)


@app.task  # type: ignore[untyped-decorator]
def work() -> None:
    from earmark.jobs.work import drain

    drain()


@app.task  # type: ignore[untyped-decorator]
def tick() -> None:
    from earmark.jobs import queue

    scheduler.tick()
    queue.wake(queue.claimable()[:4].count())


@signals.worker_ready.connect  # type: ignore[untyped-decorator]
def start(**_: Any) -> None:
    sweeping.sweep_in_background()
    tick.delay()
