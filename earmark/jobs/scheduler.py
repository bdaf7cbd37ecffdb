"""The clock: every few seconds each app's `schedule.tick()` sees what is due."""

import logging
from importlib import import_module
from importlib.util import find_spec

from django.apps import apps
from django.db import close_old_connections

logger = logging.getLogger(__name__)

TICK_SECONDS = 5


def tick() -> None:
    """One app's failure does not hold up the others."""
    for app in apps.get_app_configs():
        name = f"{app.name}.schedule"
        if find_spec(name):
            try:
                import_module(name).tick()
            except Exception:
                logger.exception("%s failed", name)
                close_old_connections()
