"""Limits on how often something may be tried, shared by every web process.

Nothing about the caller is stored. An address or a name is hashed, with the secret key and the
window's number, into one of 65,536 buckets: tens of thousands of addresses share each bucket, and
they are dealt anew for every window.
"""

import ipaddress
from dataclasses import dataclass
from datetime import timedelta

from django.db import transaction
from django.db.models import F
from django.http import HttpRequest
from django.utils import timezone
from django.utils.crypto import salted_hmac

from annotation.models import Attempts


@dataclass(frozen=True)
class Throttle:
    """At most `limit` attempts for one caller in each window of `seconds`."""

    name: str
    limit: int
    seconds: int

    def allow(self, caller: str) -> bool:
        """Count an attempt, and say whether it may go ahead."""
        if self.exhausted(caller):
            return False
        key = self._key(caller)
        expires_at = timezone.now() + timedelta(seconds=self.seconds)
        with transaction.atomic():
            Attempts.objects.bulk_create([Attempts(key, 0, expires_at)], ignore_conflicts=True)
            within = Attempts.objects.filter(key=key, count__lt=self.limit)
            return bool(within.update(count=F("count") + 1))

    def exhausted(self, caller: str) -> bool:
        """Whether the limit is reached. This counts nothing."""
        return Attempts.objects.filter(key=self._key(caller), count__gte=self.limit).exists()

    def _key(self, caller: str) -> str:
        window = f"{self.name}:{int(timezone.now().timestamp()) // self.seconds}"
        return f"{window}:{salted_hmac(window, caller).hexdigest()[:4]}"


def address_of(request: HttpRequest) -> str:
    """Who is calling. One IPv6 subscriber has a whole /64, so that counts as one address."""
    try:
        address = ipaddress.ip_address(request.META.get("REMOTE_ADDR", ""))
    except ValueError:
        return ""
    if isinstance(address, ipaddress.IPv6Address):
        return str(address.ipv4_mapped or ipaddress.ip_network((int(address), 64), strict=False))
    return str(address)
