"""Mail and chat through Apprise, and Standard Webhooks. No error repeats an address, which is often a secret."""

import json
import os
import re
from base64 import b64decode
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit

from shoalcast.alerts.messages import Message
from shoalcast.core.errors import ShoalcastError

if TYPE_CHECKING:
    from apprise import Apprise
    from standardwebhooks import Webhook

WEBHOOK_SECONDS = 15
_APPRISE_SECONDS = 60
_SHORTEST_KEY = 24
_ADDRESS_PART = re.compile(r"[^/:@?&=#,]{6,}")
_THIS_MACHINE = ("localhost", "127.0.0.1", "[::1]")


@dataclass(frozen=True)
class Destination:
    name: str
    kind: str

    def variable(self, part: str) -> str:
        return f"SHOALCAST_ALERT_{self.name.upper()}_{part}"

    @property
    def unset(self) -> list[str]:
        parts = ("URL", "SECRET") if self.kind == "webhook" else ("URL",)
        return [self.variable(part) for part in parts if not self._setting(part)]

    def check(self) -> None:
        """Sends nothing."""
        if self.unset:
            raise ShoalcastError(f"Set {' and '.join(self.unset)} in the environment.")
        if self.kind == "webhook":
            self._signer()
        else:
            self._apprise()

    def send(self, message_id: str, message: Message, written_at: datetime) -> None:
        self.check()
        if self.kind == "webhook":
            data = {"id": message_id, "subject": message.subject, "text": message.body, **message.data}
            self._post(
                message_id, json.dumps({"type": message.kind, "timestamp": written_at.isoformat(), "data": data})
            )
            return
        body = f"{message.body}\n\nId: {message_id}"
        result = self._apprise().notify(body, message.subject, body_format="text", timeout=_APPRISE_SECONDS)
        if not result:
            said = " ".join(entry.message for entry in result.logs())
            # Any part may be the secret: a chat's topic, or a token in the place of a host.
            for part in sorted(_ADDRESS_PART.findall(self._setting("URL")), key=len, reverse=True):
                said = said.replace(part, "***").replace(unquote(part), "***")
            raise ShoalcastError(said[:300] or "The service did not take it in time.")

    def _setting(self, part: str) -> str:
        return os.environ.get(self.variable(part), "").strip()

    def _apprise(self) -> "Apprise":
        from apprise import Apprise, OverflowMode
        from apprise.logger import quiet_logs

        services, url, variable = Apprise(), self._setting("URL"), self.variable("URL")
        with quiet_logs():
            if not services.add(url):
                raise ShoalcastError(f"{variable} is not an Apprise URL, such as mailtos://user:password@host.")
        for service in services:
            in_clear = getattr(service, "secure_mode", None) == "insecure" and "mode=insecure" not in url
            if in_clear and service.password and getattr(service, "smtp_host", service.host) not in _THIS_MACHINE:
                raise ShoalcastError(
                    f"{variable} would send its password unencrypted. Begin it with mailtos://, or add mode=insecure."
                )
            if "overflow=" not in url:
                # A service that takes only short messages would otherwise refuse a bulletin, or cut it off.
                service.overflow_mode = OverflowMode.SPLIT
        return services

    def _signer(self) -> "Webhook":
        from standardwebhooks import Webhook

        try:
            address = urlsplit(self._setting("URL"))
        except ValueError:
            address = urlsplit("")
        if address.scheme not in ("http", "https") or not address.hostname:
            raise ShoalcastError(f"{self.variable('URL')} must look like https://host/path.")
        try:
            key = b64decode(self._setting("SECRET").removeprefix("whsec_") + "==")
        except ValueError:
            key = b""
        if len(key) < _SHORTEST_KEY:
            raise ShoalcastError(
                f"{self.variable('SECRET')} must be at least {_SHORTEST_KEY} random bytes in base64. "
                "Make one with `openssl rand -base64 32`."
            )
        return Webhook(key)

    def _post(self, message_id: str, payload: str) -> None:
        import requests

        # The receiver checks this against its own clock.
        moment = datetime.now(UTC)
        headers = {
            "content-type": "application/json",
            "webhook-id": message_id,
            "webhook-timestamp": str(int(moment.timestamp())),
            "webhook-signature": self._signer().sign(message_id, moment, payload),
        }
        try:
            answer = requests.post(
                self._setting("URL"),
                payload,
                headers=headers,
                timeout=WEBHOOK_SECONDS,
                allow_redirects=False,
                stream=True,
            )
        except (requests.RequestException, ValueError) as error:
            raise ShoalcastError(f"The receiver could not be reached ({type(error).__name__}).") from None
        answer.close()
        if not 200 <= answer.status_code < 300:
            redirect = " Redirects are not followed: give the final address." if answer.is_redirect else ""
            raise ShoalcastError(f"The receiver answered {answer.status_code}.{redirect}")
